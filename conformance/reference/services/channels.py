"""Channels. An event goes to the daemons that listen, else to the flows that sleep on it, else to a later `listen`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Final, TypeVar

from conformance.language import tree
from conformance.reference.context import Frame, Outcome, Scope
from conformance.reference.ports import Failure
from conformance.reference.services.shields import ShieldNodes
from conformance.reference.values import scalar_text

ATTEMPTS: Final = 3
"""How often a listener that fails is run, unless its channel says `at_most_once`."""
LISTEN_SECONDS: Final = 1.0
"""How long a `listen` under `par` waits for another branch to emit."""
MOST_HOPS: Final = 8
"""How long a chain of events may be, each set off by the one before. A listener may emit on its own channel."""

Consumer = TypeVar("Consumer")


def channel_of(listen: tree.Listen) -> str:
    return scalar_text(listen.source)


def _listeners(program: tree.Program) -> list[tree.Listen]:
    found = [node for daemon in program.all(tree.Daemon) for node in daemon.listeners]
    return [node for node in found if isinstance(node, tree.Listen)]


class ChannelNodes(ShieldNodes):
    parts: Any
    """What the interpreter was built from."""
    hops = 0

    def on_emit(self, node: tree.Emit, frame: Frame) -> str:
        if self.hops >= MOST_HOPS:
            raise Failure(f"the events on channel '{node.channel}' do not come to an end")
        event = self.evaluator.lookup(node.value, frame.scope)
        if event is None:
            event = str(node.value)
        for delivery in self.deliveries(node.channel, event):
            self.set_off(delivery)
        return event

    def deliveries(self, name: str, event: str) -> list[Callable[[], None]]:
        channel = self.context.program.find(tree.Channel, name)
        assert channel is not None, "the checker has seen to that"
        self.screen(channel.shield)
        listeners = [each for each in _listeners(self.context.program) if channel_of(each) == name]
        if listeners:
            return [partial(self.deliver, channel, each, event) for each in self.audience(channel, listeners)]
        holdings = self.context.ledger.holdings
        with holdings.changed:
            sleepers = list(self.audience(channel, holdings.sleepers[name]))
            holdings.sleepers[name] = [each for each in holdings.sleepers[name] if each not in sleepers]
            if not sleepers:
                holdings.backlog[name].append(event)
                holdings.changed.notify_all()
        return [partial(sleeper, event) for sleeper in sleepers]

    def set_off(self, delivery: Callable[[], None]) -> None:
        """At once, so that nothing is left running when the flow that emits has ended."""
        delivery()

    def audience(self, channel: tree.Channel, listeners: Sequence[Consumer]) -> Sequence[Consumer]:
        return listeners if channel.qos == "broadcast" else listeners[:1]

    def attempts(self, channel: tree.Channel) -> int:
        return 1 if channel.qos == "at_most_once" else ATTEMPTS

    def deliver(self, channel: tree.Channel, listener: tree.Listen, event: str) -> None:
        flow = tree.Flow(channel.name, body=listener.body)
        for _ in range(self.attempts(channel)):
            if self.run_apart(flow, {listener.alias or "event": event}).error is None:
                return

    def run_apart(self, flow: tree.Flow, scope: Scope) -> Outcome:
        """Run a flow that has no client, with these bindings."""
        parameters = tuple(tree.Parameter(name, tree.Type("Any")) for name in scope)
        context = replace(self.context, flow=replace(flow, parameters=parameters), emit=lambda event: None)
        interpreter: ChannelNodes = self.parts.interpreter(context, self.parts)
        interpreter.hops = self.hops + 1
        interpreter.evaluator.steps |= self.evaluator.steps
        return interpreter.run(scope)

    def park(self, node: tree.Hibernate, frame: Frame) -> None:
        """Keep the rest of the flow for the next event. One that sleeps inside a block is never woken."""
        flow, holdings = self.context.flow, self.context.ledger.holdings
        for place, statement in enumerate(flow.body, 1):
            if statement is node:
                rest = replace(flow, body=flow.body[place:])
                with holdings.changed:
                    holdings.sleepers[node.event].append(partial(self.wake, node, rest, dict(frame.scope)))

    def wake(self, node: tree.Hibernate, rest: tree.Flow, scope: Scope, event: str) -> None:
        self.run_apart(rest, scope | {node.event: event})

    def on_listen(self, node: tree.Listen, frame: Frame) -> str:
        holdings, name = self.context.ledger.holdings, channel_of(node)
        with holdings.changed:
            if not holdings.changed.wait_for(lambda: holdings.backlog[name], LISTEN_SECONDS if frame.branch else 0):
                raise Failure(f"no event has come on '{name}'")
            event = holdings.backlog[name].popleft()
        self.assign(node.alias or "event", event, frame)
        return self.block(node.body, frame)

    def on_publish(self, node: tree.Publish, frame: Frame) -> str:
        return self.assign(_publication(node.channel), node.shield, frame)

    def on_discover(self, node: tree.Discover, frame: Frame) -> str:
        return self.assign(node.alias, frame.scope.get(_publication(node.channel), ""), frame)

    def on_startdaemon(self, node: tree.StartDaemon, frame: Frame) -> str:
        """It has listened since the deploy."""
        return self.assign(f"{node.daemon}_invoked", node.daemon, frame)


def _publication(channel: str) -> str:
    """A name in the scope that no program can spell."""
    return f"published {channel}"
