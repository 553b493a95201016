"""The one vocabulary of features: the words in which findings are grouped, triggers are told and cases are linted.

A feature is a construct (`persist`), a nesting (`if>persist`, and `nested` for any), or a trait that bugs hide behind
(`list:comma`, `argument:empty`). `flow_features` gives the coarse ones, which go into `Facts.features` and steer the
clauses. `fine_features` adds the rest.
"""

import re
from collections.abc import Iterator
from typing import Final

from conformance.language import capabilities, scope, tree
from conformance.language.filters import read_where

CHECKED_ANCHORS: Final = frozenset(
    {
        *("NoHallucination", "FactualOnly", "SafeOutput", "PrivacyGuard", "NoBias", "ChildSafe"),
        *("NoCodeExecution", "AuditTrail", "SyllogismChecker", "ChainOfThoughtValidator"),
        *("RequiresCitation", "AgnosticFallback"),
    }
)
"""The anchors for which a runtime has a check, and so may ask the model again."""

DISPATCHED: Final = ("http", "mcp")

_NOTED_DECLARATIONS: Final = ("persona", "anchor")
"""Beside those that need a capability, the declarations that are a feature by being there."""
_UNSETTLING: Final = ("par", "hibernate")
"""With one of these anywhere on its way, two runs of a flow need not do the same in the same order."""
_SCALAR_LIKE: Final = re.compile(r"\s*([-+]?\d+(\.\d+)?([eE][-+]?\d+)?|true|false)\s*")
_COMPARISON: Final = tree.PRECEDENCE["=="]


def kind(statement: tree.Statement) -> str:
    """The feature that names a statement: its keyword, or `opaque` if that is none of the language's."""
    return statement.construct.keyword if statement.construct.places else "opaque"


def flow_features(program: tree.Program, flow: tree.Flow | None) -> set[str]:
    """With no flow, those of the declarations alone."""
    found = set(_declared(program))
    if flow is None:
        return found
    found.update(_block(program, flow.body, ()))
    for other in scope.may_run(program, flow)[1:]:
        keyword = other.construct.keyword
        for block in tree.blocks(other):
            found.update(_block(program, block, (capabilities.SUBFLOW if keyword == "flow" else keyword,)))
    if flow.parameters:
        found.add("parameter")
    if any(anchor.name in CHECKED_ANCHORS for anchor in program.all(tree.Anchor)):
        found.add("anchor:checked")
    found.update(_out_of_sight(program, flow))
    return found


def _declared(program: tree.Program) -> Iterator[str]:
    for declaration in program.all(tree.Declaration):
        construct = declaration.construct
        yield from capabilities.of_node(program, declaration)
        if isinstance(declaration, tree.Flow) and _may_be_woken(program, declaration):
            yield capabilities.WAKING
        if construct.keyword in _NOTED_DECLARATIONS:
            yield construct.keyword
        if construct.keyword == "axonstore" and _may_ask_for_a_capability(declaration):
            yield "capability"
        if isinstance(declaration, tree.Shield) and _may_judge_by_model(declaration):
            yield "shield:judges"


def _may_be_woken(program: tree.Program, flow: tree.Flow) -> bool:
    """The flow that wakes another shows its effects too."""
    sleepers = (node for node in tree.walk(flow.body) if isinstance(node, tree.Hibernate))
    return any(capabilities.WAKING in capabilities.of_node(program, node) for node in sleepers)


def _may_judge_by_model(shield: tree.Shield) -> bool:
    return shield.strategy not in (None, "pattern", "canary") or shield.on_breach == "sanitize_and_retry"


def _may_ask_for_a_capability(store: tree.Declaration) -> bool:
    return any("capability" in part.words for part in tree.opaque_parts(store))


def _out_of_sight(program: tree.Program, flow: tree.Flow) -> Iterator[str]:
    """What may run where the walk over the flow does not see it: in unknown text, or in a flow that such text names."""
    if not any(tree.opaque_parts(flow)):
        return
    for declaration in scope.reached(program, [flow], attached=False):
        for node in tree.contents(declaration):
            words = node.words if isinstance(node, tree.Opaque) else (node.construct.keyword,)
            yield from (name for name in _UNSETTLING if name in words)


def _block(program: tree.Program, block: tree.Block, around: tuple[str, ...]) -> Iterator[str]:
    for statement in block:
        name = kind(statement)
        yield name
        yield from capabilities.of_node(program, statement)
        for outer in around:
            yield f"{outer}>{name}"
            yield "nested"
        yield from _traits(program, statement)
        # A condition's text is only compared; it reaches no spy.
        if not isinstance(statement, tree.If) and not all(map(str.isascii, literal_texts(statement))):
            yield "text:non-ascii"
        for inner in tree.blocks(statement):
            yield from _block(program, inner, around if name in around else (*around, name))


def where_of(statement: tree.Statement) -> str | None:
    return getattr(statement, "where", None)


def literal_texts(statement: tree.Statement) -> Iterator[str]:
    """The statement's literal texts. A filter has features of its own."""
    for expression in scope.expressions(statement):
        if isinstance(expression, tree.Text) and expression.value != where_of(statement):
            yield expression.value


def _traits(program: tree.Program, statement: tree.Statement) -> Iterator[str]:
    if isinstance(statement, tree.StreamArm) and statement.name == "on_error":
        yield "arm:on_error"
    match statement:
        case tree.Step(apply=str(name)):
            yield "apply"
            tool = program.find(tree.Tool, name)
            if tool and tool.streams:
                yield "apply:stream"
            if program.find(tree.Flow, name):
                yield "apply:flow"
        case tree.Use():
            # In either spelling.
            yield "use"
            yield from _use(program, statement)
        case tree.CallAgent() if agent := program.find(tree.Agent, statement.agent):
            if agent.on_stuck == "hibernate":
                yield "agent:hibernates"
            for name in agent.tools:
                yield from _use(program, tree.Use(name))
        case tree.Handler() if not _always_goes_on(statement):
            yield "handler:aborts"
        case tree.ApplyCompute():
            compute = program.find(tree.Compute, statement.compute)
            if compute is None or compute.formula is None:
                yield "compute:bodiless"
        case tree.Navigate():
            yield from _navigate(program, statement)
        case tree.Persist() | tree.Mutate() | tree.Purge() | tree.Retrieve():
            yield from _store_verb(program, statement)
        case tree.Let(value=tree.ListOf()):
            yield "let:list"
        case tree.Let(value=tree.Reference(fields=fields)) if fields:
            yield "let:field"
        case tree.Let(value=tree.Text(value=text)) if "$" in text:
            yield "let:template"
        case tree.Let(value=tree.Binary() | tree.Unary() | tree.Member() | tree.Index()):
            yield "expression"
        case tree.If(condition=condition):
            yield from _condition(condition)


def _always_goes_on(handler: tree.Handler) -> bool:
    """A handler that merely ends drops the rest of its region, as `abort` does."""
    for node in tree.walk(handler.body):
        if isinstance(node, tree.Abort) or node.construct.jump is tree.Jump.FLOW:
            return False
    return any(isinstance(node, tree.Resume | tree.Forward) for node in handler.body)


def _navigate(program: tree.Program, navigate: tree.Navigate) -> Iterator[str]:
    corpus = program.find(tree.Corpus, navigate.corpus)
    if program.find(tree.StoreCorpus, navigate.corpus):
        yield "navigate:graph"
        yield "navigate:store"
    elif corpus and corpus.relations:
        yield "navigate:graph"
    elif program.find(tree.Pix, navigate.corpus) and _is_bound(program, navigate.corpus):
        yield "navigate:pix"
    # A corpus that we cannot read may well have something to walk.
    elif not any(any(tree.opaque_parts(target)) for target in program.named(navigate.corpus)):
        yield "navigate:flat"
    if navigate.where:
        yield "navigate:where"


def _is_bound(program: tree.Program, name: str) -> bool:
    """A `pix` walks the text that is bound under its name. The runtime's folder holds no file for it."""
    for flow in program.all(tree.Flow):
        if any(parameter.name == name for parameter in flow.parameters):
            return True
        if any(scope.name_bound(node) == name for node in tree.walk(flow.body)):
            return True
    return False


def _store_verb(program: tree.Program, verb: tree.StoreVerb) -> Iterator[str]:
    store = program.find(tree.Store, verb.store)
    if store and store.confidence_floor is not None:
        yield f"{kind(verb)}:floor"
    if store and store.backend != "postgresql":
        yield "store:memory"
    for condition in read_where(where_of(verb) or "").conditions:
        if re.search(r"\d\.\d", condition.text):
            yield "filter:decimal"


def _condition(condition: tree.Expression) -> Iterator[str]:
    match condition:
        case tree.Binary(operator="or"):
            yield from _condition(condition.left)
            yield from _condition(condition.right)
        case tree.Binary(operator, tree.Reference(), tree.Reference()) if tree.PRECEDENCE[operator] == _COMPARISON:
            yield "if:names"
        case tree.Binary(left=tree.Reference(fields=()), right=tree.Text() | tree.Number() | tree.Bool()):
            pass
        case tree.Reference(fields=()) | tree.Bool():
            pass
        case _:
            yield "expression"


def _use(program: tree.Program, use: tree.Use) -> Iterator[str]:
    tool = program.find(tree.Tool, use.tool)
    if tool is None or tool.provider not in DISPATCHED:
        yield "use:undispatched"
    elif tool.provider == "mcp":
        yield "use:mcp"
    if use.on is not None:
        yield "use:legacy"
    for argument in use.arguments:
        match argument.value:
            case tree.Text(value=text) if _SCALAR_LIKE.fullmatch(text):
                yield "text:number-like"
            case tree.Reference(fields=fields) if fields:
                yield "use:output" if fields == ("output",) else "use:field"
            case tree.ListOf(items=items):
                yield "list"
                for item in items:
                    yield from _list_item(item)


def _list_item(item: tree.Atom) -> Iterator[str]:
    if isinstance(item, tree.Reference):
        yield "list:name"
    elif isinstance(item, tree.Text) and _SCALAR_LIKE.fullmatch(item.value):
        yield "list:number-like"
    elif isinstance(item, tree.Text) and not re.fullmatch(r"\w+( \w+)*", item.value):
        yield "list:comma" if "," in item.value else "list:awkward"
