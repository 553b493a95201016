"""Where a run departs from its scenario's `expect`, in the words that `check`, `snapshot` and pytest share."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from conformance.clauses.scenario import EXPECT
from conformance.model.run import Run
from conformance.model.verdict import Result, Verdict
from conformance.programs.places import Origin


@dataclass(frozen=True)
class Miss:
    key: str
    """The key of `expect`."""
    place: str
    message: str
    modes: tuple[str, ...]
    expected: str
    got: str

    def lines(self) -> Iterator[str]:
        yield f"{self.place}: in {', '.join(self.modes)}, {self.message}"
        yield f"  expected  {self.expected}"
        yield f"  got       {self.got}"


def misses(result: Result, origin: Origin) -> list[Miss]:
    """The modes that miss alike are told together."""
    modes: dict[Verdict, list[str]] = defaultdict(list)
    for verdict in result.failures:
        if verdict.clause == EXPECT:
            modes[replace(verdict, mode="")].append(verdict.mode)
    found = []
    for verdict, alike in modes.items():
        assert origin.settings is not None, "an expectation is written somewhere"
        place = str(origin.settings.place("expect", verdict.kind))
        found.append(Miss(verdict.kind, place, verdict.message, tuple(alike), verdict.expected, verdict.actual))
    return found


def without_misses(run: Run) -> Run:
    """What is left is about the runtime."""
    results = {}
    for name, result in run.results.items():
        kept = tuple(each for each in result.verdicts if (each.clause, each.status) != (EXPECT, "fail"))
        results[name] = replace(result, verdicts=kept)
    return replace(run, results=results)
