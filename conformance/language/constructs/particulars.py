"""The shapes that only one construct has. `shapes.py` has the common ones, and says what a shape is."""

import re
from dataclasses import replace
from typing import Final

from conformance.language import values
from conformance.language.constructs import shapes
from conformance.language.constructs.shapes import Reader, Shape, at_any, list_of, read_key
from conformance.language.cursor import Cursor
from conformance.language.lexer import quote
from conformance.language.spelling import render_expression, render_list, render_word

# Of stores, corpora, anchors and endpoints.

_CONSTRAINTS: Final = ("primary_key", "auto_increment", "identity", "not_null", "unique", "index")
_GENERIC: Final = re.compile(r"(?i:jsonb?)<[^\W\d]\w*>")
_ACTIONS_WITH_A_WORD: Final = ("raise", "fallback")


def _read_columns(cursor: Cursor) -> tuple[values.Column, ...]:
    if not cursor.accept("{"):
        raise cursor.unsupported("a schema kept outside the program")
    columns = []
    while not cursor.accept("}"):
        name = read_key(cursor)
        kind = cursor.word()
        if kind.lower() in ("json", "jsonb") and cursor.accept("<"):
            kind += f"<{cursor.word()}>"
            cursor.expect(">")
        constraints = []
        default = None
        while cursor.at(*_CONSTRAINTS, "default") and not cursor.at(":", ahead=1):
            if cursor.accept("default"):
                default = cursor.scalar()
            else:
                constraints.append(cursor.take().text)
        columns.append(values.Column(name, kind, tuple(constraints), default))
    return tuple(columns)


def _write_columns(columns: tuple[values.Column, ...]) -> str:
    words = []
    for column in columns:
        kind = column.type if _GENERIC.fullmatch(column.type) else render_word(column.type)
        words += [f"{render_word(column.name)}:", kind, *column.constraints]
        if column.default:
            words += ["default", render_expression(column.default)]
    return " ".join(["{", *words, "}"])


def _read_relation(cursor: Cursor) -> values.Relation:
    kind = cursor.word()
    cursor.expect("(")
    source = cursor.word()
    cursor.expect(",")
    target = cursor.word()
    cursor.expect(",")
    weight = cursor.number()
    cursor.expect(")")
    return values.Relation(kind, source, target, weight)


def _write_relation(edge: values.Relation) -> str:
    return f"{render_word(edge.kind)}({render_word(edge.source)}, {render_word(edge.target)}, {edge.weight.text})"


def _read_action(cursor: Cursor) -> tuple[str, ...]:
    action = cursor.word()
    if cursor.accept("("):
        detail = cursor.word()
        cursor.expect(")")
        return (action, detail)
    if action in _ACTIONS_WITH_A_WORD:
        return (action, cursor.word())
    return (action,)


def _write_action(words: tuple[str, ...]) -> str:
    if len(words) == 1 or words[0] in _ACTIONS_WITH_A_WORD:
        return " ".join(map(render_word, words))
    return f"{render_word(words[0])}({render_word(words[1])})"


def _read_transport(cursor: Cursor) -> str:
    transport = cursor.expect("json", "ndjson", "sse")
    if transport == "sse" and cursor.accept("("):
        dialect = cursor.expect("axon", "openai", "kimi", "glm", "anthropic")
        cursor.expect(")")
        return f"sse({dialect})"
    return transport


COLUMNS: Final = Shape(_read_columns, _write_columns, colon=False)
RELATIONS: Final = list_of(Shape(_read_relation, _write_relation), commas=False)
ACTION: Final = Shape(_read_action, _write_action)
TRANSPORT: Final = Shape(_read_transport)
PROJECTION: Final = Shape(
    read=lambda cursor: values.Projection(cursor.word(), cursor.listed("()", cursor.word)),
    write=lambda source: render_word(source.store) + render_list(map(render_word, source.columns), "()"),
    mentions=lambda source: (source.store,),
)

# Of calls.


def _read_keyed(cursor: Cursor) -> values.Argument:
    return values.Argument(read_key(cursor), cursor.atom())


def _write_keyed(argument: values.Argument) -> str:
    return f"{render_word(argument.name)}: {render_expression(argument.value)}"


def _read_flow_argument(cursor: Cursor) -> values.Argument:
    if cursor.at(":", ahead=1):
        return _read_keyed(cursor)
    return values.Argument("", cursor.atom())


def _write_flow_argument(argument: values.Argument) -> str:
    return _write_keyed(argument) if argument.name else render_expression(argument.value)


def _at_a_call(cursor: Cursor) -> bool:
    return cursor.peek().kind == "name" and cursor.at("(", ahead=1)


KEYED_ARGUMENTS: Final = shapes.row_of(replace(shapes.ARGUMENT, read=_read_keyed, write=_write_keyed))
FLOW_ARGUMENTS: Final = list_of(replace(shapes.ARGUMENT, read=_read_flow_argument, write=_write_flow_argument), "()")
CALLED_AGENT: Final = replace(shapes.MENTIONED_NAME, binds=str, begins=_at_a_call)

# Of cognition.


def _read_aspects(reader: Reader) -> tuple[str, ...]:
    reader.expect("for")
    return reader.listed("[]", reader.word)


def _read_retry(cursor: Cursor) -> values.Retry:
    for text in ("if", "confidence", "<"):
        cursor.expect(text)
    floor = cursor.number()
    for text in ("->", "refine", "(", "max_attempts", ":"):
        cursor.expect(text)
    attempts = cursor.integer()
    cursor.expect(")")
    return values.Retry(floor, attempts)


def _at_a_value(cursor: Cursor) -> bool:
    return cursor.peek().kind not in ("symbol", "end") and not cursor.at(":", ahead=1)


TOPIC: Final = replace(shapes.WORD, begins=_at_a_value)
ASPECTS: Final = Shape(
    read=_read_aspects,
    write=lambda words: "for " + shapes.WORDS.write(words),
    # Any other `for` begins the loop that follows.
    begins=lambda cursor: cursor.at("for") and cursor.at("[", ahead=1),
)
RETRY: Final = Shape(
    read=_read_retry,
    write=lambda retry: f"if confidence < {retry.floor.text} -> refine(max_attempts: {retry.attempts})",
    # Any other `if` begins the condition that follows.
    begins=lambda cursor: cursor.at("if") and cursor.at("refine", ahead=5) and cursor.at("(", ahead=6),
)
ROUTE: Final = replace(shapes.KEY, mentions=lambda path: (path.partition(".")[0],))

# Of effects, streams and channels.


def _read_operation(reader: Reader) -> values.Operation:
    name = reader.word()
    parameters = shapes.SIGNATURE.read(reader)
    return values.Operation(name, parameters, reader.type() if reader.accept("->") else None)


def _write_operation(operation: values.Operation) -> str:
    returns = f" -> {operation.returns}" if operation.returns else ""
    return render_word(operation.name) + shapes.SIGNATURE.write(operation.parameters) + returns


def _read_chunk_type(cursor: Cursor) -> values.Type:
    cursor.expect("<")
    kind = cursor.type()
    cursor.expect(">")
    return kind


def _channel_named(source: values.Scalar) -> tuple[str, ...]:
    return (source.value,) if isinstance(source, values.Word) else ()


OPERATIONS: Final = replace(
    list_of(Shape(_read_operation, _write_operation), "{}", commas=False),
    write=lambda operations: " ".join(["{", *map(_write_operation, operations), "}"]),
)
HANDLED_OPERATION: Final = replace(shapes.WORD, begins=lambda cursor: cursor.at("(", ahead=1))
QUALIFYING_EFFECT: Final = replace(shapes.MENTION, begins=lambda cursor: cursor.at(".", ahead=1))
OPTIONAL_ATOM: Final = replace(shapes.ATOM, begins=lambda cursor: not cursor.at(")"))
CHUNK_TYPE: Final = replace(
    shapes.TYPE, read=_read_chunk_type, write=lambda kind: f"<{kind}>", begins=at_any("<"), glued=True
)
STREAM_EVENT: Final = replace(shapes.WORD, begins=at_any(*values.STREAM_EVENTS))
EVENT_SOURCE: Final = Shape(Cursor.scalar, render_expression, mentions=_channel_named)

# Of dataspaces and numbers.


def _read_dataspace_column(cursor: Cursor) -> values.Parameter:
    cursor.expect("column")
    return cursor.parameter(cursor.word)


def _read_aggregation(cursor: Cursor) -> values.Aggregation:
    function = cursor.word()
    if not cursor.accept("("):
        return values.Aggregation(function)
    column = cursor.word()
    cursor.expect(")")
    return values.Aggregation(function, column)


def _write_aggregation(aggregation: values.Aggregation) -> str:
    column = f"({render_word(aggregation.column)})" if aggregation.column else ""
    return render_word(aggregation.function) + column


def _read_variables(cursor: Cursor) -> tuple[values.Reference, ...]:
    if cursor.at("["):
        return cursor.listed("[]", cursor.reference)
    return (cursor.reference(),)


def _read_formula(cursor: Cursor) -> values.Expression:
    cursor.expect("{")
    formula = cursor.expression()
    cursor.expect("}")
    return formula


def _read_term(cursor: Cursor) -> values.Term:
    read_key(cursor)
    coefficient = cursor.number()
    cursor.expect("*")
    return values.Term(coefficient, cursor.word())


def _observable_named(setting: values.Setting) -> tuple[str, ...]:
    if setting.name == "observable" and isinstance(setting.value, values.Word):
        return (setting.value.value,)
    return ()


DATASPACE_COLUMNS: Final = Shape(
    _read_dataspace_column, lambda column: f"column {render_word(column.name)}: {column.type}", entry=True
)
FILLED_DATASPACE: Final = replace(shapes.MENTION, binds=str)
LIMITS: Final = replace(list_of(shapes.SETTING, "{}", commas=False), colon=False)
AGGREGATIONS: Final = list_of(Shape(_read_aggregation, _write_aggregation))
ROW_LIMIT: Final = replace(shapes.INTEGER, begins=lambda cursor: cursor.peek().kind == "number")
VARIABLES: Final = replace(shapes.ATOM_LIST, read=_read_variables)
FORMULA: Final = Shape(_read_formula, lambda formula: f"{{ {render_expression(formula)} }}")
TERMS: Final = Shape(_read_term, lambda term: f"term: {term.coefficient.text} * {quote(term.paulis)}", entry=True)
QUANT_SETTINGS: Final = list_of(replace(shapes.SETTING, mentions=_observable_named), "()")

# Of documents and guards.


def _read_period(cursor: Cursor) -> tuple[str, ...]:
    start = cursor.word()
    return (start, cursor.word()) if cursor.peek().kind == "string" else (start,)


def _read_approver(cursor: Cursor) -> str:
    cursor.accept("requires")
    return cursor.word()


WALK: Final = replace(
    shapes.WORD, expressions=lambda walk: (values.Reference(walk),), binds=lambda walk: f"{walk}_trail_walked"
)
STARTED_DAEMON: Final = replace(shapes.MENTION, binds=lambda daemon: f"{daemon}_invoked")
PLAIN_TYPE: Final = replace(shapes.MENTION, binds=str)
PERIOD: Final = Shape(_read_period, lambda ends: " ".join(map(quote, ends)))
APPROVER: Final = Shape(_read_approver, quote)
TYPE_ARGUMENTS: Final = replace(list_of(shapes.TYPE, "<>"), glued=True)
