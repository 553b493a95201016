"""Grouping a run's failures into findings.

Failures are first sorted by clause, kind and modes. A kind such as `departs-from-golden` can hide several
bugs, so those are split further by the features that their programs share and no passing program has.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.modes import CORE_MODES, in_order
from conformance.model.run import Run
from conformance.model.signature import FeatureSet, Signature
from conformance.model.verdict import Finding, Result

LEVELS: Final = ("must", "should", "compat")
MOST_FEATURES: Final = 2
"""How many features a trigger may have when it is guessed from a corpus. More would fit by chance."""


@dataclass(frozen=True)
class _Cluster:
    trigger: FeatureSet
    results: list[Result]


def group(run: Run) -> list[Finding]:
    """The run's findings, the must clauses first. The order of the log does not matter."""
    findings = []
    unsorted = []
    for result in run.results.values():
        if result.signatures:
            # It was reduced until it showed one bug, and is logged as that bug's witness.
            shown = filter(result.failures_of, result.signatures)
            findings += [_finding(run, signature, [result]) for signature in shown]
        else:
            unsorted.append(result)

    passing = _passing_features(unsorted)
    for signature, results in _by_fault(unsorted).items():
        if not _is_vague(signature, results):
            findings.append(_finding(run, signature, results))
            continue
        for cluster in _split(results, passing[signature.clause, signature.modes[0]]):
            guessed = replace(signature, trigger=tuple(sorted(cluster.trigger)) or None)
            findings.append(_finding(run, guessed, cluster.results))

    order = list(CLAUSES)
    findings.sort(key=lambda f: (LEVELS.index(f.level), order.index(f.clause), -len(f.cases), f.cases, f.message))
    return findings


def _by_fault(results: list[Result]) -> dict[Signature, list[Result]]:
    failing: dict[Signature, list[Result]] = defaultdict(list)
    for result in results:
        for signature in result.faults():
            # An optional mode cannot run every case, so it does not part what json and sse keep together.
            core = tuple(mode for mode in signature.modes if mode in CORE_MODES)
            failing[replace(signature, modes=core or signature.modes)].append(result)
    return failing


def _passing_features(results: list[Result]) -> dict[tuple[str, str], set[FeatureSet]]:
    """For each clause and mode, the features of every program that passed."""
    passing: dict[tuple[str, str], set[FeatureSet]] = defaultdict(set)
    for result in results:
        features = _features(result)
        for verdict in result.verdicts:
            if verdict.status == "pass":
                passing[verdict.clause, verdict.mode].add(features)
    return passing


def _is_vague(signature: Signature, results: list[Result]) -> bool:
    """A check names the aspect that differed where its kind alone may hold several bugs."""
    return any(verdict.aspect for result in results for verdict in result.failures_of(signature))


def _features(result: Result) -> FeatureSet:
    return frozenset(result.trial.case.facts.features)


def _size(result: Result) -> tuple[int, int, str]:
    case = result.trial.case
    return case.facts.statements, len(case.source), case.id


def _split(failing: list[Result], passing: set[FeatureSet]) -> list[_Cluster]:
    """Cover the failures with few triggers: again and again, take the widest that fits the smallest failure left."""
    members: dict[FeatureSet, list[Result]] = defaultdict(list)
    features = {result.id: _features(result) for result in failing}
    left = sorted(failing, key=_size)
    while left:
        # With no trigger, what matters is in the world or the values, which these features do not describe.
        best = _Cluster(frozenset(), left[:1])
        if candidates := list(_clusters_around_the_first(left, features, passing)):
            best = max(candidates, key=lambda cluster: (len(cluster.results), -len(cluster.trigger)))
        members[best.trigger] += best.results
        taken = {result.id for result in best.results}
        left = [result for result in left if result.id not in taken]
    return [_Cluster(trigger, results) for trigger, results in members.items()]


def _clusters_around_the_first(
    failing: list[Result], features: dict[str, FeatureSet], passing: set[FeatureSet]
) -> Iterator[_Cluster]:
    for size in range(MOST_FEATURES + 1):
        for trigger in map(frozenset, combinations(sorted(features[failing[0].id]), size)):
            if any(trigger <= passed for passed in passing):
                continue
            cluster = _Cluster(trigger, [result for result in failing if trigger <= features[result.id]])
            if _is_telling(cluster):
                yield cluster


def _is_telling(cluster: _Cluster) -> bool:
    """That one failing program has a `use` and no passing one does is chance, not a cause."""
    if len(cluster.results) > 1:
        return True
    return len(cluster.trigger) < 2 and all(":" in name or name == "par" for name in cluster.trigger)


def _finding(run: Run, signature: Signature, results: list[Result]) -> Finding:
    modes = {verdict.mode for result in results for verdict in result.failures_of(signature)}
    signature = replace(signature, modes=in_order(modes))
    # The best witness is the smallest case that is about the clause.
    witness = min(results, key=lambda result: (result.trial.case.clause != signature.clause, _size(result)))
    again = run.rechecks.get(witness.id)
    return Finding(
        signature,
        level=CLAUSES[signature.clause].level,
        cases=tuple(sorted(result.id for result in results)),
        witness=witness,
        intermittent=again is not None and not again.shows(signature),
    )
