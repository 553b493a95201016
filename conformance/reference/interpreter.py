"""The one executor. Every mode runs through it, and it never asks which mode that is."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from conformance.language import tree
from conformance.reference.cognition import Cognition
from conformance.reference.context import Context, Entry, Frame, Outcome
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.evaluator import Evaluator
from conformance.reference.jumps import Abort, Broke, Continued, Exit, Returned
from conformance.reference.navigator import Navigator
from conformance.reference.ports import Failure
from conformance.reference.services import ServiceNodes
from conformance.reference.steering import SteeringNodes
from conformance.reference.stores import Stores


@dataclass(frozen=True)
class InterpreterParts:
    evaluator: type[Evaluator] = Evaluator
    dispatcher: type[Dispatcher] = Dispatcher
    cognition: type[Cognition] = Cognition
    navigator: type[Navigator] = Navigator
    stores: type[Stores] = Stores


Ending = str | Exit | Abort
Branch = Callable[[], Ending]


class Interpreter(ServiceNodes, SteeringNodes):
    """Runs one checked flow once. A statement of class `Kind` is handled by `on_kind`."""

    def __init__(self, context: Context, parts: InterpreterParts) -> None:
        self.context = context
        self.parts = parts
        self.mode = context.mode
        """For the subclasses that treat one mode differently."""
        self.evaluator = parts.evaluator(context)
        self.dispatcher = parts.dispatcher(context, self.evaluator)
        self.cognition = parts.cognition(context, self.evaluator, self.dispatcher)
        self.stores = parts.stores(context, self.evaluator)
        self.navigator = parts.navigator(context, self.evaluator, self.stores)

    def run(self, arguments: Mapping[str, str]) -> Outcome:
        frame = Frame(self.bind(arguments))
        error = None
        try:
            self.block(self.context.flow.body, frame)
            result = frame.result
        except Exit as leaving:
            result = leaving.value
        except Abort as abort:
            result, error = "", str(abort)
        return Outcome(result, error, tuple(frame.entries), tuple(frame.breaches))

    def within(self, context: Context) -> "Interpreter":
        return type(self)(context, self.parts)

    def bind(self, arguments: Mapping[str, str]) -> dict[str, str]:
        return {p.name: arguments[p.name] for p in self.context.flow.parameters if p.name in arguments}

    def block(self, block: tree.Block, frame: Frame) -> str:
        output = ""
        for node in block:
            output = self.execute(node, frame) or output
        return output

    def execute(self, node: tree.Statement, frame: Frame) -> str:
        try:
            output: str = getattr(self, f"on_{type(node).__name__.lower()}")(node, frame)
        except Failure as failure:
            output = self.fail(node, failure, frame)
        if isinstance(node, tree.Emit):
            self.dispatcher.invalidate(node.channel)
        self.record(node, output, frame)
        return output

    def fail(self, node: tree.Statement, failure: Failure, frame: Frame) -> str:
        self.record(node, "", frame)
        raise Abort(self.diagnostic(node, failure))

    def diagnostic(self, node: tree.Statement, failure: Failure) -> str:
        return f"flow '{self.context.flow.name}' failed at {self.label(node)}: {failure}"

    def label(self, node: tree.Statement) -> str:
        match node:
            case tree.Step():
                return f"step '{node.name}'"
            case tree.Use():
                return f"use '{node.tool}'"
            case tree.Navigate():
                return f"navigate '{node.corpus}'"
            case tree.Persist():
                return f"persist into '{node.store}'"
            case tree.Retrieve():
                return f"retrieve from '{node.store}'"
            case tree.Mutate() | tree.Purge():
                return f"{type(node).__name__.lower()} '{node.store}'"
        return self.steering_label(node) or type(node).__name__.lower()

    def record(self, node: tree.Statement, output: str, frame: Frame) -> None:
        if (name := self.entry_name(node)) is not None:
            frame.entries.append(Entry(name, output))
            frame.result = output

    def entry_name(self, node: tree.Statement) -> str | None:
        match node:
            case tree.Step() | tree.Recall():
                return node.name
            case tree.Use():
                return node.tool
            case tree.Navigate():
                return node.output or "Navigate"
            case tree.Persist() | tree.Mutate() | tree.Purge():
                return node.store
            case tree.Retrieve():
                return node.alias or "Retrieve"
            case tree.Remember():
                return node.memory or "Remember"
            case tree.Return():
                return "return"
            case tree.Hibernate():
                return node.event
        return None

    def assign(self, name: str | None, value: str, frame: Frame) -> str:
        if name is not None:
            frame.scope[name] = value
        return value

    def on_use(self, node: tree.Use, frame: Frame) -> str:
        tool = self.dispatcher.tool(node.tool)
        answer = self.dispatcher.call(tool, self.dispatcher.arguments(node, tool, frame.scope))
        return self.assign(f"{node.tool}_result", answer, frame)

    def on_usetool(self, node: tree.UseTool, frame: Frame) -> str:
        return self.on_use(node, frame)

    def on_navigate(self, node: tree.Navigate, frame: Frame) -> str:
        return self.assign(node.output, "\n".join(self.navigator.hits(node, frame.scope)), frame)

    def on_persist(self, node: tree.Persist, frame: Frame) -> str:
        return self.stores.persist(node, frame.scope)

    def on_retrieve(self, node: tree.Retrieve, frame: Frame) -> str:
        return self.assign(node.alias, self.stores.retrieve(node, frame.scope), frame)

    def on_mutate(self, node: tree.Mutate, frame: Frame) -> str:
        return self.stores.mutate(node, frame.scope)

    def on_purge(self, node: tree.Purge, frame: Frame) -> str:
        return self.stores.purge(node, frame.scope)

    def on_remember(self, node: tree.Remember, frame: Frame) -> str:
        if isinstance(node.value, tree.Reference):
            value = frame.scope.get(node.value.name, node.value.name)
        else:
            value = self.evaluator.value(node.value, frame.scope)
        return self.assign(node.memory or "", value, frame)

    def on_recall(self, node: tree.Recall, frame: Frame) -> str:
        return self.assign(node.name, frame.scope.get(node.memory or "", ""), frame)

    def on_let(self, node: tree.Let, frame: Frame) -> str:
        return self.assign(node.name, self.evaluator.value(node.value, frame.scope), frame)

    def on_if(self, node: tree.If, frame: Frame) -> str:
        holds = self.evaluator.holds(node.condition, frame.scope)
        return self.block(node.then if holds else node.otherwise, frame)

    def on_for(self, node: tree.For, frame: Frame) -> str:
        outputs = []
        for item in self.evaluator.items(self.evaluator.resolve(node.source, frame.scope)):
            self.assign(node.variable, item, frame)
            try:
                outputs.append(self.block(node.body, frame))
            except Continued:
                continue
            except Broke:
                break
        return "\n".join(filter(None, outputs))

    def on_break(self, node: tree.Break, frame: Frame) -> str:
        raise Broke

    def on_continue(self, node: tree.Continue, frame: Frame) -> str:
        raise Continued

    def on_return(self, node: tree.Return, frame: Frame) -> str:
        value = self.evaluator.atom(node.value, frame.scope)
        self.record(node, value, frame)
        raise Returned(value)

    def on_hibernate(self, node: tree.Hibernate, frame: Frame) -> str:
        self.record(node, "", frame)
        self.park(node, frame)
        raise Exit("")

    def on_par(self, node: tree.Par, frame: Frame) -> str:
        frames = [self.fork(frame, place) for place in range(len(node.branches))]
        branches = zip(node.branches, frames, strict=True)
        endings = self.schedule([partial(self.branch, statement, own) for statement, own in branches])
        # A `par` is listed before its branches, though its value is known only after them.
        own_entry = len(frame.entries)
        frame.entries.append(Entry("Par", ""))
        self.join(frame, frames)
        frame.result = output = self.settle(endings)
        frame.entries[own_entry] = Entry("Par", output)
        return output

    def fork(self, frame: Frame, place: int) -> Frame:
        key = self.branch_key(frame, place)
        return Frame(dict(frame.scope), list(frame.history), key, regions=frame.regions, running=frame.running)

    def branch_key(self, frame: Frame, place: int) -> str:
        return f"{frame.branch}.par[{frame.pars}].branch[{place}]".removeprefix(".")

    def branch(self, node: tree.Statement, frame: Frame) -> Ending:
        try:
            return self.execute(node, frame)
        except (Broke, Continued):
            return ""
        except (Exit, Abort) as ending:
            return ending

    def schedule(self, branches: Sequence[Branch]) -> list[Ending]:
        """Run every branch to its end, all at once; the endings come back in source order."""
        with ThreadPoolExecutor(len(branches) or 1) as pool:
            return list(pool.map(lambda branch: branch(), branches))

    def join(self, frame: Frame, branches: Sequence[Frame]) -> None:
        """Source order, so that the audit does not depend on timing. Bindings do not come back."""
        shared = len(frame.history)
        for branch in branches:
            frame.entries += branch.entries
            frame.breaches += branch.breaches
            frame.history += branch.history[shared:]
        frame.pars += 1

    def settle(self, endings: Sequence[Ending]) -> str:
        """The first abort wins, then the first exit."""
        for kind in (Abort, Exit):
            for ending in endings:
                if isinstance(ending, kind):
                    raise ending
        return "\n".join(ending for ending in endings if isinstance(ending, str) and ending)
