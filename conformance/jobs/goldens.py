"""Working out goldens. Only the reference runtime is ever asked."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from conformance.adapters import Target
from conformance.clauses import CLAUSES, judge
from conformance.clauses.aspects import project
from conformance.jobs.loop import Plan
from conformance.jobs.progress import Progress
from conformance.jobs.suite import run_suite
from conformance.model.case import Case
from conformance.model.errors import InputError, Unavailable
from conformance.model.modes import CORE_MODES
from conformance.model.values import NOT_REPORTED, Json
from conformance.model.verdict import Result
from conformance.report.folder import OutFolder
from conformance.system.scratch import Scratch


def golden_of(result: Result) -> dict[str, Json] | None:
    """The projection that the case's clause asserts, or None if it asserts none.

    Raises `InputError` if the reference does not pass the case with it: then the case is at fault.
    """
    trial, case = result.trial, result.trial.case
    golden = None
    is_unsupported = any(gap.status == "unsupported" for gap in trial.gaps.values()) and not trial.observations
    if is_unsupported and case.clause and CLAUSES[case.clause].golden_only:
        raise InputError(
            f"{case.id}: the reference lacks a capability that it needs, and {case.clause} can judge nothing without "
            "a golden. Write that in its front matter, as `golden`."
        )
    if trial.observations and case.clause:
        run = trial.observations[0]
        pinned = {aspect: project(aspect, case, run) for aspect in CLAUSES[case.clause].pins_of(case)}
        golden = {aspect: value for aspect, value in pinned.items() if value is not NOT_REPORTED} or None
    judged = judge(replace(trial, case=replace(case, golden=golden)), CORE_MODES)
    for verdict in judged.verdicts:
        if verdict.status not in ("pass", "unsupported"):
            raise InputError(
                f"{case.id}: the reference does not keep {verdict.clause} in {verdict.mode}: {verdict.message}"
                + (f" (expected {verdict.expected})" if verdict.expected else "")
                + (f" (got {verdict.actual})." if verdict.actual else "."),
                "Correct the case.",
            )
    return golden


def fresh_goldens(
    cases: Sequence[Case],
    progress: Progress,
    workers: int | None = None,
    slips: Callable[[Result], list[str]] = lambda _: [],
) -> dict[str, dict[str, Json] | None]:
    """A golden, or None, for every case. Raises unless all of them ran and hold, and none has any `slips`."""
    plan = Plan("goldens", Target(), [replace(case, golden=None) for case in cases], workers=workers, recheck=False)
    with closing(Scratch()) as scratch, OutFolder(scratch.path) as out:
        run = run_suite(plan, out, progress)
    assert run.footer is not None
    if stage := next((stage for stage in run.footer.stages if stage.failed), None):
        raise Unavailable(stage.detail, "No golden was touched.", blocker=stage.blockers[0])
    goldens, faults = {}, []
    for case in cases:
        if found := slips(run.results[case.id]):
            faults += found
            continue
        try:
            goldens[case.id] = golden_of(run.results[case.id])
        except InputError as error:
            faults.append(error.message)
    if faults:
        raise InputError("\n".join(faults), "\nCorrect these cases. No golden was touched.")
    return goldens
