"""Putting a step to the model. The other cognitive constructs word steps of their own, so every call is made here."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from conformance.language import tree
from conformance.reference.context import Context, Event, Frame
from conformance.reference.dispatcher import Dispatcher
from conformance.reference.evaluator import Evaluator
from conformance.reference.ports import Failure, Json, Model, ToolRequest, TunableModel
from conformance.reference.values import scalar_text, structure

RETRIES = 2
CONTEXT_WINDOW = 131_072
_CITATION = re.compile(r"\[[0-9]+\]|\([^()]+[, ][0-9]{4}\)|doi:|https?://", re.IGNORECASE)

Sink = Callable[[str | ToolRequest], None]


class Cognition:
    def __init__(self, context: Context, evaluator: Evaluator, dispatcher: Dispatcher) -> None:
        self.context = context
        self.evaluator = evaluator
        self.dispatcher = dispatcher

    def answer(self, step: tree.Step, frame: Frame) -> str:
        if (step.requires_context or 0) > CONTEXT_WINDOW:
            raise Failure(f"no model has a context of {step.requires_context} tokens")
        prompt = self.prompt(step, frame)
        if self.checked_anchors():
            text = self.checked(step, prompt, frame)
        else:
            text = self.ask(step, prompt, frame, lambda piece: self.emit(step, piece, frame))
        self.record_turn(prompt, text, frame)
        return text

    def checked(self, step: tree.Step, prompt: str, frame: Frame) -> str:
        """Tokens are held back, since a client must not see a draft that is then thrown away."""
        asked = prompt
        for _ in range(1 + RETRIES):
            pieces: list[str | ToolRequest] = []
            text = self.ask(step, asked, frame, pieces.append)
            if not (broken := self.breached(text)):
                break
            asked = self.retry_prompt(prompt, broken)
        else:
            self.tolerate(step, frame)
        for piece in pieces:
            self.emit(step, piece, frame)
        return text

    def ask(self, step: tree.Step, prompt: str, frame: Frame, sink: Sink) -> str:
        messages, offered = self.messages(step, prompt, frame), self.offered(step)
        text, requests = self.turn(messages, offered, sink)
        if not requests:
            return text
        calls = [_tool_call(request) for request in requests]
        messages = [*messages, {"role": "assistant", "content": text, "tool_calls": calls}]
        for request in requests:
            sink(request)
            messages.append({"role": "tool", "tool_call_id": request.id, "content": self.invoke(step, request)})
        # The model gets one more turn, and what it asks for in that one is ignored.
        more, _ = self.turn(messages, offered, sink)
        return text + more

    def turn(self, messages: list[Json], offered: list[Json], sink: Sink) -> tuple[str, list[ToolRequest]]:
        tokens, requests = [], []
        for piece in self.model().reply(messages, offered):
            if isinstance(piece, ToolRequest):
                requests.append(piece)
            elif piece:
                tokens.append(piece)
                sink(piece)
        return "".join(tokens), requests

    def model(self) -> Model:
        model, bound = self.context.ports.model, self.bound_context()
        if bound and isinstance(model, TunableModel):
            return model.tuned(self.sampling(bound))
        return model

    def sampling(self, bound: tree.Context) -> Json:
        sampling: Json = {}
        if bound.temperature is not None:
            sampling["temperature"] = float(bound.temperature.text)
        if bound.max_tokens is not None:
            sampling["max_tokens"] = bound.max_tokens
        return sampling

    def invoke(self, step: tree.Step, request: ToolRequest) -> str:
        if request.name != step.apply:
            raise Failure(f"the model asked for tool '{request.name}', which is not on offer")
        arguments = structure(request.arguments or "{}")
        if not isinstance(arguments, dict):
            raise Failure(f"the model's arguments for '{request.name}' are not an object: {request.arguments}")
        return self.dispatcher.call(self.dispatcher.tool(request.name), arguments)

    def offered(self, step: tree.Step) -> list[Json]:
        if step.apply is None:
            return []
        schema = self.dispatcher.schema(self.dispatcher.tool(step.apply))
        function = {"name": step.apply, "description": f"The tool {step.apply}.", "parameters": schema}
        return [{"type": "function", "function": function}]

    def emit(self, step: tree.Step, piece: str | ToolRequest, frame: Frame) -> None:
        self.context.emit(Event(step.name, piece, frame.branch))

    def prompt(self, step: tree.Step, frame: Frame) -> str:
        return self.evaluator.interpolate(step.ask or "", frame.scope)

    def messages(self, step: tree.Step, prompt: str, frame: Frame) -> list[Json]:
        system = {"role": "system", "content": self.system_prompt(step, frame)}
        return [system, *frame.history, {"role": "user", "content": prompt}]

    def record_turn(self, prompt: str, text: str, frame: Frame) -> None:
        frame.history += [{"role": "user", "content": prompt}, {"role": "assistant", "content": text}]

    def system_prompt(self, step: tree.Step, frame: Frame) -> str:
        lines = [f"You are carrying out the AXON flow {self.context.flow.name}."]
        persona = self.own_persona(step.persona) if step.persona else self.persona()
        if persona:
            lines += [f"Persona {persona.name}", *map(_describe, persona.settings)]
        for anchor in self.anchors():
            lines += [f"Anchor {anchor.name}", *map(_describe, anchor.settings)]
        if bound := self.bound_context():
            lines += self.context_lines(bound)
        if zone := self.zone(step):
            lines.append(f"Now: {self.local_time(zone).isoformat(timespec='seconds')} in {zone}")
        if step.given is not None:
            lines.append(self.given_line(step.given, frame))
        return "\n".join(lines)

    def given_line(self, given: tree.Atom, frame: Frame) -> str:
        return f"Given: {self.evaluator.atom(given, frame.scope)}"

    def bindings(self) -> list[tree.Run | tree.RunFlow]:
        """The `run` statements that bind this flow, the one that called it first."""
        declared = [run for run in self.context.program.all(tree.Run) if run.flow == self.context.flow.name]
        return [self.context.called_by, *declared] if self.context.called_by else [*declared]

    def bound_context(self) -> tree.Context | None:
        names = (run.context for run in self.bindings() if run.context)
        return self.context.program.find(tree.Context, next(names, None))

    def context_lines(self, bound: tree.Context) -> list[str]:
        return [f"Context {bound.name}", *map(_describe, bound.settings)]

    def zone(self, step: tree.Step) -> str | None:
        bound = self.bound_context()
        return step.now or (bound.now if bound else None)

    def local_time(self, zone: str) -> datetime:
        try:
            return self.context.started.astimezone(ZoneInfo(zone))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Failure(f"the time zone '{zone}' is unknown") from None

    def own_persona(self, name: str) -> tree.Persona | None:
        return self.context.program.find(tree.Persona, name) or self.persona()

    def persona(self) -> tree.Persona | None:
        program = self.context.program
        for run in self.bindings():
            if run.persona:
                return program.find(tree.Persona, run.persona)
        return next(iter(program.all(tree.Persona)), None)

    def anchors(self) -> Sequence[tree.Anchor]:
        return self.anchors_in_force()

    def anchors_in_force(self) -> Sequence[tree.Anchor]:
        return self.subflow_anchors() if self.context.called_by else self.context.program.all(tree.Anchor)

    def subflow_anchors(self) -> Sequence[tree.Anchor]:
        """Only those that a `run` of its own binds."""
        bound = {name for run in self.bindings() for name in run.anchors}
        return [anchor for anchor in self.context.program.all(tree.Anchor) if anchor.name in bound]

    def checked_anchors(self) -> list[str]:
        return [anchor.name for anchor in self.anchors_in_force() if anchor.name == "RequiresCitation"]

    def breached(self, text: str) -> list[str]:
        return [] if _CITATION.search(text) else self.checked_anchors()

    def retry_prompt(self, prompt: str, broken: list[str]) -> str:
        return f"{prompt}\n\nThe last answer broke the anchor {', '.join(broken)}. Answer again and keep it."

    def tolerate(self, step: tree.Step, frame: Frame) -> None:
        frame.breaches.append(step.name)


def _tool_call(request: ToolRequest) -> Json:
    function = {"name": request.name, "arguments": request.arguments}
    return {"id": request.id, "type": "function", "function": function}


def _describe(setting: tree.Setting) -> str:
    values = setting.value if isinstance(setting.value, tuple) else (setting.value,)
    return f"  {setting.name}: {', '.join(map(scalar_text, values))}"
