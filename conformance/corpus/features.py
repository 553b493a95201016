"""The features of a program: the words in which findings are grouped and cases are linted.

A feature is a construct (`persist`), a nesting (`if>persist`, and `nested` for any) or a
trait that bugs hide behind (`list:comma`).
"""

import re
from collections.abc import Iterator
from typing import Final

from conformance.language import tree

CHECKED_ANCHORS: Final = frozenset(
    {
        *("NoHallucination", "FactualOnly", "SafeOutput", "PrivacyGuard", "NoBias", "ChildSafe"),
        *("NoCodeExecution", "AuditTrail", "SyllogismChecker", "ChainOfThoughtValidator"),
        *("RequiresCitation", "AgnosticFallback"),
    }
)
"""The anchors for which a runtime has a check, and so may ask the model again."""

DISPATCHED: Final = ("http", "mcp")
_SCALAR_LIKE = re.compile(r"\s*([-+]?\d+(\.\d+)?([eE][-+]?\d+)?|true|false)\s*")


def kind(statement: tree.Statement) -> str:
    return type(statement).__name__.lower()


def streams(tool: tree.Tool | None) -> bool:
    return tool is not None and any(effect.startswith("stream") for effect in tool.effects)


def features(program: tree.Program, flow: tree.Flow) -> set[str]:
    found = set(_block(program, flow.body, ()))
    if flow.parameters:
        found.add("parameter")
    if any(anchor.name in CHECKED_ANCHORS for anchor in program.all(tree.Anchor)):
        found.add("anchor:checked")
    return found


def _block(program: tree.Program, block: tree.Block, around: tuple[str, ...]) -> Iterator[str]:
    for statement in block:
        name = kind(statement)
        yield name
        yield from (f"{outer}>{name}" for outer in around)
        if around:
            yield "nested"
        yield from _traits(program, statement)
        if any(not text.isascii() for text in _literals(statement)):
            yield "text:non-ascii"
        for inner in tree.blocks(statement):
            yield from _block(program, inner, (*around, name))


def _literals(statement: tree.Statement) -> list[str]:
    match statement:
        case tree.Step():
            return [statement.ask or ""]
        case tree.Navigate():
            return [statement.query]
        case tree.Use():
            values: list[object] = [
                statement.on,
                *(part for a in statement.arguments for part in _parts(a.value)),
            ]
        case tree.Persist() | tree.Mutate():
            values = [assignment.value for assignment in statement.values]
        case tree.Return() | tree.Let() | tree.Remember():
            values = list(_parts(statement.value))
        case _:
            values = []
    return [value.value for value in values if isinstance(value, tree.Text | tree.Word)]


def _parts(value: tree.Expression) -> Iterator[tree.Expression]:
    yield value
    for operand in tree.operands(value):
        yield from _parts(operand)


def _traits(program: tree.Program, statement: tree.Statement) -> Iterator[str]:
    match statement:
        case tree.Step(apply=str(name)):
            yield "apply"
            if streams(program.find(tree.Tool, name)):
                yield "apply:stream"
        case tree.Use():
            yield from _use(program, statement)
        case tree.Navigate():
            corpus = program.find(tree.Corpus, statement.corpus)
            stored = program.find(tree.StoreCorpus, statement.corpus)
            yield "navigate:graph" if (corpus and corpus.relations) or stored else "navigate:flat"
            if stored:
                yield "navigate:store"
            if statement.where:
                yield "navigate:where"
        case tree.Persist() | tree.Mutate() | tree.Purge() | tree.Retrieve():
            store = program.find(tree.Store, statement.store)
            if store and store.confidence_floor is not None:
                yield f"{kind(statement)}:floor"
            if store and store.backend != "postgresql":
                yield "store:memory"
            if re.search(r"\d\.\d", getattr(statement, "where", None) or ""):
                yield "filter:decimal"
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


def _condition(condition: tree.Expression) -> Iterator[str]:
    match condition:
        case tree.Binary(operator="or"):
            yield from _condition(condition.left)
            yield from _condition(condition.right)
        case tree.Binary(left=tree.Reference(), right=tree.Reference()) if tree.PRECEDENCE[condition.operator] == 3:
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
                    if isinstance(item, tree.Reference):
                        yield "list:name"
                    elif isinstance(item, tree.Text) and _SCALAR_LIKE.fullmatch(item.value):
                        yield "list:number-like"
                    elif isinstance(item, tree.Text) and not re.fullmatch(r"\w+( \w+)*", item.value):
                        yield "list:comma" if "," in item.value else "list:awkward"
