"""What a campaign exercised. Only what ran on the runtime counts."""

from collections import Counter
from dataclasses import dataclass, field

from conformance.corpus.features import kind
from conformance.fuzz.trials import Tried
from conformance.language import tree
from conformance.model.values import Json


@dataclass
class Coverage:
    """Counts of programs, by group and name."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def note(self, what: str, number: int = 1) -> None:
        self.counts["programs", what] += number

    def __getitem__(self, what: str) -> int:
        return self.counts["programs", what]

    def add(self, tried: Tried) -> None:
        example, trace, trial = tried.example, tried.assembled.trace, tried.result.trial
        found = {("programs", "run"), ("campaigns", example.campaign)}
        found |= {("clauses", v.clause) for v in tried.result.verdicts if v.status in ("pass", "fail")}
        found |= {("relations", example.relation), ("mutations", example.mutation)}
        if not example.mutation and trial.deployed:
            found |= {("programs", "well-typed"), ("programs", "compiled" * (trial.deployed.outcome == "accepted"))}
        if trace and trial.observations:
            executed = set(map(id, trace.executed))
            found |= {("programs", "predicted" * bool(trial.case.golden))}
            found |= {("constructs", kind(node)) for node in trace.executed}
            for outer in trace.executed:
                inside = (node for block in tree.blocks(outer) for node in tree.walk(block) if id(node) in executed)
                found |= {("nestings", f"{kind(outer)}>{kind(node)}") for node in inside}
            found |= {("faults", f"{kind(node)}:{_cause(tried, cause)}") for node, cause, _ in trace.failures}
        self.counts.update(pair for pair in found if pair[1])

    def merge(self, data: dict[str, dict[str, int]]) -> None:
        self.counts.update({(group, name): number for group, names in data.items() for name, number in names.items()})

    def data(self) -> dict[str, Json]:
        groups: dict[str, Json] = {}
        for (group, name), number in sorted(self.counts.items()):
            groups.setdefault(group, {})[name] = number
        return groups


def _cause(tried: Tried, cause: str) -> str:
    case = tried.assembled.case
    if cause == "scripted":
        return next(str(script.fail or script.fault) for script in (*case.model, *case.tools) if script.fails)
    return case.abort.cause[0].lower() if case.abort else "refused"
