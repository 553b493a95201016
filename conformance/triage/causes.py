"""Gathering findings into causes: one for each bug, the worst first.

One bug trips several clauses, and so gives several findings. They are joined in four steps, from the surest
evidence to the weakest. A bug hidden under another's name costs more than a bug listed twice, so in doubt
findings stay apart.

1. Findings with one telling symptom in the same modes are one cause.
2. A finding joins the cause that explains it: one that changes what the flow does, in the same cases and modes.
3. Causes in the same modes join where one construct sets them all off.
4. A cause that fails many cases takes in those with its symptom and modes, unless something else sets them off.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from conformance.clauses import CLAUSES
from conformance.model.modes import CORE_MODES, in_order
from conformance.model.run import Run
from conformance.model.verdict import Finding, Level
from conformance.triage.evidence import CaseInMode, Evidence, EvidenceReader, modes_covered
from conformance.triage.grouping import LEVELS
from conformance.triage.shapes import Symptom
from conformance.triage.suspects import Suspects

_MANY_CASES: Final = 5
"""From this many failing cases on, what they have in common is no longer chance."""


@dataclass(frozen=True)
class Cause:
    """Findings that look like one bug."""

    findings: tuple[Finding, ...]
    """Those that show it best come first."""
    symptom: Symptom
    """That of the first finding's witness, which is the example that reports give."""
    modes: tuple[str, ...]
    """Those that have the bug. A finding may blame further ones, which only disagree with these."""
    trigger: tuple[str, ...]
    """The features that set it off, as far as the run can tell."""

    @property
    def level(self) -> Level:
        return min((finding.level for finding in self.findings), key=LEVELS.index)

    @cached_property
    def cases(self) -> tuple[str, ...]:
        return tuple(sorted({case for finding in self.findings for case in finding.cases}))


class _Gathering:
    """A cause in the making. It has the symptom and the modes of its founder, whatever joins it."""

    def __init__(self, founder: Evidence) -> None:
        self.founder = founder
        self.members = [founder]
        self.runs = set(founder.symptoms)

    def take(self, members: Iterable[Evidence]) -> None:
        for member in members:
            self.members.append(member)
            self.runs.update(member.symptoms)

    @property
    def cases(self) -> set[str]:
        return {run.case for run in self.runs}


def causes_of(run: Run, findings: Sequence[Finding]) -> list[Cause]:
    """The musts first. Within a level, first what loses or invents data, and then what fails the most cases."""
    reader, suspects = EvidenceReader(run), Suspects(run)
    gatherings = _by_symptom(map(reader.evidence, findings))
    gatherings = _with_the_explained(gatherings)
    gatherings = _by_construct(gatherings, suspects)
    gatherings = _by_shape(gatherings, suspects)
    causes = [_cause(gathering, suspects) for gathering in gatherings]
    causes.sort(key=lambda cause: (LEVELS.index(cause.level), not cause.symptom.harm, -len(cause.cases)))
    return causes


# Step 1.


def _by_symptom(evidence: Iterable[Evidence]) -> list[_Gathering]:
    gatherings: list[_Gathering] = []
    for each in evidence:
        for gathering in gatherings:
            if _look_alike(gathering.founder, each):
                gathering.take([each])
                break
        else:
            gatherings.append(_Gathering(each))
    return gatherings


def _look_alike(one: Evidence, other: Evidence) -> bool:
    if one.symptom.name != other.symptom.name:
        return False
    same_check = one.finding.signature.same_fault(other.finding.signature) and not (one.derailed or other.derailed)
    if not one.symptom.telling:
        if one.finding.signature.reduced and other.finding.signature.reduced:
            return _nest(one.finding.features, other.finding.features) and _nest(one.core_modes, other.core_modes)
        # Its findings were told apart by a guess at their triggers, which a shape that they share outweighs.
        return same_check and one.core_modes == other.core_modes and _may_share_a_trigger(one, other)
    if one.core_modes == other.core_modes:
        return True
    # One check that fails in fewer modes on some cases had less to look at there, unless it looked and held.
    if _is_of_an_optional_mode(one, other) or _is_of_an_optional_mode(other, one):
        return False
    return same_check and not set(one.modes).isdisjoint(other.modes)


def _is_of_an_optional_mode(one: Evidence, other: Evidence) -> bool:
    """Whether one fault spares json and sse, although its clause looked where the other fault is."""
    return set(one.modes).isdisjoint(CORE_MODES) and one.holds_in(set(other.modes).intersection(CORE_MODES))


def _nest(some: Sequence[str], others: Sequence[str]) -> bool:
    return set(some) <= set(others) or set(others) <= set(some)


def _may_share_a_trigger(one: Evidence, other: Evidence) -> bool:
    """Whether one witness has all that sets the other bug off."""
    for this, that in ((one.finding, other.finding), (other.finding, one.finding)):
        features = {*that.features, *that.witness.trial.case.facts.features}
        if this.features and features.issuperset(this.features):
            return True
    return False


# Step 2.


def _with_the_explained(gatherings: list[_Gathering]) -> list[_Gathering]:
    """Differences look for an explanation first, and the narrowest of them, so that the widest are left to give one."""
    kept = list(gatherings)
    for gathering in sorted(gatherings, key=lambda each: (not each.founder.is_difference, len(each.runs))):
        others = [other for other in kept if other is not gathering]
        if explanation := _explanation(gathering, others):
            explanation.take(gathering.members)
            kept = others
    return kept


def _explanation(gathering: _Gathering, others: list[_Gathering]) -> _Gathering | None:
    """The other cause that accounts for the most of this one, if together they account for most of it."""
    founder = gathering.founder
    if founder.derailed:
        return None
    explained: dict[_Gathering, set[CaseInMode]] = defaultdict(set)
    for other in others:
        for member in other.members:
            if _may_explain(member, founder):
                explained[other] |= gathering.runs & member.own_runs
    modes = modes_covered(gathering.runs, set().union(*explained.values()), wholly=not founder.is_difference)
    if modes.issuperset(founder.modes) or (founder.is_undecided and not modes.isdisjoint(CORE_MODES)):
        return max(explained, key=lambda other: len(explained[other]))
    return None


def _may_explain(fault: Evidence, other: Evidence) -> bool:
    """Whether one fault can account for another, in a run that has both."""
    if _is_of_an_optional_mode(other, fault):
        return False
    if not other.is_difference:
        return other.spreads and fault.spreads and not fault.is_difference and fault.symptom.telling
    if fault.is_difference and other.symptom.telling and not fault.derailed:
        return fault.symptom.name == other.symptom.name
    return fault.spreads or fault.aspect == other.aspect


# Step 3.


def _by_construct(gatherings: list[_Gathering], suspects: Suspects) -> list[_Gathering]:
    """The widest cause goes first, and takes in all that its likeliest construct sets off too."""
    features = {gathering: suspects.shared_by(gathering.cases) for gathering in gatherings}
    kept = []
    left = sorted(gatherings, key=lambda each: (each.founder.is_undecided, -len(each.cases)))
    while left:
        first, *left = left
        kin = [other for other in left if _may_be_kin(first.founder, other.founder)]
        for other in _set_off_alike(first, kin, features, suspects):
            first.take(other.members)
            left.remove(other)
        kept.append(first)
    return kept


def _may_be_kin(one: Evidence, other: Evidence) -> bool:
    if other.is_undecided and len(one.core_modes) == 1:
        return one.spreads or one.aspect == other.aspect
    if one.core_modes != other.core_modes or (one.symptom.telling and other.symptom.telling):
        return False
    return (one.spreads and other.spreads) or (bool(one.aspect) and one.aspect == other.aspect)


def _set_off_alike(
    first: _Gathering, kin: list[_Gathering], features: dict[_Gathering, list[str]], suspects: Suspects
) -> list[_Gathering]:
    """The most that one feature can account for."""
    trigger = first.founder.finding.features
    best = [other for other in kin if trigger and other.founder.finding.features == trigger]
    for feature in features[first]:
        joining = [other for other in kin if feature in features[other]]
        if not suspects.sets_off(feature, first.cases.union(*(other.cases for other in joining))):
            # The feature is not enough by itself, but it is together with the same symptom.
            joining = [other for other in joining if other.founder.symptom.name == first.founder.symptom.name]
        if len(joining) > len(best):
            best = joining
    return best


# Step 4.


def _by_shape(gatherings: list[_Gathering], suspects: Suspects) -> list[_Gathering]:
    kept: list[_Gathering] = []
    for gathering in sorted(gatherings, key=lambda each: -len(each.cases)):
        for wider in kept:
            if _takes_in(wider, gathering, suspects):
                wider.take(gathering.members)
                break
        else:
            kept.append(gathering)
    return kept


def _have_one_shape(one: Evidence, other: Evidence) -> bool:
    if one.symptom.name != other.symptom.name or one.core_modes != other.core_modes:
        return False
    # Nearly any bug can give some value that is wrong.
    return not one.symptom.name.startswith("other-") or one.finding.clause == other.finding.clause


def _takes_in(wider: _Gathering, narrower: _Gathering, suspects: Suspects) -> bool:
    if len(wider.cases) < _MANY_CASES or not _have_one_shape(wider.founder, narrower.founder):
        return False
    if shared := suspects.shared_by(wider.cases):
        return not set(shared).isdisjoint(suspects.shared_by(narrower.cases))
    # Any single case has some rare feature, which then says nothing.
    return len(narrower.cases) == 1 or not suspects.likeliest(narrower.cases)


# The result.


def _cause(gathering: _Gathering, suspects: Suspects) -> Cause:
    name = gathering.founder.symptom.name
    members = sorted(gathering.members, key=lambda member: _as_example(member, name))
    alike = [member for member in members if member.symptom.name == name]
    # Where nothing says which mode is wrong, both fail. That is no reason to blame both beside a case that does say.
    decided = [member for member in alike if not member.is_undecided] or alike
    return Cause(
        findings=tuple(member.finding for member in members),
        symptom=members[0].of_witness or alike[0].symptom,
        modes=in_order({mode for member in decided for mode in member.modes}),
        trigger=_trigger(gathering, members[0].finding, suspects) or suspects.capability_of(gathering.cases),
    )


def _trigger(gathering: _Gathering, example: Finding, suspects: Suspects) -> tuple[str, ...]:
    if example.features and all(set(example.features) <= set(each.finding.features) for each in gathering.members):
        return example.features
    # That a returned value is lost in programs with a `return` goes without saying.
    if gathering.founder.symptom.telling and not gathering.founder.derailed:
        return ()
    shared = suspects.shared_by(gathering.cases)
    return suspects.likeliest(gathering.cases) or tuple(feature for feature in example.features if feature in shared)


def _as_example(member: Evidence, symptom: str) -> tuple[int, ...]:
    """The best example has the cause's symptom and no other bug, and breaks the strongest clause that it is about."""
    finding = member.finding
    return (
        member.of_witness is None or member.of_witness.name != symptom,
        member.modes != finding.modes,
        LEVELS.index(finding.level),
        member.is_difference,
        finding.witness.trial.case.clause != finding.clause,
        -len(finding.cases),
        list(CLAUSES).index(finding.clause),
    )
