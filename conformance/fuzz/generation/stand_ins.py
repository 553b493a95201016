"""Moves for the reducer that put a plainer construct in another's place.

One bug then has one witness, and so one trigger, wherever it was met. Unlike the reducer's own moves these
add to a program, from the catalogue, so they are for generated cases alone.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from conformance.corpus.fine_features import case_features, variables
from conformance.corpus.value_classes import COMMON_NAMES
from conformance.fuzz.example import Example, declarations_for
from conformance.fuzz.generation import catalogue, mutations
from conformance.fuzz.generation.assembly import assemble
from conformance.fuzz.generation.catalogue import probe
from conformance.fuzz.generation.faults import UNREACHABLE
from conformance.fuzz.generation.grammar.composer import statements
from conformance.fuzz.generation.grammar.stand_ins import GRAMMAR_STAND_INS
from conformance.language import tree
from conformance.language.printer import render_statement
from conformance.language.scope import PLACEHOLDER, expressions
from conformance.language.substitution import renamed
from conformance.model.case import Script
from conformance.model.values import Json
from conformance.prediction import Invalid
from conformance.prediction.laws_alone import expects_nothing, is_beyond_prediction
from conformance.prediction.names import plain_name
from conformance.prediction.sketch import Sketch
from conformance.triage.moves import everywhere
from conformance.triage.reducer import Move
from conformance.triage.restating import complaints
from conformance.triage.statements import TRUE, A

_KIND_OF_PARAMETER: Final = {parameter: kind for kind, (_, parameter) in catalogue.PROBES.items()}
_MIXED: Final = tree.Program(catalogue.SHARED).find(tree.Tool, "Mixed")


def _sketch_of(example: Example) -> Sketch:
    generated = assemble(example)
    return Sketch(generated.case, generated.program)


def _plainer(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Block]:
    """The plainest nodes that could be there for the same reason."""
    if isinstance(node, tree.For | tree.Par):
        yield (tree.If(TRUE, tree.blocks(node)[0]),)
    if tree.blocks(node) or node == probe(A):
        return
    if isinstance(node, tree.Use) and node.tool == "Probe" and node.arguments:
        yield from _without_template(node.arguments[0].value)
        return
    if isinstance(node, tree.Use) and sketch.program.find(tree.Tool, node.tool) == _MIXED:
        for argument in node.arguments:
            yield (probe(argument.value, _KIND_OF_PARAMETER[argument.name]),)
    yield (probe(A),)
    for expression in expressions(node):
        if isinstance(expression, tree.Text | tree.Reference):
            yield (probe(expression),)
    if node != UNREACHABLE:
        yield (UNREACHABLE,)


def _without_template(value: tree.Atom) -> Iterator[tree.Block]:
    """`x` for `"${x}"`."""
    if isinstance(value, tree.Text) and "." not in value.value and (name := PLACEHOLDER.fullmatch(value.value)):
        yield (probe(tree.Reference(name[1])),)


def _inlined(sketch: Sketch) -> Iterator[Sketch]:
    """A literal that gets somewhere by way of `let` may do the same where it stands."""
    for node in tree.walk(sketch.body):
        if isinstance(node, tree.Let) and isinstance(node.value, tree.Text):
            yield sketch.with_body((probe(node.value),))


def _declaring(move: Move) -> Move:
    """The same move, with the catalogue's declaration of whatever it brings in."""

    def declared(sketch: Sketch) -> Iterator[Sketch]:
        for edited in move(sketch):
            present = edited.program.declarations
            needed = declarations_for(list(edited.program.all(tree.Flow)))
            missing = [each for each in needed if not edited.program.named(tree.declared_name(each))]
            yield replace(edited, program=tree.Program((*missing, *present)))

    return declared


def _checked_node(sketch: Sketch) -> tree.Statement | None:
    """The one that a compile case is about."""
    case = sketch.case
    for node in sketch.statements() if case.compile else ():
        if case.twin and case.twin.replace and render_statement(node) == case.twin.replace[0]:
            return node
        if case.clause == "compile.w004" and type(node) is tree.Step and node.apply == "Offer":
            return node
    return None


def _mended(sketch: Sketch, node: tree.Statement) -> Example:
    """The program with a sound call in the node's place, for a mutation to spoil."""
    call = catalogue.call(mutations.TOOL, label=A, amount=tree.Number("1"))
    mended = tree.UseTool(call.tool, call.arguments) if isinstance(node, tree.UseTool) else call
    body = tuple(each for each in mutations.swapped(sketch.body, node, mended) if each != mutations.STEP)
    if not is_beyond_prediction(sketch.program):
        return Example(body, campaign="compile")
    others = [each for each in sketch.program.declarations if each is not sketch.flow]
    parameters = tuple(each for each in sketch.flow.parameters if each != mutations.PARAMETER)
    return Example(body, parameters, declarations=mutations.swapped_in(others, node, mended), campaign="checks")


def _plainer_mutations(sketch: Sketch) -> Iterator[Sketch]:
    """In the spoilt call's place, each ill-typed call of the same clause, up to the plainest with the same fault."""
    node = _checked_node(sketch)
    if node is None:
        return
    example = _mended(sketch, node)
    for place, (name, mutation) in enumerate(mutations.MUTATIONS.items()):
        # The very plainest tells whether the compiler looks into this block at all.
        tests_the_block = place == 0 and sketch.case.facts.has("nested")
        if mutation.clause != sketch.case.clause and not tests_the_block:
            continue
        try:
            plainer = _sketch_of(replace(example, mutation=name))
        except Invalid:
            return
        yield plainer
        if complaints(plainer) == complaints(sketch):
            return


def _with_a_basket(text: str) -> Example:
    basket = {"label": "a", "amount": 1, "tags": ["a"], "buyer": {"name": "a", "age": 1}}
    return Example(statements(text), (tree.Parameter("p1", catalogue.TYPES["basket"]),), {"p1": basket})


def _with_a_document(question: str, document: Json) -> Example:
    body = statements(f'if {question} and true {{ use Probe(v = "a") }}')
    return Example(body, (tree.Parameter("p1", tree.Type("Json")),), {"p1": document}, campaign="corners")


_PLAINEST: Final = {
    "path:miss": _with_a_document("p1.other.is_null", {"key": "a"}),
    "path:field-of-text": _with_a_document("p1.key.key.is_null", {"key": '{"key": 1}'}),
    "path:item-of-no-list": _with_a_document("p1[0][0].is_null", ["a"]),
    "path:accessor": _with_a_document("p1.key.as_string.is_null", {"key": 5}),
    "path:accessor-of-text": _with_a_document("p1[0].as_int.is_null", ["5"]),
    "path:null-test": _with_a_document("p1.key.is_null", {"key": ""}),
    "path:collection": _with_a_document("p1.key.length == 2", {"key": {"taint": "a", "rows": ["a"]}}),
    "return:namesake": Example(statements('let v1 = "a" return "v1"')),
    "remember:namesake": Example(statements('let v1 = "a" remember "v1" in Jar recall m2 from Jar use Probe(v = m2)')),
    "use:field": _with_a_basket("use Probe(v = p1.label)"),
    "if:field": _with_a_basket('if p1.amount < 2 { use Probe(v = "a") }'),
    "for:field": _with_a_basket('for x1 in p1.tags { use Probe(v = "a") }'),
    "argument:whole-float": Example(
        statements('if p1 == 2.0 { use Probe(v = "a") }'),
        (tree.Parameter("p1", catalogue.TYPES["float"]),),
        {"p1": 2.0},
    ),
    "if:names": Example(statements('let v1 = "a" let v2 = "a" if v1 == v2 { use Probe(v = "a") }')),
    "let:field": Example(
        statements('step S1 { ask: "ask001 a" } let v2 = S1.output use Probe(v = v2)'),
        model=(Script("ask001", reply="a"),),
    ),
    "filter:decimal": Example(
        statements(f'purge {catalogue.NOTES} {{ where: "n = 1.4" }}'),
        rows={catalogue.NOTES: ({"id": "k1", "body": "a", "n": 1},)},
    ),
    "budget": Example(statements('use Metered(v = "a") use Metered(v = "a")'), settings=("budget",)),
    "capability": Example(statements(f'if true {{ persist into {catalogue.GUARDED} {{ id: "a" }} }}')),
    "anchor": Example(statements('step S1 { ask: "ask001 a" }'), settings=("anchor",)),
}
"""For a feature that takes several statements to show, the plainest program that shows it."""


def _plainest_of_a_feature(sketch: Sketch) -> Iterator[Sketch]:
    features = case_features(sketch.case, sketch.program)
    for feature, example in _PLAINEST.items():
        if feature in features and not sketch.case.compile:
            yield _sketch_of(example)


def _plainest_abort(sketch: Sketch) -> Iterator[Sketch]:
    """What a runtime says wrongly of one abort, it may say of any that is not at the top of its flow."""
    if expects_nothing(sketch.case):
        yield _sketch_of(Example((tree.If(TRUE, (UNREACHABLE,)),)))


def _plainer_names(sketch: Sketch) -> Iterator[Sketch]:
    for name in sorted(variables(sketch.flow).intersection(COMMON_NAMES)):
        plain = {name: plain_name(name)}
        args = {plain.get(key, key): value for key, value in sketch.case.args.items()}
        yield sketch.with_declaration(sketch.flow, renamed(sketch.flow, plain)).with_world(args=args)


STAND_INS: Final[tuple[Move, ...]] = (
    _plainer_names,
    _plainest_abort,
    _plainer_mutations,
    _plainest_of_a_feature,
    *GRAMMAR_STAND_INS,
    _declaring(_inlined),
    _declaring(everywhere(_plainer)),
)
