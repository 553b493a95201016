"""From one failure of a generated case to a finding, unless it turns out to be a known bug.

The failure is run again, shrunk, and then made of the plainest constructs that still show it. The features
that survive are its trigger. Its witness is then rechecked on a fresh runtime.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final

from conformance.clauses.declaration import CHANGED_BY_EDIT, MODES_DISAGREE
from conformance.fuzz.campaign.events import AliasLearnt, ConstructRefused, FindingConfirmed
from conformance.fuzz.generation import catalogue
from conformance.fuzz.generation.stand_ins import STAND_INS
from conformance.jobs.messages import Event
from conformance.model.case import Case, CompileExpectation, Twin
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.prediction.laws_alone import expects_nothing, is_beyond_prediction
from conformance.report.ledger import Alias
from conformance.triage.consequences import underlying
from conformance.triage.known import KnownBugs, triggered_by
from conformance.triage.likeness import alike
from conformance.triage.moves import SHRINKING
from conformance.triage.recheck import RunCase, recheck
from conformance.triage.reducer import Failing, OutOfTime, Reducer, failing_alike
from conformance.triage.witness import witness_of

RERUNS: Final = 3
ACCEPTS: Final = "compile.accepts"


def as_compile_case(result: Result) -> Case | None:
    """For a well-typed program that was refused, the case that asks the compiler alone."""
    case, deployed = result.trial.case, result.trial.deployed
    if deployed is None or deployed.outcome != "refused":
        return None
    # Of a user's own program we do not know that it is well typed.
    if case.compile or case.plain or case.clause == "use.undispatched":
        return None
    asked = Case(
        case.id, case.source, ACCEPTS, flow=case.flow, compile=CompileExpectation("accepted"), facts=case.facts
    )
    return replace(asked, needs=case.needs, edition=case.edition)


def may_be_chance(failing: Failing) -> bool:
    """Whether two runs differ where nothing says what either has to do. That accuses only if it comes every time."""
    return expects_nothing(failing.case) and failing.fault.kind in (MODES_DISAGREE, CHANGED_BY_EDIT)


@dataclass(frozen=True)
class Reduction:
    smallest: Failing
    signature: Signature
    met_as: Signature | None = None
    """Its signature before its constructs were swapped for plainer ones."""

    @property
    def needs_missing_construct(self) -> bool:
        """Whether it is a refusal that breaks no law: only the dispatch law says what has to compile."""
        if self.signature.clause != ACCEPTS:
            return False
        if self.smallest.program and is_beyond_prediction(self.smallest.program):
            return True
        features = self.smallest.case.facts.features
        constructs = {feature for feature in features if feature.isalpha()}
        is_a_call = "use" in constructs and constructs <= {"use", "step", "parameter", "list"}
        is_direct = {"use:undispatched", "use:legacy", "use:field"}.isdisjoint(features)
        return not (self.signature.reduced and is_a_call and is_direct)


@dataclass(frozen=True)
class FollowUp:
    run: RunCase
    known: KnownBugs
    modes: Sequence[str]
    patience: float
    """The most seconds that one reduction may take."""

    def unreduced(self, failing: Failing) -> Result | None:
        """The witness as it stands. A refusal has none, since only its reduction tells if it breaks a law."""
        if failing.fault.clause == ACCEPTS:
            return None
        return witness_of(failing.result, triggered_by(failing.fault, failing.features, reduced=False), self.modes)

    def events(self, failing: Failing) -> Iterator[Event]:
        reduction = self._reduce(failing)
        if reduction is None:
            return
        was_known = self.known.knows(reduction.signature)
        self.known.add(reduction.signature)
        if reduction.met_as and reduction.met_as != reduction.signature:
            # The next program that meets the bug in this form need not be reduced to its plainest again.
            self.known.add(reduction.met_as)
            yield AliasLearnt(Alias(reduction.met_as, reduction.signature))
        if was_known:
            return
        if reduction.needs_missing_construct:
            # An older release may lack a construct. That is a gap in the release, not a broken law.
            (refusal,) = reduction.smallest.result.failures_of(reduction.signature)
            yield ConstructRefused(reduction.signature.trigger or (), refusal.actual)
            return
        witness = witness_of(reduction.smallest.result, reduction.signature, self.modes)
        witness = witness.of_case(_with_control(witness.trial.case))
        try:
            again = recheck(self.run, witness.trial.case, [reduction.signature], RERUNS)
        except OutOfTime:
            again = None
        if again and not again.shows(reduction.signature) and may_be_chance(reduction.smallest):
            return
        yield FindingConfirmed(witness, again)

    def _reduce(self, failing: Failing) -> Reduction | None:
        """None if the failure was chance, or shrinking alone shows it to be a known bug."""
        misses = self._misses(failing)
        if misses and may_be_chance(failing):
            return None
        if misses == RERUNS:
            # It does not recur, so its signature has no trigger.
            return Reduction(failing, replace(failing.fault, reduced=True))

        def is_expected(smaller: Failing) -> bool:
            return self.known.expects(smaller.fault, smaller.features)

        reducer = Reducer(
            self.run, failing, tries=RERUNS if misses else 1, seconds=self.patience, underlying=underlying
        )

        def is_another_that_is_expected(smaller: Failing) -> bool:
            return not alike(smaller.fault, failing.fault) and is_expected(smaller)

        shrunk = reducer.reduce(SHRINKING, enough=is_another_that_is_expected)
        if is_expected(shrunk):
            return None
        stand_ins = () if failing.case.plain else STAND_INS
        plainest = reducer.reduce((*stand_ins, *SHRINKING), enough=is_expected)
        reduced = not reducer.cut_short
        return Reduction(
            plainest,
            triggered_by(plainest.fault, plainest.trigger, reduced=reduced),
            met_as=triggered_by(shrunk.fault, shrunk.trigger, reduced=reduced),
        )

    def _misses(self, failing: Failing) -> int:
        """How many runs pass before the failure comes again."""
        try:
            for misses in range(RERUNS):
                if failing_alike(self.run(failing.case), failing.fault):
                    return misses
        except OutOfTime:
            return 0
        return RERUNS


def _with_control(case: Case) -> Case:
    """The twin that a corpus asks of the cases of these two clauses."""
    if case.clause == "navigate.no_source" and "corpus Flat {" in case.source:
        edge = "relations: [cite(alpha_root, beta_leaf, 0.5)]"
        return replace(case, twin=Twin(("corpus Flat {", f"corpus Flat {{ {edge}")))
    if case.clause == "navigate.empty" and not case.facts.has("purge", "navigate:where"):
        row = {"id": catalogue.TITLES[0], "title": catalogue.TITLES[0], "tenant": "t1"}
        return replace(case, twin=Twin(rows={catalogue.DOCS: (row,)}))
    return case
