"""The traits of a case: its program's features, and what is awkward in its values and its world.

Those that survive reduction are a finding's trigger. They are read off the case alone, so a case
from the corpus or from an earlier night has them too.
"""

import re
from collections.abc import Iterator

from conformance.corpus.features import kind
from conformance.language import ParseError, parse, tree
from conformance.model.case import Case
from conformance.model.values import Json
from conformance.prediction.scope import PLACEHOLDER, expressions, name_bound, names_read
from conformance.reference.checker import Checker
from conformance.triage.classes import classes, number_classes

_PARTICULARS = re.compile(r" (of|for|to|in)( tool| flow)? '[^']*'| ?'[^']*'|;.*")


def traits(case: Case, program: tree.Program | None = None) -> frozenset[str]:
    found = {*case.facts.features, *_world(case)}
    try:
        program = program or parse(case.source)
    except ParseError:
        return frozenset({*found, "unparsed"})
    if flow := program.find(tree.Flow, case.flow):
        origins = {name_bound(node): kind(node) for node in tree.walk(flow.body)}
        for node in tree.walk(flow.body):
            found.update(_statement(node, program))
            found.update(f"read:{origins[name]}" for name in names_read(node) if name in origins)
    if case.compile and case.compile.expect == "refused":
        errors = (found.message for found in Checker(program).check() if not found.warning)
        found.update("ill-typed:" + " ".join(_PARTICULARS.sub("", error).split()) for error in errors)
    return frozenset(found)


def _values(prefix: str, value: Json) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        if not value:
            yield f"{prefix}:none"
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(prefix, item)
    elif isinstance(value, str):
        yield from (f"{prefix}:{name}" for name in classes(value))
    elif value is not None:
        yield from (f"{prefix}:{name}" for name in number_classes(value))


def _world(case: Case) -> Iterator[str]:
    for value in case.args.values():
        yield from _values("argument", value)
    for table in case.tables.values():
        yield from _values("row", table.rows) if table.rows else ()
    for spy, scripts in (("model", case.model), ("tool", case.tools)):
        for script in scripts:
            if script.reply is not None or script.tokens is not None:
                yield from _values(f"{spy}-reply", "".join(script.tokens or ()) or script.reply or "")
            marks = {
                f"{spy}:{script.fault or 'fail'}": script.fails,
                "model:asks": script.call is not None,
                "model:chunks": script.tokens is not None,
                "barrier:call": script.until_call,
                "barrier:token": script.until_token,
                "barrier:delay": script.delay_ms,
            }
            yield from (name for name, present in marks.items() if present)
    marks = {
        "abort": case.abort is not None,
        "keyless": case.keyless,
        "output": case.output,
        "corpus:empty": any(not walk.within for walk in case.walks),
    }
    yield from (name for name, present in marks.items() if present)


def _statement(node: tree.Statement, program: tree.Program) -> Iterator[str]:
    for found in expressions(node):
        match found:
            case tree.Text(value=text) if text != getattr(node, "where", None):
                yield from _values("text", PLACEHOLDER.sub("a", text))
                if "${" in text:
                    yield "template"
            case tree.Number():
                yield from _values("number", float(found.text))
            case tree.Unary(operator) | tree.Binary(operator):
                yield f"operator:{operator}"
            case tree.Member(name=name) | tree.Reference(fields=(name,)):
                yield f"member:{name}"
    if isinstance(node, tree.Use) and (tool := program.find(tree.Tool, node.tool)):
        given = {argument.name for argument in node.arguments}
        types = {(p.type.argument or p.type).name for p in tool.parameters if p.name in given} - {"String"}
        yield from (f"type:{name}" for name in types)
        if any(parameter.name not in given for parameter in tool.parameters):
            yield "use:omitted"
        if any(effect.startswith("epistemic") for effect in tool.effects):
            yield "use:epistemic"
    if isinstance(node, tree.StoreVerb):
        store = program.find(tree.Store, node.store)
        if store and store.connection not in (None, "env:DSN"):
            yield "store:unreachable"
        words = re.findall(r"\b(?:and|or|like|null)\b|[<>!]=?|\$", getattr(node, "where", None) or "")
        yield from (f"filter:{word}" for word in words)
    marks = {
        "else": isinstance(node, tree.If) and node.otherwise,
        "retrieve:limit": isinstance(node, tree.Retrieve) and node.limit,
        "retrieve:desc": isinstance(node, tree.Retrieve) and "desc" in (node.order_by or ""),
        "navigate:budget": isinstance(node, tree.Navigate) and node.budget,
    }
    yield from (name for name, present in marks.items() if present)
