"""Other ways to put a step to the model."""

import json
from collections.abc import Sequence

from conformance.language import tree
from conformance.reference.cognition import Cognition
from conformance.reference.context import Frame
from conformance.reference.ports import Json, ToolRequest
from conformance.reference.variations.declaration import variation


@variation("wrapped-prompts")
class WrappedPrompts(Cognition):
    """The system prompt has a frame that names the transport, and each `ask` a heading."""

    def system_prompt(self, step: tree.Step, frame: Frame) -> str:
        return f"<instructions transport={self.context.mode}>\n{super().system_prompt(step, frame)}\n</instructions>"

    def prompt(self, step: tree.Step, frame: Frame) -> str:
        return f"## Task\n{super().prompt(step, frame)}\n"


@variation("ask-in-system-prompt")
class AskInSystemPrompt(Cognition):
    """The `ask` is in the system prompt, above a line that names the transport; the user turn says to go on."""

    def messages(self, step: tree.Step, prompt: str, frame: Frame) -> list[Json]:
        system = f"{self.system_prompt(step, frame)}\nYour task: {prompt}\nTransport: {self.context.mode}"
        return [{"role": "system", "content": system}, *frame.history, {"role": "user", "content": "Proceed."}]


@variation("ask-in-json")
class AskInJson(Cognition):
    """The user turn is a JSON object in ASCII, with the `ask` in one field and the earlier turns in another."""

    def messages(self, step: tree.Step, prompt: str, frame: Frame) -> list[Json]:
        system = {"role": "system", "content": self.system_prompt(step, frame)}
        task = {"earlier": frame.history, "step": step.name, "instruction": prompt, "format": "text"}
        return [system, {"role": "user", "content": json.dumps(task)}]


@variation("given-after-ask")
class GivenAfterAsk(Cognition):
    """A second user turn follows the `ask`, with the step's `given` value."""

    def messages(self, step: tree.Step, prompt: str, frame: Frame) -> list[Json]:
        given = "(none)" if step.given is None else self.evaluator.atom(step.given, frame.scope)
        return [*super().messages(step, prompt, frame), {"role": "user", "content": f"Input: {given}"}]


@variation("history-in-one-turn")
class HistoryInOneTurn(Cognition):
    """The earlier turns are a transcript at the top of the one user turn."""

    def messages(self, step: tree.Step, prompt: str, frame: Frame) -> list[Json]:
        system, *turns = super().messages(step, prompt, frame)
        transcript = "\n".join(f"{turn['role']}: {turn['content']}" for turn in turns)
        return [system, {"role": "user", "content": transcript}]


@variation("bound-anchors-only")
class BoundAnchorsOnly(Cognition):
    """An anchor is shown and checked only where `run ... constrained_by` binds it, as anchor.md says."""

    def anchors(self) -> Sequence[tree.Anchor]:
        runs = self.bindings()
        return [anchor for anchor in super().anchors() if any(anchor.name in run.anchors for run in runs)]

    def checked_anchors(self) -> list[str]:
        bound = {anchor.name for anchor in self.anchors()}
        return [name for name in super().checked_anchors() if name in bound]


@variation("persona-without-domain")
class PersonaWithoutDomain(Cognition):
    """Of a persona, the system prompt holds only the tone, language and description that persona.md lists."""

    def system_prompt(self, step: tree.Step, frame: Frame) -> str:
        lines = super().system_prompt(step, frame).split("\n")
        return "\n".join(line for line in lines if not line.startswith(("Persona ", "  domain:")))


@variation("all-tools-offered")
class AllToolsOffered(Cognition):
    """Every step offers the model every declared tool, as tool.md describes."""

    def offered(self, step: tree.Step) -> list[Json]:
        offers = []
        for tool in self.context.program.all(tree.Tool):
            offers += super().offered(tree.Step(step.name, apply=tool.name))
        return offers

    def invoke(self, step: tree.Step, request: ToolRequest) -> str:
        return super().invoke(tree.Step(step.name, apply=request.name), request)
