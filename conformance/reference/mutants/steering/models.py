"""Faults in agents, in the other cognitive statements and in what frames a step's request."""

from dataclasses import replace
from datetime import datetime

from conformance.language import tree
from conformance.reference.cognition import Cognition
from conformance.reference.context import Frame, Scope
from conformance.reference.interpreter import Interpreter
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Failure, Json
from conformance.reference.steering.agents import Loop, Stuck
from conformance.reference.steering.thinking import name_of


@mutant("agent-goal-untold", "manual.agent_goal", fragment=False)
class AgentGoalUntold(Interpreter):
    """The model is told an agent's input, and not its goal."""

    def briefing(self, loop: Loop) -> list[str]:
        return super().briefing(loop)[1:]


@mutant("agent-calls-any-tool", "manual.agent_tools", fragment=False)
class AgentCallsAnyTool(Interpreter):
    """An agent calls whichever declared tool the model asks for."""

    def may_call(self, agent: tree.Agent, tool: str) -> bool:
        return True


@mutant("agent-counts-iterations-only", "manual.agent_budget", fragment=False)
class AgentCountsIterationsOnly(Interpreter):
    """`max_tokens` and `max_time` do not stop an agent."""

    def check_budgets(self, loop: Loop) -> None:
        super().check_budgets(replace(loop, agent=replace(loop.agent, max_tokens=None, max_time=None)))


@mutant("stuck-agent-answers", "manual.agent_retry", "manual.agent_budget", fragment=False)
class StuckAgentAnswers(Interpreter):
    """A stuck agent gives the model's last reply as its answer, whatever `on_stuck` says."""

    def when_stuck(self, loop: Loop, stuck: Stuck) -> str:
        return "".join(loop.replies[-1:])


@mutant("recursion-unchecked", "manual.agent_ends", "wire.survives", "wire.terminator", fragment=False)
class RecursionUnchecked(Interpreter):
    """An agent may call itself until the stack is full."""

    def entered(self, name: str, scope: Scope, frame: Frame) -> Frame:
        return super().entered(name, scope, replace(frame, running=()))


@mutant("probe-overwrites", "manual.probe_harmless", fragment=False)
class ProbeOverwrites(Interpreter):
    """A `probe` binds its observation under its target's name."""

    def on_probe(self, node: tree.Probe, frame: Frame) -> str:
        return self.assign(name_of(node.target), "observed", frame)


@mutant("range-unchecked", "manual.validate_halts", fragment=False)
class RangeUnchecked(Interpreter):
    """`validate` lets any value pass."""

    def check_range(self, value: str, declared: tree.Record) -> None:
        return


@mutant("refine-blind", "manual.refine_input", fragment=False)
class RefineBlind(Interpreter):
    """`refine` asks the model without showing it the draft."""

    def refined(self, draft: str, frame: Frame) -> str:
        return super().refined("the draft", frame)


@mutant("weave-first-source-only", "manual.weave_binds", fragment=False)
class WeaveFirstSourceOnly(Interpreter):
    """`weave` shows the model only its first source."""

    def woven(self, sources: list[str], frame: Frame) -> str:
        return super().woven(sources[:1], frame)


@mutant("forge-fails-open", "manual.forge_novel", fragment=False)
class ForgeFailsOpen(Interpreter):
    """`forge` gives its best branch however derivative that is."""

    def check_novelty(self, node: tree.Forge, baseline: str, best: str) -> None:
        return


@mutant("mandate-never-halts", "manual.mandate_halts", fragment=False)
class MandateNeverHalts(Interpreter):
    """A text that still breaks its mandate is passed on."""

    def violated(self, mandate: tree.Mandate) -> None:
        return


@mutant("given-untold", "manual.given", fragment=False)
class GivenUntold(Cognition):
    """A step's `given` value never reaches the model."""

    def given_line(self, given: tree.Atom, frame: Frame) -> str:
        return "Given: the input"


@mutant("step-persona-ignored", "manual.step_persona", "mode.persona", fragment=False)
class StepPersonaIgnored(Cognition):
    """A step that names a persona runs under the flow's."""

    def own_persona(self, name: str) -> tree.Persona | None:
        return self.persona()


@mutant("context-untold", "manual.context_language", fragment=False)
class ContextUntold(Cognition):
    """The system prompt names the context, and has none of its fields."""

    def context_lines(self, bound: tree.Context) -> list[str]:
        return super().context_lines(bound)[:1]


@mutant("sampling-unforwarded", "manual.context_sampling", fragment=False)
class SamplingUnforwarded(Cognition):
    """A context's temperature and limit stay out of the request."""

    def sampling(self, bound: tree.Context) -> Json:
        return {}


@mutant("zone-relabels-the-clock", "manual.now", fragment=False)
class ZoneRelabelsTheClock(Cognition):
    """Every zone is told the clock reading of UTC, with its own offset."""

    def local_time(self, zone: str) -> datetime:
        return self.context.started.replace(tzinfo=super().local_time(zone).tzinfo)


@mutant("unknown-zone-is-utc", "manual.zone_unknown", fragment=False)
class UnknownZoneIsUtc(Cognition):
    """A zone that the database lacks is taken for UTC."""

    def local_time(self, zone: str) -> datetime:
        try:
            return super().local_time(zone)
        except Failure:
            return self.context.started
