"""Drawing a history: what clients do to one server, one move after another.

It is a small state machine. Each move adds requests, and may depend on those before it. Every request has a `who`
of its own, which the flow shows before and after its first call, so that runs which are mixed up can be told.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Final

from conformance.fuzz.generation.builder import Builder, Position
from conformance.fuzz.generation.catalogue import NOTES, TYPES, fields, probe
from conformance.language import tree
from conformance.model.case import ClientRequest, Script
from conformance.model.modes import CORE_MODES

WHO: Final = "who"
FAILING: Final = "doomed"
"""The `who` for which the model fails."""
FIRST_VERSION: Final = "version_a"
MOST_MOVES: Final = 4


@dataclass
class _Server:
    builder: Builder
    requests: list[ClientRequest] = field(default_factory=list)
    is_redeployed: bool = False

    def failing(self) -> ClientRequest:
        """After several failures in a row, a runtime may rightly open a circuit breaker."""
        failures = sum(request.args.get(WHO) == FAILING for request in self.requests)
        return ClientRequest({WHO: FAILING}) if failures < 2 else self.stranger()

    def stranger(self) -> ClientRequest:
        mode = self.builder.pick(CORE_MODES) if self.builder.one_in(4) else ""
        return ClientRequest({WHO: self.builder.tag("client")}, mode)


def _run(server: _Server) -> None:
    server.requests.append(server.stranger())


def _run_again(server: _Server) -> None:
    server.requests.append(ClientRequest())


def _fail(server: _Server) -> None:
    server.requests.append(server.failing())


def _overlap(server: _Server) -> None:
    server.requests.append(ClientRequest())
    for _ in range(server.builder.pick((1, 1, 2))):
        other = server.builder.pick((server.stranger(), server.stranger(), ClientRequest(), server.failing()))
        server.requests.append(replace(other, together=True))


def _leave(server: _Server) -> None:
    server.requests.append(replace(server.stranger(), leaves=True, times=server.builder.pick((1, 40))))


def _leave_beside_another(server: _Server) -> None:
    server.requests += [ClientRequest(), replace(server.stranger(), together=True, leaves=True)]


def _redeploy(server: _Server) -> None:
    """To the other version, which is as long as the first."""
    version = FIRST_VERSION if server.is_redeployed else "version_b"
    server.is_redeployed = not server.is_redeployed
    server.requests.append(ClientRequest(redeploy=(FIRST_VERSION, version)))


_MOVES: Final[tuple[Callable[[_Server], None], ...]] = (
    *(_run, _run_again, _fail, _redeploy),
    *(_overlap, _overlap, _overlap, _leave, _leave, _leave_beside_another),
)


def some_requests(builder: Builder) -> list[ClientRequest]:
    server = _Server(builder)
    for _ in range(1 + builder.below(MOST_MOVES)):
        builder.pick(_MOVES)(server)
    # What went before shows in a plain request at the end.
    return [*server.requests, ClientRequest()]


def history(builder: Builder, position: Position) -> tree.Block:
    builder.requests = some_requests(builder)
    return _telling_nodes(builder, position)


def _telling_nodes(builder: Builder, position: Position) -> tree.Block:
    builder.parameters.append(tree.Parameter(WHO, TYPES["text"]))
    builder.args[WHO] = "owner"
    builder.model.append(builder.pick((Script(FAILING, fail=500), Script(FAILING, fault="cut", at=1))))
    step = tree.Step(builder.fresh("S"), f"{builder.tag('ask')} ${{{WHO}}}")
    position.bind(step.name, "text", step=True).read = True
    block = [step, probe(tree.Text(f"{FIRST_VERSION} ${{{WHO}}} ${{{step.name}}}"))]
    if builder.one_in(3):
        block.insert(0, probe(tree.Reference(WHO)))
    if builder.has_tables and builder.one_in(3):
        block.append(tree.Persist(NOTES, fields(id=f"${{{WHO}}}", body="kept", n=1)))
        if builder.one_in(2):
            rows, row = builder.fresh("rows"), builder.fresh("row")
            block.append(tree.Retrieve(NOTES, None, rows, "id"))
            block.append(tree.For(row, tree.Reference(rows), (probe(tree.Text(f"${{{row}.id}}")),)))
    return tuple(block)
