"""The runtime's bug, or mine? A baseline's entries, matched by their signatures so that one serves every program."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from conformance.adapters import Identity, Target
from conformance.adapters.manifest import load_manifest
from conformance.clauses import CLAUSES, DEPARTS_FROM_GOLDEN, MODES_DISAGREE
from conformance.language import parse, tree
from conformance.model.case import Case
from conformance.model.modes import CORE_MODES
from conformance.model.signature import Signature
from conformance.model.verdict import Result, Verdict
from conformance.programs.places import Place, SourceMap
from conformance.report.baseline import BLOCKED, Baseline, KnownBug, read_baseline
from conformance.triage.triggers import features_of

SHIPPED: Final = "shipped"
"""Stands, in place of a path, for the baseline that the runner has for the release."""


def shipped_baseline(target: Target, runtime: Identity | None, about: Collection[str] = ()) -> Baseline | None:
    """`baseline-VERSION.toml` beside the runner's manifest. `about` is as for `read_baseline`."""
    if runtime is None:
        return None
    for path in Path(load_manifest(target.runner).folder).glob("baseline-*.toml"):
        if path.stem == f"baseline-{runtime.version}":
            baseline = read_baseline(path, about)
            return baseline if baseline.runtime in ("", runtime.name) else None
    return None


def words_to_look_up(results: Iterable[Result]) -> set[str]:
    """Every group of a baseline that could account for one of these verdicts holds one of these words."""
    verdicts = [verdict for result in results for verdict in result.verdicts]
    words = {verdict.clause for verdict in verdicts if verdict.status == "fail"}
    return words | {BLOCKED for verdict in verdicts if verdict.status == "blocked"}


def chosen_baseline(
    name: str, target: Target, runtime: Identity | None, note: Callable[[str], None]
) -> Baseline | None:
    """`name` is a path, or `SHIPPED`. Raises `InputError`."""
    if name != SHIPPED:
        return read_baseline(Path(name))
    baseline = shipped_baseline(target, runtime)
    if runtime and baseline is None:
        note(f"The runner ships no baseline for {runtime.name} {runtime.version}, so no failure is a known one.")
    return baseline


@dataclass(frozen=True)
class KnownFailure:
    case: str
    verdict: Verdict
    bug: KnownBug


class KnownFailures:
    def __init__(self, baseline: Baseline | None = None) -> None:
        bugs = [bug for bug in baseline.known if bug.clause in CLAUSES] if baseline else []
        # What a scenario expects is the user's own affair, which no bug of a runtime excuses.
        bugs = [bug for bug in bugs if CLAUSES[bug.clause].certified]
        # The entry with the longest trigger that fits says the most.
        bugs.sort(key=lambda bug: -len(bug.trigger or ()))
        self._bugs = [(_signature(bug), bug) for bug in bugs]

    def among(self, result: Result) -> list[KnownFailure]:
        found = []
        for verdict in result.verdicts:
            if bug := next(self._accounting_for(verdict, result), None):
                found.append(KnownFailure(result.id, verdict, bug))
        return found

    def _accounting_for(self, verdict: Verdict, result: Result) -> Iterator[KnownBug]:
        for signature, bug in self._bugs:
            if verdict.status == "blocked" and _blocks_alike(bug, signature, verdict, result):
                yield bug
            if verdict.status != "fail" or not _shows_as(signature, verdict):
                continue
            if result.id in bug.cases or features_of(result.trial.case).issuperset(signature.trigger or ()):
                yield bug


def _signature(bug: KnownBug) -> Signature:
    """An entry of version 0.1.0 has only its message and its cases to tell it by."""
    signature = bug.signature or Signature(bug.clause, CLAUSES[bug.clause].kind_of(bug.message))
    modes = {*bug.modes, *(place.mode for place in bug.entries())}
    trigger = None if bug.trigger is None else tuple(bug.trigger)
    return replace(signature, modes=tuple(modes), trigger=trigger)


def _blocks_alike(bug: KnownBug, signature: Signature, verdict: Verdict, result: Result) -> bool:
    if bug.message != BLOCKED + verdict.message or verdict.mode not in signature.modes:
        return False
    # A mode that cannot run a case blocks whichever clause the case names. A fault of our set-up is nobody's bug.
    if gap := result.trial.gaps.get(verdict.mode):
        return not gap.blocker
    # That one program does not compile says nothing of another.
    return bug.clause == verdict.clause and bool(result.trial.observations or result.id in bug.cases)


def _shows_as(known: Signature, verdict: Verdict) -> bool:
    if known.clause != verdict.clause:
        return False
    in_its_modes = not known.modes or verdict.mode in known.modes
    if known.kind == verdict.kind:
        return in_its_modes
    if (known.kind, verdict.kind) != (DEPARTS_FROM_GOLDEN, MODES_DISAGREE):
        return False
    # A user's program has no golden. There a bug of json or of sse alone makes both disagree, and one of both neither.
    if verdict.mode in CORE_MODES:
        return len(set(known.modes) & set(CORE_MODES)) == 1
    return in_its_modes


@dataclass(frozen=True)
class Culprit:
    """A part of a program that sets a bug off."""

    words: str
    place: Place | None = None

    def __str__(self) -> str:
        return f"{self.words} at {self.place}" if self.place else self.words


def culprits(bug: KnownBug, case: Case, written: tree.Program | None, places: SourceMap) -> list[Culprit]:
    """One for each feature of the bug's trigger. `written` has the names that the user gave, where ours differ."""
    program = parse(case.source)
    found = []
    for feature in bug.trigger or ():
        node = next(_nodes_with(feature, program, case.flow), None)
        if node is None:
            found.append(Culprit(feature))
        else:
            found.append(Culprit(_title(node, written or program), places.place(node.line)))
    return list(dict.fromkeys(found))


def _nodes_with(feature: str, program: tree.Program, flow: str) -> Iterator[tree.Node]:
    """A feature is a keyword, perhaps after `outer>` or before `:trait`; or `nested`."""
    outer, _, keyword = feature.partition(":")[0].rpartition(">")
    entry = program.find(tree.Flow, flow)
    # A statement at the top is surer to have run than one in a branch.
    statements = [*entry.body, *tree.walk(entry.body)] if entry else []
    if outer or feature == "nested":
        around = [each for each in statements if outer in ("", each.construct.keyword)]
        statements = [inner for each in around for block in tree.blocks(each) for inner in tree.walk(block)]
    for node in (*statements, *program.all(tree.Declaration)):
        if node.construct.keyword == keyword or (feature == "nested" and node in statements):
            yield node


def _title(node: tree.Node, written: tree.Program) -> str:
    keyword = node.construct.keyword
    for declaration in written.all(tree.Declaration):
        if (declaration.construct.keyword, declaration.line) == (keyword, node.line):
            return f"`{keyword} {tree.declared_name(declaration)}`"
    return f"`{keyword}`"
