"""The base of the handlers in `services` and `steering`: what they need of the interpreter, and what they share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from conformance.language import tree
from conformance.reference.cognition import Cognition
from conformance.reference.context import Context, Frame, Outcome, Scope
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.evaluator import Evaluator
from conformance.reference.ports import Failure

D = TypeVar("D", bound=tree.Declaration)


class Executor(ABC):
    context: Context
    evaluator: Evaluator
    dispatcher: Dispatcher
    cognition: Cognition

    @abstractmethod
    def run(self, arguments: Mapping[str, str]) -> Outcome: ...

    @abstractmethod
    def block(self, block: tree.Block, frame: Frame) -> str: ...

    @abstractmethod
    def assign(self, name: str | None, value: str, frame: Frame) -> str: ...

    @abstractmethod
    def within(self, context: Context) -> "Executor":
        """An interpreter of the same kind for another flow."""

    def declared(self, kind: type[D], name: str | None) -> D:
        found = self.context.program.find(kind, name)
        if found is None:
            raise Failure(f"{kind.CONSTRUCT.keyword} '{name}' is not declared")
        return found

    def value_of(self, atom: tree.Atom | None, frame: Frame) -> str:
        return "" if atom is None else self.evaluator.atom(atom, frame.scope)

    def entered(self, name: str, scope: Scope, frame: Frame) -> Frame:
        """The frame of a sub-flow or an agent: its own names and conversation, and the caller's audit and handlers."""
        if name in frame.running:
            raise Failure(f"'{name}' calls itself")
        return replace(frame, scope=scope, history=[], running=(*frame.running, name))

    def consult(self, name: str, prompt: str, frame: Frame) -> str:
        """Ask the model in our own words, apart from the flow's conversation. Its tokens go out under this name."""
        # The prompt is a value, so that a `${name}` in it is not filled in a second time.
        aside = replace(frame, scope={"prompt": prompt}, history=[])
        return self.cognition.answer(tree.Step(name, ask="${prompt}"), aside)
