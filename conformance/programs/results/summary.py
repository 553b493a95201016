"""What a `check` amounts to. Nothing that went unchecked lets it pass."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property

from conformance.model.run import Run, Stage
from conformance.model.values import Json
from conformance.model.verdict import Result
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.results.coverage import abort, noise, unchecked, unexercised
from conformance.programs.selection import RefusedFile, Selection
from conformance.report.summary import Summary
from conformance.report.terminal import Line
from conformance.report.text import count


def comparison(run: Run) -> list[Stage]:
    """A stage that leaves the run incomplete, in its log, if any case ran with nothing to judge."""
    blind = sum(bool(unchecked(result)) for result in run.results.values())
    detail = f"Run, but with nothing to judge: {count(blind, 'case')}."
    return [Stage("comparison", "blocked", ("nothing_compared",), detail)] if blind else []


@dataclass(frozen=True)
class CheckSummary(Summary):
    selection: Selection = field(default_factory=Selection)

    @cached_property
    def refused(self) -> list[RefusedFile]:
        """With those that the runtime turned down only when they were deployed."""
        refused = list(self.selection.refused)
        for program in self.selection.programs:
            for flow, result in self._results_of(program).items():
                said = result.trial.deployed
                if said and said.outcome == "refused":
                    message = f"{program.path}: The runtime does not deploy {flow}: {said.errors}"
                    refused.append(RefusedFile(program.path, "not_compiled", message))
        return refused

    def _results_of(self, program: PlainProgram) -> dict[str, Result]:
        """By the name of the flow."""
        results = self.run.results
        return {flow: results[case.id] for flow, case in program.cases.items() if case.id in results}

    @cached_property
    def unknown(self) -> dict[str, list[str]]:
        """For each case that ran, the nodes that kept some clauses from judging it."""
        found = {}
        for name, result in sorted(self.run.results.items()):
            if result.trial.observations and result.trial.case.facts.unknown:
                found[name] = list(result.trial.case.facts.unknown)
        return found

    @cached_property
    def unchecked(self) -> dict[str, str]:
        return {name: reason for name, result in sorted(self.run.results.items()) if (reason := unchecked(result))}

    @property
    def exit_code(self) -> int:
        broken = any(stage.failed and stage.name != "programs" for stage in self.stages)
        return 2 if self.refused and not broken and not self.unjudged("error") else super().exit_code

    @cached_property
    def programs(self) -> dict[str, dict[str, Json]]:
        """For each plain program, what ran and what that leaves open."""
        found = {}
        for program in self.selection.programs:
            ran = self._results_of(program)
            found[program.path] = {
                "arguments": {flow: case.args for flow, case in program.cases.items()},
                "unexercised": unexercised(program, self.run.results),
                "noise": {flow: aspects for flow, result in ran.items() if (aspects := list(noise(result)))},
                "aborted": {flow: words for flow, result in ran.items() if (words := abort(result))},
            }
        return found

    def data(self) -> dict[str, Json]:
        return super().data() | {
            "programs": self.programs,
            "changes": self.selection.notes,
            "refused": list(map(asdict, self.refused)),
            "unchecked": self.unchecked,
            "unknown": self.unknown,
        }

    def lines(self) -> Iterator[Line]:
        """What was left open, for a terminal."""
        for path in dict.fromkeys(self.selection.paths.values()) if self.run.results else ():
            if said := list(self._remarks(path)):
                yield Line(path, "bold")
                yield from said
        for name, reason in self.unchecked.items():
            yield Line(f"UNCHECKED  {name}: {reason}", "yellow")

    def _remarks(self, path: str) -> Iterator[Line]:
        if program := self.programs.get(path):
            for kind, names in program["unexercised"].items():
                yield Line(f"  never exercised  {kind}: {', '.join(names)}", "yellow")
            for flow, words in program["aborted"].items():
                yield Line(f"  aborts always    {flow}: {words}", "yellow")
            for flow, aspects in program["noise"].items():
                yield Line(f"  not compared     {flow}: {', '.join(aspects)} (two runs of one mode differ)", "yellow")
        for name, nodes in self.unknown.items():
            if self.selection.paths.get(name) == path:
                flow = self.run.results[name].trial.case.flow
                what = "its streamed text, and all else that takes knowing every node"
                yield Line(f"  not judged       {flow}: {what} (we do not know {', '.join(nodes)})", "yellow")
        if notes := self.selection.notes.get(path):
            yield Line(f"  changed          {'; '.join(notes)}", "dim")
