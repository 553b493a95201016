"""A tree back to source, such that `parse(render(program)) == program`.

Each node is written by the first of its construct's templates that has a place for all that the node holds.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any, Final

from conformance.language import tree
from conformance.language.constructs.syntax import Clause, Fields, Keyword, Slot, Syntax
from conformance.language.spelling import render_expression

__all__ = ["render", "render_expression", "render_statement"]

_WIDTH: Final = 100
_NO_SPACE_BEFORE: Final = (":", "(", ")", ",", ".")


def render(program: tree.Program) -> str:
    lines = []
    previous = ""
    for declaration in program.declarations:
        current = render_statement(declaration)
        # A declaration of several lines has a blank line on either side.
        if previous and "\n" in previous + current:
            lines.append("\n")
        lines.append(current + "\n")
        previous = current
    return "".join(lines)


def render_statement(node: tree.Node, indent: str = "") -> str:
    """Any one node. `indent` goes before every line but the first."""
    if isinstance(node, tree.Opaque):
        return _opaque(node, indent)
    syntax = _syntax_for(node)
    text = ""
    skipped: Keyword | None = None
    for clause in (*syntax.clauses, *syntax.unordered):
        if _is_left_out(clause, node, syntax):
            continue
        for part in clause.parts:
            if isinstance(part, Fields):
                text += " " + _braced(part, node, indent, used=len(indent + text) + 1)
            elif isinstance(part, Slot):
                value = _value(part, getattr(node, part.attribute), indent)
                # Alone, the name in `retrieve from from` would be taken for the optional word.
                if skipped and value in skipped.spellings:
                    text += " " + value
                text = _joined(text, value, glued=part.shape.glued)
            elif part.required:
                word = part.spellings[0]
                text = _joined(text, word, glued=word in _NO_SPACE_BEFORE)
            skipped = part if isinstance(part, Keyword) and not part.required else None
    return text


def _joined(text: str, addition: str, *, glued: bool) -> str:
    if glued or not text or text.endswith(("(", ".")):
        return text + addition
    return f"{text} {addition}"


def _is_set(value: object) -> bool:
    return value is not None and value != ()


def _syntax_for(node: tree.Node) -> Syntax:
    construct = node.construct
    held = {attribute for attribute in construct.shapes if _is_set(getattr(node, attribute))}
    for syntax in construct.syntaxes:
        has_all_it_needs = all(getattr(node, attribute) is not None for attribute in _required(syntax))
        if has_all_it_needs and held <= syntax.attributes:
            return syntax
    return construct.syntaxes[-1]


def _required(syntax: Syntax) -> set[str]:
    """The attributes that are always written."""
    required: set[str] = set()
    for clause in syntax.clauses:
        if not clause.optional:
            required.update(slot.attribute for slot in clause.slots)
    return required


def _is_left_out(clause: Clause, node: tree.Node, syntax: Syntax) -> bool:
    if not clause.optional:
        return False
    for slot in clause.slots:
        if slot.attribute in syntax.in_fields or not _is_set(getattr(node, slot.attribute)):
            return True
    return False


def _value(slot: Slot, value: Any, indent: str) -> str:
    if slot.shape.holds:
        return _block(value, indent)
    if slot.shape.entry:
        return " ".join(map(slot.shape.write, value))
    return slot.shape.write(value)


def _block(nodes: Iterable[tree.Node], indent: str) -> str:
    lines = []
    for node in nodes:
        lines.append(render_statement(node, indent + "  "))
    return _on_lines(lines, indent)


def _on_lines(lines: list[str], indent: str) -> str:
    if not lines:
        return "{ }"
    return "{\n" + "".join(f"{indent}  {line}\n" for line in lines) + indent + "}"


def _braced(fields: Fields, node: tree.Node, indent: str, used: int) -> str:
    """The fields on one line if they fit beside the `used` columns, and else one to a line."""
    texts: dict[str, deque[str]] = {}
    if fields.forms:
        forms = getattr(node, fields.forms.attribute)
        texts[fields.forms.attribute] = deque(render_statement(form, indent + "  ") for form in forms)
    texts["unknown"] = deque(_opaque(field, indent + "  ") for field in node.unknown)
    # Only a line break may tell where unknown text ends.
    plain = not any(texts.values())
    for key, slot in fields.slots.items():
        if slot.attribute not in texts:
            texts[slot.attribute] = deque(_field(key, slot, getattr(node, slot.attribute)))
    lines = []
    for attribute in node.written_order:
        if texts[attribute]:
            lines.append(texts[attribute].popleft())
    for remaining in texts.values():
        lines.extend(remaining)
    if not plain and fields.commas:
        # In the source a comma may have been all that ended unknown text.
        lines = [f"{line}," for line in lines[:-1]] + lines[-1:]
    line = " ".join(["{", *lines, "}"])
    if plain and used + len(line) <= _WIDTH:
        return line
    return _on_lines(lines, indent)


def _field(key: str, slot: Slot, value: Any) -> Iterable[str]:
    if not _is_set(value):
        return ()
    if slot.shape.entry:
        return map(slot.shape.write, value)
    colon = ":" if slot.shape.colon else ""
    return (f"{key}{colon} {slot.shape.write(value)}",)


def _opaque(node: tree.Opaque, indent: str) -> str:
    text = node.pieces[0].replace("\n", "\n" + indent)
    for block, piece in zip(node.inner, node.pieces[1:], strict=True):
        text += _block(block, _indent_of_last_line(text, indent))
        text += piece.replace("\n", "\n" + indent)
    return text


def _indent_of_last_line(text: str, first_indent: str) -> str:
    _, line_break, last = text.rpartition("\n")
    if not line_break:
        return first_indent
    return " " * (len(last) - len(last.lstrip(" ")))
