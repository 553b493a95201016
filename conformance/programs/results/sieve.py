"""Which verdicts count: those of the chosen clauses, less the failures that the user's baseline knows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from conformance.clauses import CLAUSES
from conformance.model.errors import InputError, suggest
from conformance.model.run import Run
from conformance.model.verdict import Result
from conformance.programs.results.known import KnownFailures
from conformance.report.baseline import Baseline, KnownBug, observed_value
from conformance.report.summary import fails_the_run


def clauses_named(patterns: Sequence[str], option: str) -> set[str]:
    """Each is an id, a family such as `mode`, or a pattern with `*`. Raises `InputError` for one that fits none."""
    found = set()
    for pattern in patterns:
        fitting = [name for name in CLAUSES if fnmatchcase(name, pattern) or name.startswith(f"{pattern}.")]
        if not fitting:
            raise InputError(f'{option}: there is no clause "{pattern}".', suggest(pattern, CLAUSES))
        found.update(fitting)
    return found


def skipped_clauses(chosen: Sequence[str], skipped: Sequence[str], prefix: str = "--") -> frozenset[str]:
    """`prefix` is how the two options begin. Raises `InputError`."""
    counted = clauses_named(chosen, f"{prefix}clause") or set(CLAUSES)
    counted -= clauses_named(skipped, f"{prefix}skip-clause")
    if not counted:
        raise InputError(f"{prefix}skip-clause leaves no clause.", "Skip fewer.")
    return frozenset(CLAUSES.keys() - counted)


@dataclass(frozen=True)
class Sieve:
    skipped: frozenset[str] = frozenset()
    known: KnownFailures = field(default_factory=KnownFailures)

    def chosen(self, result: Result) -> Result:
        """A case that could not be judged, or got no answer, stays so whichever clauses are asked for."""
        ran = {run.mode for run in result.trial.observations if run.reply.answered}
        kept = []
        for verdict in result.verdicts:
            is_obstacle = verdict.mode not in ran and verdict.status != "pass" and not result.trial.case.compile
            if verdict.clause not in self.skipped or is_obstacle:
                kept.append(verdict)
        return replace(result, verdicts=tuple(kept))

    def sifted(self, result: Result) -> Result:
        result = self.chosen(result)
        known = [failure.verdict for failure in self.known.among(result)]
        # Where a known bug breaks a clause in one mode, it has not held in the other either.
        broken = {verdict.clause for verdict in known if verdict.status == "fail"}
        kept = [each for each in result.verdicts if each not in known]
        kept = [each for each in kept if each.status != "pass" or each.clause not in broken]
        return replace(result, verdicts=tuple(kept))

    def sifted_run(self, run: Run) -> Run:
        return replace(run, results={name: self.sifted(result) for name, result in run.results.items()})

    def as_baseline(self, run: Run) -> Baseline | None:
        """What does not count, case by case, which is how the reports that are made from a log know a baseline."""
        reasons: dict[tuple[str, str], dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
        for name, result in sorted(run.results.items()):
            counted = self.sifted(result).verdicts
            known = {failure.verdict: failure.bug.reason for failure in self.known.among(result)}
            for verdict in result.verdicts:
                observed = observed_value(result, verdict)
                if observed is not None and verdict not in counted:
                    reason = known.get(verdict, "The run was told not to count this clause.")
                    reasons[verdict.clause, reason][name][verdict.mode] = observed
        if not reasons:
            return None
        bugs = [
            KnownBug(clause=clause, reason=reason, cases=dict(cases)) for (clause, reason), cases in reasons.items()
        ]
        return Baseline(suite=run.header.suite, edition=run.header.edition, known=bugs)

    def fails(self, result: Result) -> bool:
        result = self.sifted(result)
        return any(fails_the_run(result, verdict) for verdict in result.verdicts)
