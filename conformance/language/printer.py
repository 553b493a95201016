"""A tree back to source, such that `parse(render(program)) == program`."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from conformance.language import tree
from conformance.language.fields import ATTRIBUTES, FORMS
from conformance.language.lexer import is_word

_WIDTH = 100
_PREFIX, _POSTFIX = 6, 7


def render(program: tree.Program) -> str:
    text, previous = "", ""
    for current in map(_declaration, program.declarations):
        text += "\n" * bool(previous and "\n" in previous + current) + current + "\n"
        previous = current
    return text


def quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return f'"{escaped}"'


def render_expression(value: tree.Expression | tree.Word, least: int = 0) -> str:
    """`value`, in parentheses if it binds less tightly than `least`."""
    match value:
        case tree.Text():
            return quote(value.value)
        case tree.Number():
            return f"({value.text})" if least == _POSTFIX else value.text
        case tree.Bool():
            return str(value.value).lower()
        case tree.Word():
            return _word(value.value)
        case tree.Reference():
            return str(value)
        case tree.ListOf():
            return f"[{_commas(render_expression, value.items)}]"
        case tree.Index():
            return f"{render_expression(value.base, _POSTFIX)}[{render_expression(value.index)}]"
        case tree.Member():
            base = render_expression(value.base, _POSTFIX)
            if value.arguments is not None:
                return f"{base}.{value.name}({_commas(render_expression, value.arguments)})"
            return f"({base}).{value.name}" if isinstance(value.base, tree.Reference) else f"{base}.{value.name}"
        case tree.Unary():
            # The space keeps a minus from joining a number.
            level, text = _PREFIX, f"{value.operator} {render_expression(value.operand, _PREFIX)}"
        case tree.Binary():
            level = tree.PRECEDENCE[value.operator]
            left, right = render_expression(value.left, level), render_expression(value.right, level + 1)
            text = f"{left} {value.operator} {right}"
    return f"({text})" if level < least else text


def render_statement(node: tree.Statement, indent: str = "") -> str:
    match node:
        case tree.Step():
            return _braced(node, node.name + _after(" use ", node.persona), indent)
        case tree.Use(on=None):
            arguments = _commas(lambda a: f"{_word(a.name)} = {render_expression(a.value)}", node.arguments)
            return f"use {_word(node.tool)}({arguments})"
        case tree.Use():
            return f"use {_word(node.tool)} on {_SHAPES['scalar'](node.on)}"
        case tree.Navigate():
            return _braced(node, _word(node.corpus), indent)
        case tree.Persist() | tree.Retrieve() | tree.Mutate() | tree.Purge():
            return _braced(node, _word(node.store), indent)
        case tree.Remember():
            return f"remember {render_expression(node.value)}{_after(' in ', node.memory)}"
        case tree.Recall():
            return f"recall {_word(node.name)}{_after(' from ', node.memory)}"
        case tree.Let():
            annotation = f": {node.type}" if node.type else ""
            return f"let {_word(node.name)}{annotation} = {render_expression(node.value)}"
        case tree.If():
            otherwise = f" else {_block(node.otherwise, indent)}" if node.otherwise else ""
            return f"if {render_expression(node.condition)} {_block(node.then, indent)}{otherwise}"
        case tree.For():
            return f"for {node.variable} in {node.source} {_block(node.body, indent)}"
        case tree.Par():
            return f"par {_block(node.branches, indent)}"
        case tree.Return():
            return f"return {render_expression(node.value)}"
        case tree.Hibernate():
            event = quote(node.event) if node.event == "until" else _word(node.event)
            return f"hibernate {event}{_after(' ', node.timeout)}"
        case tree.Break() | tree.Continue():
            return type(node).__name__.lower()


def _declaration(node: tree.Declaration) -> str:
    match node:
        case tree.Flow():
            returns = f" -> {node.returns}" if node.returns else ""
            return f"flow {node.name}({_commas(_parameter, node.parameters)}){returns} {_block(node.body, '')}"
        case tree.Record():
            bounds = f"({node.range[0].text}..{node.range[1].text})" if node.range else ""
            fields = f" {{ {_commas(_parameter, node.fields)} }}" if node.fields else ""
            return f"type {node.name}{bounds}{fields}"
        case tree.Run():
            head = f"run {node.flow}({_commas(render_expression, node.arguments)})"
            anchors = [f"constrained_by [{', '.join(node.anchors)}]"] if node.anchors else []
            return " ".join([head + _after(" as ", node.persona), *anchors, *map(_setting, node.settings)])
        case tree.StoreCorpus():
            return _braced(node, f"{node.name} from axonstore", "")
    return _braced(node, node.name, "")


def _block(block: tree.Block, indent: str) -> str:
    return _lines([render_statement(statement, indent + "  ") for statement in block], indent)


def _lines(lines: list[str], indent: str) -> str:
    return "{\n" + "".join(f"{indent}  {line}\n" for line in lines) + indent + "}" if lines else "{ }"


def _braced(node: tree.Node, name: str, indent: str) -> str:
    form = FORMS[type(node)]
    fields = [_quota(quota) for quota in getattr(node, "quotas", ())]
    for field, shape in form.fields.items():
        value = getattr(node, ATTRIBUTES.get(field, field))
        if value is not None and value != ():
            fields.append(f"{field}{'' if shape == 'columns' else ':'} {_SHAPES[shape](value)}")
    fields += [f"{_word(v.column)}: {render_expression(v.value)}" for v in getattr(node, "values", ())]
    fields += map(_setting, getattr(node, "settings", ()))
    line = " ".join([form.keyword, name, "{", *fields, "}"])
    return line if len(indent + line) <= _WIDTH else f"{form.keyword} {name} {_lines(fields, indent)}"


def _word(text: str) -> str:
    return text if is_word(text) or re.fullmatch(r"[0-9]+(\.[0-9]+)?(ms|s|m|h|d)", text) else quote(text)


def _joined(text: str, separators: str) -> str:
    return text if all(map(is_word, re.split(f"[{separators}]", text))) else quote(text)


def _after(keyword: str, word: str | None) -> str:
    return "" if word is None else keyword + _word(word)


def _commas(show: Callable[[Any], str], items: Iterable[Any]) -> str:
    return ", ".join(map(show, items))


def _parameter(parameter: tree.Parameter) -> str:
    return f"{_word(parameter.name)}: {parameter.type}"


def _setting(setting: tree.Setting) -> str:
    if isinstance(setting.value, tuple):
        return f"{setting.name}: [{_commas(render_expression, setting.value)}]"
    return f"{setting.name}: {render_expression(setting.value)}"


def _quota(quota: tree.Quota) -> str:
    return f"{quota.kind}: {quota.limit} per {quota.period} on Tool({_word(quota.tool)})"


def _column(column: tree.Column) -> str:
    default = ["default", render_expression(column.default)] if column.default else []
    return " ".join([f"{_word(column.name)}:", _word(column.type), *column.constraints, *default])


def _relation(edge: tree.Relation) -> str:
    return f"{_word(edge.kind)}({_word(edge.source)}, {_word(edge.target)}, {edge.weight.text})"


def _action(words: tuple[str, ...]) -> str:
    bare = len(words) == 1 or words[0] in ("raise", "fallback")
    return " ".join(map(_word, words)) if bare else f"{_word(words[0])}({_word(words[1])})"


_SHAPES: dict[str, Callable[[Any], str]] = {
    "action": _action,
    "atom": render_expression,
    "boolean": lambda value: str(value).lower(),
    "columns": lambda columns: f"{{ {' '.join(map(_column, columns))} }}",
    "effects": lambda effects: f"<{_commas(lambda effect: _joined(effect, ':.'), effects)}>",
    "integer": str,
    "key": lambda key: _joined(key, "."),
    "keys": lambda keys: f"[{_commas(_SHAPES['key'], keys)}]",
    "number": render_expression,
    "parameters": lambda parameters: f"{{ {_commas(_parameter, parameters)} }}",
    "projection": lambda source: f"{_word(source.store)}({_commas(_word, source.columns)})",
    "relations": lambda edges: f"[{_commas(_relation, edges)}]",
    "scalar": render_expression,
    "text": quote,
    "transport": str,
    "type": str,
    "word": _word,
    "words": lambda words: f"[{_commas(_word, words)}]",
}
