"""What a campaign exercised. Only what ran on the runtime counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

from conformance.corpus.features import kind
from conformance.fuzz.campaign.reach import Reach
from conformance.fuzz.generation.assembly import Generated
from conformance.language import tree
from conformance.model.case import Case
from conformance.model.verdict import Result
from conformance.prediction.trace import SCRIPTED, NodeFailure, Trace

_DRAWN_WHOLE: Final = ("well-typed", "compiled")
_SPLICED: Final = ("spliced", "spliced and compiled")


class Coverage:
    """Counts of programs, by group and name."""

    def __init__(self) -> None:
        self._groups: dict[str, Counter[str]] = defaultdict(Counter)

    def __getitem__(self, what: str) -> int:
        return self._groups["programs"][what]

    def note(self, what: str) -> None:
        self._groups["programs"][what] += 1

    def _count(self, group: str, names: Iterable[str]) -> None:
        """A program counts once for each name, however often it has it."""
        self._groups[group].update(set(filter(None, names)))

    def add(self, generated: Generated, result: Result, reach: Reach) -> None:
        example, trace, trial = generated.example, generated.trace, result.trial
        self.note("run")
        self._count("campaigns", [example.campaign])
        self._count("relations", [example.relation])
        self._count("mutations", [example.mutation])
        self._count("clauses", (verdict.clause for verdict in result.verdicts if verdict.status in ("pass", "fail")))
        if trial.deployed and not example.mutation:
            # A splice may lack a field that its node needs, so a compiler may rightly refuse it.
            tried, accepted = _SPLICED if example.campaign == "splices" else _DRAWN_WHOLE
            self.note(tried)
            if trial.deployed.outcome == "accepted":
                self.note(accepted)
        if trial.observations:
            self._count("seeds", [example.seed])
        self._count("constructs", reach.kinds)
        self._count(
            "nestings", (f"{pair.first}>{pair.second}" for pair in reach.pairs if pair.link == "holds" and pair.first)
        )
        self._count("conditions", (pair.second for pair in reach.pairs if pair.link == "meets"))
        if trace and trial.observations:
            if trial.case.golden:
                self.note("predicted")
            self._count("constructs", map(kind, trace.executed))
            self._count("nestings", _nestings(trace))
            self._count("faults", (_fault(failure, generated.case) for failure in trace.failures))

    def merge(self, data: dict[str, dict[str, int]]) -> None:
        for group, counts in data.items():
            self._groups[group].update(counts)

    def data(self) -> dict[str, dict[str, int]]:
        return {group: dict(sorted(counts.items())) for group, counts in sorted(self._groups.items()) if counts}


def _nestings(trace: Trace) -> Iterator[str]:
    """Such as `if>persist`, for each node that ran inside another."""
    ran = set(map(id, trace.executed))
    for outer in trace.executed:
        for block in tree.blocks(outer):
            yield from (f"{kind(outer)}>{kind(inner)}" for inner in tree.walk(block) if id(inner) in ran)


def _fault(failure: NodeFailure, case: Case) -> str:
    if failure.cause == SCRIPTED:
        script = next(script for script in (*case.model, *case.tools) if script.fails)
        cause = str(script.fail or script.fault)
    elif case.abort and case.abort.cause:
        cause = case.abort.cause[0].lower()
    else:
        cause = "refused"
    return f"{kind(failure.node)}:{cause}"
