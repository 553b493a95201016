"""The statements that are one step simpler than a given one: a plainer value, or one field fewer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Final

from conformance.language import tree
from conformance.language.filters import read_order, read_where
from conformance.model.columns import column
from conformance.prediction.sketch import Sketch
from conformance.triage.fields import with_simpler_fields
from conformance.triage.texts import PLAINEST, simpler_templates

TRUE: Final = tree.Bool(True)
A: Final = tree.Text(PLAINEST)

_STRING, _INT = tree.Type("String"), tree.Type("Int")
_PLAINEST_OF_TYPE: Final[dict[str, tree.Atom]] = {
    "String": A,
    "Int": tree.Number("1"),
    "Float": tree.Number("1.5"),
    "Number": tree.Number("1.5"),
    "Bool": TRUE,
}
_COMPARISON: Final = tree.PRECEDENCE["=="]


def simpler_statements(node: tree.Statement, sketch: Sketch) -> Iterator[tree.Statement]:
    match node:
        case tree.Step():
            yield from _steps(node)
        case tree.Use():
            yield from _calls(node, sketch)
        case tree.Persist() | tree.Mutate():
            yield from _writes(node, sketch)
        case tree.Let():
            for value in (*_atoms(node.value, _type_of(node.value)), *_expressions(node.value)):
                yield replace(node, value=value)
        case tree.Return():
            yield from (replace(node, value=atom) for atom in _atoms(node.value, _STRING))
        case tree.Remember() if node.value != A:
            yield replace(node, value=A)
        case tree.If() if node.condition != TRUE:
            yield from (replace(node, condition=condition) for condition in (TRUE, *_expressions(node.condition)))
        case tree.Navigate():
            yield from _walks(node)
        case tree.Retrieve():
            yield from _reads(node)
        case _ if node.construct.capability:
            yield from with_simpler_fields(node)
    if isinstance(node, tree.Retrieve | tree.Mutate | tree.Purge) and node.where:
        yield from (replace(node, where=where) for where in _filters(node.where))


def _steps(node: tree.Step) -> Iterator[tree.Step]:
    # A script knows its step by the first word of the ask, as a rule.
    first_word, _, rest = (node.ask or "").partition(" ")
    if rest:
        yield from (replace(node, ask=f"{first_word} {text}") for text in simpler_templates(rest))
    if node.apply or node.output:
        yield replace(node, apply=None, output=None)
    if node.given:
        yield replace(node, given=None)
    if node.persona:
        yield replace(node, persona=None)
    for attribute in ("confidence_floor", "requires_context", "now", "navigate", "reason"):
        if getattr(node, attribute) is not None:
            changes: dict[str, Any] = {attribute: None}
            yield replace(node, **changes)


def _calls(node: tree.Use, sketch: Sketch) -> Iterator[tree.Use]:
    if isinstance(node.on, tree.Text):
        yield from (replace(node, on=tree.Text(text)) for text in simpler_templates(node.on.value))
    tool = sketch.program.find(tree.Tool, node.tool)
    types = {parameter.name: parameter.type for parameter in tool.parameters} if tool else {}
    for index, argument in enumerate(node.arguments):
        before, after = node.arguments[:index], node.arguments[index + 1 :]
        declared = types.get(argument.name, _STRING)
        if declared.optional:
            yield replace(node, arguments=(*before, *after))
        values = list(_atoms(argument.value, declared))
        if isinstance(argument.value, tree.Text) and " " in argument.value.value:
            # A barrier knows its request by the first word.
            values.append(tree.Text(argument.value.value.partition(" ")[0]))
        for value in values:
            yield replace(node, arguments=(*before, replace(argument, value=value), *after))


def _writes(node: tree.Persist | tree.Mutate, sketch: Sketch) -> Iterator[tree.Statement]:
    table = sketch.case.tables.get(node.store)
    columns = table.columns if table else {}
    for index, field in enumerate(node.values):
        before, after = node.values[:index], node.values[index + 1 :]
        # What a loop over rows gets for NULL is free, so a new row keeps the columns that one reads.
        is_read = field.column == "id" or f".{field.column}" in sketch.case.source
        if isinstance(node, tree.Mutate) or not is_read:
            yield replace(node, values=(*before, *after))
        declared = {"text": _STRING, "int": _INT}.get(column(columns.get(field.column, "text"))[0])
        if declared and field.column != "id" and not isinstance(field.value, tree.Word):
            for value in _atoms(field.value, declared):
                if isinstance(value, tree.Scalar):
                    yield replace(node, values=(*before, replace(field, value=value), *after))


def _walks(node: tree.Navigate) -> Iterator[tree.Navigate]:
    if node.budget:
        yield replace(node, budget=None)
    if node.where:
        yield replace(node, where=None)
    for word in node.query.split():
        if word != node.query:
            yield replace(node, query=word)


def _reads(node: tree.Retrieve) -> Iterator[tree.Retrieve]:
    if node.limit:
        yield replace(node, limit=None)
    keys = read_order(node.order_by or "").keys
    if keys and keys[-1].column != node.order_by:
        yield replace(node, order_by=keys[-1].column)


def _filters(where: str) -> Iterator[str | None]:
    yield None
    conditions = read_where(where).conditions
    if len(conditions) > 1:
        yield from (condition.text for condition in conditions)


def _atoms(value: tree.Expression, declared: tree.Type) -> Iterator[tree.Atom]:
    """Simpler values of the same type."""
    plainest = _PLAINEST_OF_TYPE.get(declared.name)
    if plainest and value != plainest:
        yield plainest
    match value:
        case tree.Text(text) if declared.name == "String":
            yield from (tree.Text(simpler) for simpler in simpler_templates(text) if simpler != PLAINEST)
        case tree.ListOf(items):
            for index, item in enumerate(items):
                before, after = items[:index], items[index + 1 :]
                yield tree.ListOf((*before, *after))
                for simpler in _atoms(item, declared.argument or _type_of(item)):
                    yield tree.ListOf((*before, simpler, *after))
        case tree.Reference(name, ("output",)):
            yield tree.Reference(name)


def _type_of(value: tree.Expression) -> tree.Type:
    match value:
        case tree.Number(text):
            return tree.Type("Float") if "." in text else _INT
        case tree.Binary(operator) if tree.PRECEDENCE[operator] > _COMPARISON:
            return _INT
        case tree.Binary() | tree.Bool():
            return tree.Type("Bool")
    return _STRING


def _expressions(value: tree.Expression) -> Iterator[tree.Expression]:
    """The expression with one operator fewer, or one operand simpler."""
    if isinstance(value, tree.Unary):
        yield value.operand
    if isinstance(value, tree.Binary):
        # The operands of a comparison are of another type than it is.
        if tree.PRECEDENCE[value.operator] != _COMPARISON:
            yield value.left
            yield value.right
        yield from (replace(value, left=simpler) for simpler in _operands(value.left))
        yield from (replace(value, right=simpler) for simpler in _operands(value.right))


def _operands(operand: tree.Expression) -> Iterator[tree.Expression]:
    if isinstance(operand, tree.Text | tree.Number | tree.Binary):
        yield from _atoms(operand, _type_of(operand))
    yield from _expressions(operand)
