"""Running the reference interpreter, watched for anything that the laws leave open.

Each subclass here does what its part of the reference does, and notes it in the trace. It marks the
trace `open` where correct runtimes may differ from each other. It raises `Invalid` where one correct
runtime may even differ from itself, since comparing its modes would then accuse it.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import Final

from conformance.language import tree
from conformance.language.filters import read_order
from conformance.language.scope import name_bound
from conformance.model.case import Case, Table, Walk
from conformance.model.columns import TYPES, column
from conformance.model.editions import FIRST_EDITION
from conformance.model.values import Json, plain
from conformance.prediction import Invalid
from conformance.prediction.steadiness import branches_clash
from conformance.prediction.trace import NodeFailure, TableUse, Trace, concurrent
from conformance.reference.context import Context, Frame, Scope
from conformance.reference.evaluator import COMPARISONS, Evaluator, Value
from conformance.reference.interpreter import Branch, Ending, Interpreter
from conformance.reference.memory import MemoryDatabase, MemoryTable
from conformance.reference.parts import Parts
from conformance.reference.ports import Failure, Ports, Row
from conformance.reference.stores import Columns, Stores
from conformance.reference.values import Part, as_text, elements, structure

_ENVIRON: Final = {"DSN": "oracle", "AXON_RESOURCE_DB_MAIN": "oracle"}
_PREDICTED_COLUMNS: Final = ("text", "int", "bigint", "real", "double", "bool")
"""A cell of any other type has a spelling that only a real database knows."""


def trace_of(case: Case, program: tree.Program) -> Trace:
    """Run a well-typed program of the reference's fragment. Raises `Invalid`."""
    flow = program.find(tree.Flow, case.flow)
    assert flow is not None
    trace = Trace(case, open=bool(case.sql))
    tables = {name: _memory_table(table, trace) for name, table in case.tables.items()}
    context = Context(program, flow, Ports(trace, trace, MemoryDatabase(tables), _ENVIRON))
    outcome = _Interpreter(context, _PARTS).run({name: as_text(value) for name, value in case.args.items()})
    _refuse_races(trace)
    _refuse_races_not_reached(trace, program, flow)
    trace.breached = bool(outcome.breaches)
    if not trace.open:
        trace.rows = {name: _rows(table) for name, table in tables.items()}
    return trace


def _memory_table(table: Table, trace: Trace) -> MemoryTable:
    types, not_null, unique = {}, [], []
    for name, declaration in table.columns.items():
        kind, rules = column(declaration)
        trace.open |= kind not in _PREDICTED_COLUMNS
        types[name] = TYPES[kind]
        if "not null" in rules or "primary key" in rules:
            not_null.append(name)
        if "unique" in rules or "primary key" in rules:
            unique.append((name,))
    rows = [{name: as_text(cell) for name, cell in row.items()} for row in table.rows]
    return MemoryTable(types, rows, not_null, unique)


def _rows(table: MemoryTable) -> list[Json]:
    """The reference holds every cell as text, and a golden holds it in its JSON type."""

    def typed(name: str, cell: str | None) -> Json:
        return cell if cell is None or table.columns()[name] == "text" else json.loads(cell)

    return [plain({name: typed(name, cell) for name, cell in row.items()}) for row in table.rows().values()]


def _refuse_races(trace: Trace) -> None:
    for one, other in combinations(trace.table_uses, 2):
        commute = one.verb is other.verb and one.verb in (tree.Retrieve, tree.Persist)
        if one.table == other.table and not commute and concurrent(one.lanes, other.lanes):
            raise Invalid("branches race for a table")


def _refuse_races_not_reached(trace: Trace, program: tree.Program, flow: tree.Flow) -> None:
    """A runtime that goes on after a failure, or takes another branch, runs what the reference did not."""
    ran = set(map(id, trace.executed))
    for par in (node for node in tree.walk(flow.body) if isinstance(node, tree.Par)):
        verbs = [node for node in tree.walk(par.branches) if isinstance(node, tree.StoreVerb | tree.Navigate)]
        if not ran.issuperset(map(id, verbs)) and branches_clash(trace.case, program, par):
            raise Invalid("branches that the reference does not reach may race for a table")


def _trace(context: Context) -> Trace:
    assert isinstance(context.ports.tools, Trace)
    return context.ports.tools


def _ambiguous(value: Value) -> bool:
    """Whether runtimes may differ on reading this as a number: `007`, `1.50`, or what a double cannot hold."""
    try:
        number = float(value)
    except ValueError:
        return False
    return not abs(number) < 2**53 or str(value) != str(int(number))


class _Evaluator(Evaluator):
    """Values are held as text, so `007` may be a number or a word. Only a parameter's declared type tells which."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        rebound = set(map(name_bound, tree.walk(context.flow.body)))
        self._types = {each.name: each.type.name for each in context.flow.parameters if each.name not in rebound}

    def _declared_type(self, operand: tree.Expression) -> str:
        if isinstance(operand, tree.Reference) and not operand.fields:
            return self._types.get(operand.name, "")
        return ""

    @property
    def _goes_by_types(self) -> bool:
        return _trace(self.context).case.edition > FIRST_EDITION

    def _types_settle(self, expression: tree.Expression) -> bool:
        match expression:
            case tree.Binary("==" | "!=", left, tree.Text()) | tree.Member(left, _, (tree.Text(),)):
                return self._declared_type(left) == "String"
            case tree.Binary(operator, left, tree.Number()) if operator in COMPARISONS:
                return self._declared_type(left) == "Float"
        return False

    def _note_a_text_that_spells_json(self, name: str, scope: Scope) -> None:
        """One runtime looks at its characters, and another at its items."""
        if self._types.get(name) == "String" and structure(scope.get(name, "")) is not None:
            _trace(self.context).open = True

    def lookup(self, reference: tree.Reference, scope: Scope) -> str | None:
        if reference.fields:
            self._note_a_text_that_spells_json(reference.name, scope)
        text = scope.get(reference.name, "")
        measures_a_text = reference.fields == ("length",) and self._types.get(reference.name) == "String"
        if measures_a_text and text.isascii() and self._goes_by_types:
            return str(len(text))
        return super().lookup(reference, scope)

    def evaluate(self, expression: tree.Expression, scope: Scope) -> Value:
        if isinstance(expression, tree.Member) and isinstance(expression.base, tree.Reference):
            self._note_a_text_that_spells_json(expression.base.name, scope)
        is_settled = self._goes_by_types and self._types_settle(expression)
        if isinstance(expression, tree.Binary | tree.Member) and not is_settled:
            for operand in tree.operands(expression):
                if isinstance(operand, tree.Atom):
                    _trace(self.context).open |= _ambiguous(super().evaluate(operand, scope))
        return super().evaluate(expression, scope)

    def arithmetic(self, sign: str, left: Value, right: Value) -> Value:
        result = super().arithmetic(sign, left, right)
        _trace(self.context).open |= _ambiguous(result)
        return result

    def items(self, text: str) -> list[str]:
        _trace(self.context).open |= elements(text) is None
        return super().items(text)

    def builtin(self, text: str, name: str) -> str | None:
        # The length of a text may be counted in more than one way, unless it is a plain one.
        is_typed = isinstance(text, Part) and name.startswith(("is_null", "as_"))
        _trace(self.context).open |= not is_typed and (_ambiguous(text) or not text.isascii() or text == "null")
        return super().builtin(text, name)


class _Stores(Stores):
    def order(self, rows: list[Row], order_by: str | None, columns: Columns) -> list[Row]:
        ordered = super().order(rows, order_by, columns)
        keys = [key.column for key in read_order(order_by or "").keys]
        different_rows = {tuple(row.items()) for row in rows}
        different_keys = {tuple(row[name] for name in keys) for row in rows}
        if len(different_keys) < len(different_rows):
            raise Invalid("rows tie in their order")
        return ordered

    def values(self, node: tree.Persist | tree.Mutate, scope: Scope) -> dict[str, str]:
        written = super().values(node, scope)
        if any("${" in text for text in written.values()):
            raise Invalid("a store may refuse what looks like an unresolved name")
        return written


class _Interpreter(Interpreter):
    def __init__(self, context: Context, parts: Parts) -> None:
        super().__init__(context, parts)
        self.trace = _trace(context)
        self._pars = count()
        self._walks: dict[str, Walk] = {}
        """By the name that each is bound to."""

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        """One after another, noting which branch is running."""
        outer, par = self.trace.lanes, next(self._pars)
        endings = []
        for place, branch in enumerate(branches):
            self.trace.lanes = (*outer, (par, place))
            endings.append(branch())
        self.trace.lanes = outer
        return endings

    def execute(self, node: tree.Statement, frame: Frame) -> str:
        self.trace.executed.append(node)
        if isinstance(node, tree.Recall):
            # Nothing says what an empty memory gives.
            self.trace.open |= node.memory not in frame.scope
        elif isinstance(node, tree.StoreVerb):
            self._uses(node.store, type(node))
        return super().execute(node, frame)

    def _uses(self, table: str, verb: type) -> None:
        self.trace.table_uses.add(TableUse(table, verb, self.trace.lanes))

    def fail(self, node: tree.Statement, failure: Failure, frame: Frame) -> str:
        self.trace.failures.append(NodeFailure(node, str(failure), self.trace.lanes))
        return super().fail(node, failure, frame)

    def on_let(self, node: tree.Let, frame: Frame) -> str:
        value = super().on_let(node, frame)
        # The manual gives list literals a meaning only as arguments.
        self.trace.open |= isinstance(node.value, tree.ListOf)
        if not value and isinstance(node.value, tree.Binary):
            raise Invalid("what a failed expression binds is free")
        return value

    def on_navigate(self, node: tree.Navigate, frame: Frame) -> str:
        stored = self.context.program.find(tree.StoreCorpus, node.corpus)
        if stored and stored.documents:
            self._uses(stored.documents.store, tree.Retrieve)
        titles = self.navigator.graph(node, frame.scope).titles
        if not stored and not titles:
            self.trace.open = True
        elif titles and (node.seed not in titles or len(set(titles)) < len(titles)):
            raise Invalid("where the walk starts is free")
        elif node.output:
            self._walks[node.output] = Walk(titles, (node.seed or "") if titles else "", node.budget)
        return super().on_navigate(node, frame)

    def on_use(self, node: tree.Use, frame: Frame) -> str:
        if node.on is not None:
            # tool.md wraps the one argument, but a runtime may well pass JSON on as it is.
            self.trace.open |= structure(self.evaluator.atom(node.on, frame.scope)) is not None
        # A walk can be judged where a tool is handed its result and nothing else.
        match node.arguments:
            case [tree.Argument(value=tree.Reference(name, ()))] if name in self._walks:
                self.trace.walks.append(replace(self._walks[name], probe=self.trace.case.facts.tools[node.tool].slug))
        return super().on_use(node, frame)

    def on_return(self, node: tree.Return, frame: Frame) -> str:
        self.trace.result = self.evaluator.atom(node.value, frame.scope)
        return super().on_return(node, frame)


_PARTS: Final = Parts(interpreter=_Interpreter, evaluator=_Evaluator, stores=_Stores)
