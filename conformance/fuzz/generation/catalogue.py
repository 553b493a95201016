"""What generated programs declare. A table keeps one shape, since a runtime may cache it by name."""

from typing import Final

from conformance.language import parse, tree
from conformance.model.values import Json

FLOW: Final = "Main"
UNSET: Final = "FUZZ_UNSET"

NOTES, KEYS, FACTS, DOWN = "fuzz_notes", "fuzz_keys", "fuzz_facts", "fuzz_down"
DOCS, EDGES, WIRED, GUARDED = "fuzz_docs", "fuzz_edges", "fuzz_wired", "fuzz_guarded"
SCRATCH, CELLS = "fuzz_scratch", "fuzz_cells"

COLUMNS: Final = {
    NOTES: {"id": "text", "body": "text", "n": "int", "flag": "bool", "score": "double"},
    KEYS: {"id": "text primary key", "body": "text not null"},
    FACTS: {"id": "text", "_confidence": "double"},
    DOCS: {"id": "text", "title": "text", "tenant": "text"},
    EDGES: {"src": "text", "dst": "text", "kind": "text", "weight": "double", "tenant": "text"},
    CELLS: {"id": "text", "text_cell": "text", "int_cell": "bigint", "float_cell": "double", "bool_cell": "bool"},
    WIRED: {"id": "text"},
    GUARDED: {"id": "text"},
}

TITLES: Final = ("alpha_root", "beta_leaf", "gamma_leaf", "delta_node", "omega_tip")
RELATIONS: Final = ("cite", "elaborate", "contradict", "depend")

_DATABASE = 'backend: postgresql connection: "env:DSN"'

SHARED: Final = parse(
    f"""
    type Person {{ name: String, age: Int }}
    type Basket {{ label: String, amount: Int, tags: List<String>, buyer: Person }}
    tool Probe {{ provider: http runtime: probe parameters: {{ v: String }} }}
    tool Whole {{ provider: http runtime: whole parameters: {{ n: Int }} }}
    tool Real {{ provider: http runtime: real parameters: {{ f: Float }} }}
    tool Flag {{ provider: http runtime: flag parameters: {{ b: Bool }} }}
    tool Texts {{ provider: http runtime: texts parameters: {{ xs: List<String> }} }}
    tool Wholes {{ provider: http runtime: wholes parameters: {{ ns: List<Int> }} }}
    tool Reals {{ provider: http runtime: reals parameters: {{ fs: List<Float> }} }}
    tool Flags {{ provider: http runtime: flags parameters: {{ bs: List<Bool> }} }}
    tool Amount {{ provider: http runtime: amount parameters: {{ x: Number }} }}
    tool Lenient {{ provider: http runtime: lenient parameters: {{ v: String?, n: Int? }} }}
    tool Mixed {{ provider: http runtime: mixed parameters: {{ v: String, n: Int?, f: Float?, b: Bool? }} }}
    tool Checked {{ provider: http runtime: checked parameters: {{ label: String, amount: Int }} }}
    tool Loose {{ provider: http runtime: loose }}
    tool Slugless {{ provider: http parameters: {{ v: String }} }}
    tool Remote {{ provider: mcp runtime: remote parameters: {{ v: String }} }}
    tool Unwired {{ parameters: {{ v: String }} }}
    tool Offer {{ provider: http runtime: offer parameters: {{ topic: String, most: Int? }} }}
    tool Schemaless {{ provider: http runtime: schemaless }}
    tool Doubted {{ provider: http runtime: doubted parameters: {{ v: String }} effects: <epistemic:doubt> }}
    tool Known {{ provider: http runtime: known parameters: {{ v: String }} effects: <epistemic:know> }}
    tool Metered {{ provider: http runtime: metered parameters: {{ v: String }} }}
    memory Jar {{ store: session }}
    memory Box {{ store: session }}
    resource Db {{ kind: postgres endpoint: db.main }}
    axonstore {NOTES} {{ {_DATABASE} }}
    axonstore {KEYS} {{ {_DATABASE} }}
    axonstore {FACTS} {{ {_DATABASE} confidence_floor: 0.8 }}
    axonstore {DOCS} {{ {_DATABASE} }}
    axonstore {EDGES} {{ {_DATABASE} }}
    axonstore {CELLS} {{ {_DATABASE} }}
    axonstore {GUARDED} {{ {_DATABASE} capability: "notes.write" }}
    axonstore {WIRED} {{ backend: postgresql resource: Db }}
    axonstore {DOWN} {{ backend: postgresql connection: "env:{UNSET}" }}
    axonstore {SCRATCH} {{ backend: in_memory schema {{ id: Text body: Text }} }}
    corpus Live from axonstore {{ documents: {DOCS}(id, title) relations: {EDGES}(src, dst, kind, weight) }}
    corpus Lost from axonstore {{ documents: {DOWN}(id, title) relations: {DOWN}(src, dst, kind, weight) }}
    corpus Flat {{ documents: [alpha_root, beta_leaf] }}
    """
).declarations
"""Declared by the programs that name them."""

SETTINGS: Final = {
    name: parse(source).declarations
    for name, source in {
        "persona": 'persona Analyst { domain: ["mark_analyst"] tone: precise description: "mark_analyst" }',
        "second persona": 'persona Critic { domain: ["mark_critic"] tone: formal description: "mark_critic" }',
        "run": "",
        "anchor": "anchor StayPolite { require: evidence_backed on_violation: log }",
        "second anchor": "anchor StayBrief { require: cross_referenced on_violation: log }",
        "checked anchor": "anchor RequiresCitation { require: source_citation on_violation: log }",
        "context": 'context BriefFrame { language: "es" depth: shallow temperature: 0.2 max_tokens: 50 }',
        "second context": 'context ThoroughFrame { language: "fr" depth: deep temperature: 0.9 max_tokens: 900 }',
        "budget": "budget Tight { rate: 1 per hour on Tool(Metered) }",
    }.items()
}
"""Declarations that act on a flow which does not name them. "run" makes the flow run as `RUN_AS`."""

RUN_AS: Final = "Critic"

PROBES: Final = {
    "text": ("Probe", "v"),
    "int": ("Whole", "n"),
    "float": ("Real", "f"),
    "bool": ("Flag", "b"),
    "texts": ("Texts", "xs"),
    "ints": ("Wholes", "ns"),
    "floats": ("Reals", "fs"),
    "bools": ("Flags", "bs"),
    "number": ("Amount", "x"),
}
"""For each kind of value, the tool and the parameter that show it."""

TYPES: Final = {
    "text": tree.Type("String"),
    "int": tree.Type("Int"),
    "float": tree.Type("Float"),
    "bool": tree.Type("Bool"),
    "texts": tree.Type("List", tree.Type("String")),
    "ints": tree.Type("List", tree.Type("Int")),
    "floats": tree.Type("List", tree.Type("Float")),
    "bools": tree.Type("List", tree.Type("Bool")),
    "number": tree.Type("Number"),
    "record": tree.Type("Person"),
    "basket": tree.Type("Basket"),
}

HITS: Final = "Hits"
"""How the name starts of a tool that receives one walk. Each has its own, so `par` cannot mix them up."""


def own_tool(name: str) -> tree.Tool:
    return tree.Tool(name, "http", name.lower(), (tree.Parameter("v", TYPES["text"]),))


def call(tool: str, **arguments: tree.Atom) -> tree.Use:
    return tree.Use(tool, tuple(tree.Argument(name, value) for name, value in arguments.items()))


def probe(value: tree.Atom, kind: str = "text") -> tree.Use:
    tool, parameter = PROBES[kind]
    return call(tool, **{parameter: value})


def literal(value: Json) -> tree.Text | tree.Number | tree.Bool:
    if isinstance(value, bool):
        return tree.Bool(value)
    return tree.Text(value) if isinstance(value, str) else tree.Number(str(value))


def fields(**values: Json) -> tuple[tree.Assignment, ...]:
    return tuple(tree.Assignment(column, literal(value)) for column, value in values.items())
