"""The reference interpreter on a scripted world, watched for anything that the laws leave open."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, count
from typing import Final

from conformance.bench.recording import script_for
from conformance.fuzz import catalogue
from conformance.fuzz.example import Invalid
from conformance.language import tree
from conformance.model.case import Case, Table, Walk
from conformance.model.columns import TYPES, column
from conformance.model.observation import Call, Observation, Reply
from conformance.model.values import Json, plain
from conformance.reference.context import Context, Frame, Scope
from conformance.reference.evaluator import Evaluator, Value
from conformance.reference.interpreter import Branch, Ending, Interpreter
from conformance.reference.memory import MemoryDatabase, MemoryTable
from conformance.reference.parts import Parts
from conformance.reference.ports import Failure, Ports, Row, ToolRequest
from conformance.reference.stores import Columns, Stores
from conformance.reference.values import as_text, elements

MAX_CALLS: Final = 40
_ENVIRON: Final = {"DSN": "oracle", "AXON_RESOURCE_DB_MAIN": "oracle"}

Lanes = tuple[tuple[int, int], ...]
"""For each `par` that is running: which run of a `par` it is, and the branch."""


def concurrent(one: Lanes, other: Lanes) -> bool:
    theirs = dict(other)
    return any(theirs.get(par, branch) != branch for par, branch in one)


@dataclass
class Trace:
    """What the reference did with a case. It is also the model and the tools that the reference calls."""

    case: Case
    lanes: Lanes = ()
    calls: list[tuple[Call, Lanes]] = field(default_factory=list)
    executed: list[tree.Statement] = field(default_factory=list)
    walks: list[Walk] = field(default_factory=list)
    failures: list[tuple[tree.Statement, str, Lanes]] = field(default_factory=list)
    touched: set[tuple[str, type, Lanes]] = field(default_factory=set)
    """Each table with the verb that used it."""
    open: bool = False
    """Whether the run met something on which correct runtimes may differ."""
    breached: bool = False
    result: str | None = None
    rows: dict[str, list[Json]] = field(default_factory=dict)

    def _answer(self, call: Call) -> tuple[str, Json]:
        script = script_for(self.case, call)
        self.calls.append((replace(call, answer=script.reply or "", failed=script.fails), self.lanes))
        if len(self.calls) > MAX_CALLS:
            raise Invalid("too many calls")
        if script.fails:
            raise Failure("scripted")
        return script.reply or "", script.call

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        return self._answer(Call("tool", tool.runtime or tool.name, arguments))[0]

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        prompt = next(message["content"] for message in reversed(messages) if message["role"] == "user")
        text, asked = self._answer(Call("model", body=prompt))
        # A runtime may run the tool that the model asks for, or pass the request on.
        self.open |= asked is not None
        first = asked is not None and tools and messages[-1]["role"] != "tool"
        yield ToolRequest("call_1", tools[0]["function"]["name"], json.dumps(asked)) if first else text

    @property
    def observation(self) -> Observation:
        reply = Reply("failed" if self.failures else "completed", value=self.result)
        return Observation("json", reply, tuple(call for call, _ in self.calls), self.rows)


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
    def evaluate(self, expression: tree.Expression, scope: Scope) -> Value:
        if isinstance(expression, tree.Binary | tree.Member):
            atoms = (part for part in tree.operands(expression) if isinstance(part, tree.Atom))
            _trace(self.context).open |= any(_ambiguous(Evaluator.evaluate(self, atom, scope)) for atom in atoms)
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
        _trace(self.context).open |= _ambiguous(text) or not text.isascii() or text == "null"
        return super().builtin(text, name)


class _Stores(Stores):
    def order(self, rows: list[Row], order_by: str | None, columns: Columns) -> list[Row]:
        if len({row["id"] for row in rows}) < len({tuple(row.items()) for row in rows}):
            raise Invalid("rows tie in their order")
        return super().order(rows, order_by, columns)

    def values(self, node: tree.Persist | tree.Mutate, scope: Scope) -> dict[str, str]:
        written = super().values(node, scope)
        if any("${" in text for text in written.values()):
            raise Invalid("a store may refuse what looks like an unresolved name")
        return written


class _Watched(Interpreter):
    def __init__(self, context: Context, parts: Parts) -> None:
        super().__init__(context, parts)
        self.trace, self._pars = _trace(context), count()
        self._walked: dict[str | None, Walk] = {}

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        outer, par, endings = self.trace.lanes, next(self._pars), []
        for place, branch in enumerate(branches):
            self.trace.lanes = (*outer, (par, place))
            endings.append(branch())
        self.trace.lanes = outer
        return endings

    def execute(self, node: tree.Statement, frame: Frame) -> str:
        self.trace.executed.append(node)
        if isinstance(node, tree.Recall):
            self.trace.open |= node.memory not in frame.scope
        elif isinstance(node, tree.StoreVerb):
            self._touch(node.store, type(node))
        return super().execute(node, frame)

    def _touch(self, table: str, verb: type) -> None:
        self.trace.touched.add((table, verb, self.trace.lanes))

    def fail(self, node: tree.Statement, failure: Failure, frame: Frame) -> str:
        self.trace.failures.append((node, str(failure), self.trace.lanes))
        return super().fail(node, failure, frame)

    def on_let(self, node: tree.Let, frame: Frame) -> str:
        value = super().on_let(node, frame)
        # The manual gives list literals a meaning only as arguments.
        self.trace.open |= isinstance(node.value, tree.ListOf)
        if not value and isinstance(node.value, tree.Binary):
            raise Invalid("what a failed expression binds is free")
        return value

    def on_navigate(self, node: tree.Navigate, frame: Frame) -> str:
        if stored := self.context.program.find(tree.StoreCorpus, node.corpus):
            self._touch(stored.documents.store if stored.documents else "", tree.Retrieve)
        titles = self.navigator.graph(node, frame.scope).titles
        if not stored and not titles:
            self.trace.open = True
        elif titles and (node.seed not in titles or len(set(titles)) < len(titles)):
            raise Invalid("where the walk starts is free")
        else:
            self._walked[node.output] = Walk(titles, (node.seed or "") if titles else "", node.budget)
        return super().on_navigate(node, frame)

    def on_use(self, node: tree.Use, frame: Frame) -> str:
        if node.tool.startswith(catalogue.HITS):
            hits = node.arguments[0].value
            if isinstance(hits, tree.Reference) and hits.name in self._walked:
                self.trace.walks.append(replace(self._walked[hits.name], probe=node.tool.lower()))
        return super().on_use(node, frame)

    def on_return(self, node: tree.Return, frame: Frame) -> str:
        self.trace.result = self.evaluator.atom(node.value, frame.scope)
        return super().on_return(node, frame)


_PARTS: Final = Parts(interpreter=_Watched, evaluator=_Evaluator, stores=_Stores)


def _table(table: Table) -> MemoryTable:
    shapes = {name: column(declaration) for name, declaration in table.columns.items()}
    return MemoryTable(
        {name: TYPES[kind] for name, (kind, _) in shapes.items()},
        ({name: as_text(cell) for name, cell in row.items()} for row in table.rows),
        not_null=[name for name, (_, rules) in shapes.items() if rules],
        unique=[(name,) for name, (_, rules) in shapes.items() if "primary key" in rules],
    )


def _cells(row: Row, columns: Columns) -> Json:
    return plain({k: v if v is None or columns[k] == "text" else json.loads(v) for k, v in row.items()})


def predict(case: Case, program: tree.Program) -> Trace:
    """Run a program with no I/O. Raises `Invalid` if correct runtimes could differ between their own modes."""
    trace, tables = Trace(case), {name: _table(table) for name, table in case.tables.items()}
    (flow,) = program.all(tree.Flow)
    context = Context(program, flow, Ports(trace, trace, MemoryDatabase(tables), _ENVIRON))
    outcome = _Watched(context, _PARTS).run({name: as_text(value) for name, value in case.args.items()})
    for (table, verb, lanes), (other, its_verb, its_lanes) in combinations(trace.touched, 2):
        commute = verb is its_verb and verb in (tree.Retrieve, tree.Persist)
        if table == other and not commute and concurrent(lanes, its_lanes):
            raise Invalid("branches race for a table")
    trace.breached = bool(outcome.breaches)
    trace.rows = {name: [_cells(row, t.columns()) for row in t.rows().values()] for name, t in tables.items()}
    return trace
