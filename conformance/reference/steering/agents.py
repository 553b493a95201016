"""Agents: a loop under one of four strategies, until it has an answer or a budget is spent.

The model answers `CALL <tool>`, `DONE <answer>` or, as a critic, `GOOD`. The runner says so under `[replies]`.
"""

import time
from dataclasses import dataclass, field

from conformance.language import tree
from conformance.reference.context import Frame
from conformance.reference.durations import seconds
from conformance.reference.ports import Failure
from conformance.reference.steering.thinking import ThinkingNodes


class Stuck(Exception):
    """Its text names the budget that is spent."""


@dataclass
class Loop:
    """One run of an agent's strategy."""

    agent: tree.Agent
    input: str
    frame: Frame
    replies: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)


class AgentNodes(ThinkingNodes):
    def on_callagent(self, node: tree.CallAgent, frame: Frame) -> str:
        agent = self.declared(tree.Agent, node.agent)
        given = "\n".join(self.value_of(argument, frame) for argument in node.arguments)
        loop = Loop(agent, given, self.entered(agent.name, {"input": given}, frame))
        try:
            answer = self.pursue(loop)
        except Stuck as stuck:
            answer = self.when_stuck(loop, stuck)
        return self.assign(agent.name, answer, frame)

    def pursue(self, loop: Loop) -> str:
        match loop.agent.strategy:
            case "plan_and_execute":
                return self.plan_and_execute(loop)
            case "reflexion":
                return self.reflexion(loop)
            case "custom":
                return self.custom(loop)
        return self.react(loop)

    def when_stuck(self, loop: Loop, stuck: Stuck) -> str:
        """There is no reviewer and no way to park a loop, so `escalate` and `hibernate` abort."""
        if loop.agent.on_stuck == "forge":
            return self.woven(loop.replies, loop.frame)
        if loop.agent.on_stuck == "retry":
            try:
                return self.pursue(Loop(loop.agent, loop.input, loop.frame))
            except Stuck as again:
                stuck = again
        raise Failure(f"it is stuck, having reached its {stuck}")

    def check_budgets(self, loop: Loop) -> None:
        """A word counts as a token. A local model costs nothing, so `max_cost` is never reached."""
        agent = loop.agent
        if len(loop.replies) >= (agent.max_iterations or 0):
            raise Stuck("max_iterations")
        if agent.max_tokens is not None and sum(len(reply.split()) for reply in loop.replies) >= agent.max_tokens:
            raise Stuck("max_tokens")
        allowed = seconds(agent.max_time)
        if allowed is not None and loop.replies and time.monotonic() - loop.started >= allowed:
            raise Stuck("max_time")

    def iterate(self, loop: Loop, *lines: str) -> str:
        self.check_budgets(loop)
        prompt = "\n".join([*self.briefing(loop), *lines])
        loop.replies.append(self.consult(loop.agent.name, prompt, loop.frame))
        return loop.replies[-1]

    def briefing(self, loop: Loop) -> list[str]:
        return [f"Goal: {loop.agent.goal or ''}", f"Input: {loop.input}"]

    def react(self, loop: Loop) -> str:
        seen = [f"Say DONE and the answer, or CALL and one of: {', '.join(loop.agent.tools)}"]
        while True:
            move, _, text = self.iterate(loop, *seen).partition(" ")
            if move == "DONE":
                return text
            if move == "CALL" and self.may_call(loop.agent, text):
                seen.append(self.observation(loop, text))

    def may_call(self, agent: tree.Agent, tool: str) -> bool:
        return tool in agent.tools

    def observation(self, loop: Loop, name: str) -> str:
        answer = self.dispatcher.call(self.dispatcher.tool(name), self.dispatcher.positional(loop.input))
        return f"{name} gave: {answer}"

    def plan_and_execute(self, loop: Loop) -> str:
        results: list[str] = []
        for task in filter(str.strip, self.iterate(loop, "Make a plan, with one task to a line.").split("\n")):
            results.append(self.iterate(loop, *results, f"Do this: {task}"))
        return "\n".join(results)

    def reflexion(self, loop: Loop) -> str:
        draft = self.iterate(loop, "Make an attempt.")
        while (critique := self.iterate(loop, "Find fault with this, or say GOOD.", draft)) != "GOOD":
            draft = self.iterate(loop, "Revise this.", draft, critique)
        return draft

    def custom(self, loop: Loop) -> str:
        self.evaluator.steps |= {step.name for step in loop.agent.steps if isinstance(step, tree.Step)}
        for step in loop.agent.steps:
            self.check_budgets(loop)
            loop.replies.append(self.block((step,), loop.frame))
        return loop.replies[-1] if loop.replies else ""
