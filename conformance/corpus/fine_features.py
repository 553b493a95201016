"""All the features that can be in a finding's trigger: the coarse ones, the details of a program, and its world."""

from collections.abc import Iterator
from typing import Final

from conformance.corpus.features import kind, literal_texts, where_of
from conformance.corpus.paths import path_features
from conformance.corpus.value_classes import ODD_NAMES, number_classes, text_classes
from conformance.language import ParseError, parse, scope, tree
from conformance.language.filters import read_order, read_where
from conformance.language.substitution import names_chosen
from conformance.model.case import Case, ClientRequest, Script
from conformance.model.values import Json, leaves

_BUILTINS: Final = ("output", "is_null", "starts_with", "ends_with", *tree.OF_A_COLLECTION, *tree.ACCESSORS)


def case_features(case: Case, program: tree.Program | None = None) -> frozenset[str]:
    """All that can be in a finding's trigger. Pass `program` where the tree is at hand, to save parsing it again.

    They are read off the case alone, so a case from the corpus or from an earlier night has them too.
    """
    found = {*case.facts.features, *_world(case)}
    try:
        program = program or parse(case.source)
    except ParseError:
        return frozenset({*found, "unparsed"})
    flow = program.find(tree.Flow, case.flow)
    if flow is None:
        return frozenset({*found, "unparsed"})
    statements = list(tree.walk(flow.body))
    origins = {scope.name_bound(statement): kind(statement) for statement in statements}
    documents = {each.name: case.args.get(each.name) for each in flow.parameters if each.type.name == "Json"}
    names = variables(flow)
    found.update(f"name:{name}" for name in names.union(names_chosen(flow.body)).intersection(ODD_NAMES))
    if not names.isdisjoint(_texts_in_the_world(case)):
        found.add("data:namesake")
    for statement in statements:
        if not names.isdisjoint(literal_texts(statement)):
            found.add(f"{kind(statement)}:namesake")
        found.update(_expressions(statement))
        found.update(path_features(statement, documents))
        found.update(_details(program, statement))
        found.update(f"read:{origins[name]}" for name in scope.names_read(statement) if name in origins)
    return frozenset(found)


def variables(flow: tree.Flow) -> set[str]:
    """The names of its parameters, and those that `let`, `recall` and `for` bind."""
    names = {parameter.name for parameter in flow.parameters}
    for statement in tree.walk(flow.body):
        if isinstance(statement, tree.Let | tree.Recall):
            names.add(statement.name)
        elif isinstance(statement, tree.For):
            names.add(statement.variable)
    return names


def _texts_in_the_world(case: Case) -> Iterator[str]:
    yield from leaves(case.args)
    yield from leaves([list(table.rows) for table in case.tables.values()])
    for script in (*case.model, *case.tools):
        yield script.text


def _classes(prefix: str, value: Json) -> Iterator[str]:
    """How a value, or anything inside it, is awkward."""
    if isinstance(value, dict | list | tuple):
        if not value:
            yield f"{prefix}:none"
        for item in value.values() if isinstance(value, dict) else value:
            yield from _classes(prefix, item)
    elif isinstance(value, str):
        yield from (f"{prefix}:{name}" for name in text_classes(value))
    elif value is not None:
        yield from (f"{prefix}:{name}" for name in number_classes(value))


def _world(case: Case) -> Iterator[str]:
    for value in case.args.values():
        yield from _classes("argument", value)
        if isinstance(value, float) and value.is_integer():
            yield "argument:whole-float"
    for table in case.tables.values():
        for row in table.rows:
            yield from _classes("row", row)
    for script in case.model:
        yield from _script("model", script)
    for script in case.tools:
        yield from _script("tool", script)
    if case.abort is not None:
        yield "abort"
    if case.keyless:
        yield "keyless"
    if case.output:
        yield "output"
    if any(not walk.within for walk in case.walks):
        yield "corpus:empty"
    yield from (f"delivery:{name}" for name in case.delivery)
    if case.stretch:
        yield "stretch"
    for request in case.requests:
        yield from _request(request)


def _request(request: ClientRequest) -> Iterator[str]:
    yield "requests"
    if request.together:
        yield "requests:together"
    if request.leaves:
        yield "requests:leave"
    if request.redeploy:
        yield "requests:redeploy"
    if request.mode:
        yield "requests:modes"
    if request.times > 1:
        yield "requests:many"


def _script(spy: str, script: Script) -> Iterator[str]:
    if script.reply is not None or script.tokens is not None:
        yield from _classes(f"{spy}-reply", script.text)
    if script.fails:
        yield f"{spy}:{script.fault or 'fail'}"
    if script.call is not None:
        yield "model:asks"
    if script.tokens is not None:
        yield f"{spy}:chunks"
    if script.until_call:
        yield "barrier:call"
    if script.until_token:
        yield "barrier:token"
    if script.delay_ms:
        yield "barrier:delay"
    if script.times is not None:
        yield f"{spy}:passing" if script.fails else f"{spy}:in-turn"
    if script.at:
        yield "model:midway"


def _expressions(statement: tree.Statement) -> Iterator[str]:
    for text in literal_texts(statement):
        yield from _classes("text", scope.PLACEHOLDER.sub("a", text))
        if "${" in text:
            yield "template"
    for expression in scope.expressions(statement):
        match expression:
            case tree.Number():
                yield from _classes("number", float(expression.text))
            case tree.Unary(operator) | tree.Binary(operator):
                yield f"operator:{operator}"
            case tree.Member(name=name) | tree.Reference(fields=(*_, name)) if name in _BUILTINS:
                yield f"member:{name}"
            case tree.Member() | tree.Reference(fields=(_, *_)):
                yield f"{kind(statement)}:field"
            case tree.Index():
                yield "index"


def _details(program: tree.Program, statement: tree.Statement) -> Iterator[str]:
    if isinstance(statement, tree.StoreVerb):
        store = program.find(tree.Store, statement.store)
        if store and store.connection not in (None, "env:DSN"):
            yield "store:unreachable"
        yield from _filter(where_of(statement) or "")
    match statement:
        case tree.Use() if tool := program.find(tree.Tool, statement.tool):
            yield from _call(tool, statement)
        case tree.If() if statement.otherwise:
            yield "else"
        case tree.Navigate() if statement.budget:
            yield "navigate:budget"
        case tree.Retrieve():
            if statement.limit:
                yield "retrieve:limit"
            if any(key.descending for key in read_order(statement.order_by or "").keys):
                yield "retrieve:desc"


def _call(tool: tree.Tool, use: tree.Use) -> Iterator[str]:
    given = {argument.name for argument in use.arguments}
    for parameter in tool.parameters:
        innermost = (parameter.type.argument or parameter.type).name
        if parameter.name not in given:
            yield "use:omitted"
        elif innermost != "String":
            yield f"type:{innermost}"
    if tool.parameters and not use.arguments:
        yield "use:bare"
    if any(effect.startswith("epistemic") for effect in tool.effects):
        yield "use:epistemic"


def _filter(text: str) -> Iterator[str]:
    where = read_where(text)
    if len(where.groups) > 1:
        yield "filter:or"
    if any(len(group) > 1 for group in where.groups):
        yield "filter:and"
    for condition in where.conditions:
        if condition.sign not in ("", "=="):
            yield f"filter:{condition.sign}"
        if condition.is_null:
            yield "filter:null"
        if "$" in condition.text:
            yield "filter:$"
        elif condition.quoted:
            yield from _classes("filter", condition.value)
