"""What a runtime did wrong in one failure, read from the run itself.

A run that went off the rails, as by aborting, is wrong in many aspects for that one reason. In any other, a
difference is told by its shape, and a fault of a clause's own kind in the clause's words.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Final

from conformance.clauses import CLAUSES
from conformance.clauses.aspects import ASPECTS, NOUNS
from conformance.clauses.comparison import as_golden
from conformance.clauses.declaration import CHANGED_BY_EDIT, DEPARTS_FROM_GOLDEN, MODES_DISAGREE
from conformance.clauses.likeness import RUN_DIFFERS
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.predictions import has_plainer_twin
from conformance.model.facts import Facts
from conformance.model.modes import COMPILE
from conformance.model.observation import Call
from conformance.model.scripts import request_text
from conformance.model.signature import Signature
from conformance.model.stretch import is_partly_left
from conformance.model.values import NOT_REPORTED, Json, loads, same
from conformance.model.verdict import Result, Verdict
from conformance.triage.shapes import Harm, Symptom, of_values, shape

DIFFERENCES: Final = (DEPARTS_FROM_GOLDEN, MODES_DISAGREE, CHANGED_BY_EDIT)
"""The kinds of fault that say that something differs, and not how."""


@dataclass(frozen=True)
class Consequence:
    harm: Harm = ""
    spreads: bool = False
    """Whether it changes what the flow goes on to do, and so explains other differences in the same run."""
    shape: str = ""
    """The name of the symptom that a difference has when this is its cause."""


CONSEQUENCES: Final = {
    "result-lost": Consequence("loses"),
    "text-altered": Consequence("loses"),
    "late-effect": Consequence("invents", spreads=True),
    "model-called": Consequence("invents", spreads=True),
    "model-answers": Consequence("invents", spreads=True),
    "invented": Consequence("invents", spreads=True),
    "not-empty": Consequence("invents", spreads=True),
    "no-hits": Consequence("loses", spreads=True),
    "document-missed": Consequence("loses", spreads=True),
    "result-unbound": Consequence("loses", spreads=True),
    "wrong-start": Consequence(spreads=True),
    "over-budget": Consequence(spreads=True),
    "walk-varies": Consequence(spreads=True),
    "abort-hidden": Consequence("loses", spreads=True, shape="not-failed"),
    "failure-hidden": Consequence("invents", spreads=True),
    "not-joined": Consequence(spreads=True),
    "misfiled": Consequence("loses"),
    "never-sent": Consequence("loses", spreads=True, shape="tool-call-missing"),
    "sent-again": Consequence("invents", spreads=True, shape="tool-call-repeated"),
    "result-made-up": Consequence("invents", spreads=True),
    "model-not-asked": Consequence("loses", spreads=True),
    "forced": Consequence("invents", spreads=True),
    "request-dropped": Consequence("loses"),
}
"""By kind of fault. One that is not here harms no data and explains nothing."""

_VERBS: Final = ("aborts", "calls", "does", "goes", "makes", "misses", "warns", "yields")
"""A message that starts with one of these lacks its subject."""


def consequence_of(kind: str) -> Consequence:
    return CONSEQUENCES.get(kind, Consequence())


@dataclass(frozen=True)
class Sides:
    """The whole values of which a verdict shows at most the start."""

    due: Json
    actual: Json


def sides_of(run: ModeRun, verdict: Verdict) -> Sides | None:
    """None unless the verdict is of a difference that its run still shows."""
    aspect = verdict.aspect
    if verdict.kind not in DIFFERENCES or aspect not in ASPECTS:
        return None
    actual = run.aspect(aspect)
    if verdict.kind == DEPARTS_FROM_GOLDEN:
        candidates = [Sides((run.case.golden or {}).get(aspect, NOT_REPORTED), actual)]
    elif verdict.kind == MODES_DISAGREE:
        candidates = [Sides(peer.aspect(aspect), actual) for peer in run.peers]
    elif has_plainer_twin(run.case):
        candidates = [Sides(run.aspect(aspect, run.twin), actual)]
    else:
        candidates = [Sides(actual, run.aspect(aspect, run.twin))]
    for sides in candidates:
        if sides.due is not NOT_REPORTED and sides.actual is not NOT_REPORTED and not same(sides.due, sides.actual):
            return sides
    return None


def derailment(run: ModeRun) -> Symptom | None:
    """What went wrong so badly that nothing else in this run shows a bug of its own."""
    if not run.reply.answered:
        return Symptom(run.reply.outcome, f"the run gives no answer ({run.reply.outcome})", telling=True)
    for call in run.model_calls:
        if _is_unasked(call, run.facts):
            words = "the model is called where no step asks for it"
            return Symptom("model-unasked", words, "invents", telling=True, prompt=request_text(call))
    if _aborts_without_cause(run):
        # Two aborts are one bug where the runtime says the same of both, but for their names and numbers.
        names = set(re.findall(r"\w+", run.case.source))
        wording = [word for word in re.findall(r"[^\W\d]+", run.reply.diagnostic) if word not in names]
        return Symptom(f"aborts: {' '.join(wording)}", "a sound flow is aborted", telling=bool(wording))
    return None


def _is_unasked(call: Call, facts: Facts) -> bool:
    """A step's prompt may be garbled or lack a value, but it keeps most of its words."""
    if not facts.parsed:
        return facts.cognitive is False
    if facts.has("use:undispatched"):
        # The dispatch law lets such a call go to the model.
        return False
    text = request_text(call)
    for site in facts.sites:
        words = [fragment for fragment in site.fragments if fragment.isascii()]
        if site.kind == "model" and 2 * sum(word in text for word in words) >= len(words):
            return False
    return True


def _aborts_without_cause(run: ModeRun) -> bool:
    if run.completed or run.case.abort or any(call.failed for call in run.calls):
        return False
    golden = run.case.golden or {}
    departed = [aspect for aspect in golden if as_golden(run, aspect).status == "fail"]
    if "outcome" in golden:
        return "outcome" in departed
    if golden and not departed:
        # It did all that was due, as when a budget stops it, and it is the other mode that goes too far.
        return False
    if not golden and run.facts.has("budget"):
        # Nothing says whether the budget was spent, so the mode that goes on may be the wrong one.
        return False
    return any(peer.completed for peer in run.peers)


def symptom_of(run: ModeRun | None, verdict: Verdict) -> Symptom:
    """`run` is None for a verdict on the compiler."""
    if verdict.kind == RUN_DIFFERS and run and run.rough:
        return _of_rough_run(run.rough, verdict)
    if verdict.kind not in DIFFERENCES:
        return _in_the_clauses_words(verdict)
    noun = NOUNS.get(verdict.aspect, verdict.aspect) or "behaviour"
    sides = sides_of(run, verdict) if run else None
    if run is None or sides is None:
        return Symptom(f"other-{verdict.aspect}", f"the run has the wrong {noun}")
    symptom = shape(verdict.aspect, run.case, sides.due, sides.actual)
    if verdict.kind == CHANGED_BY_EDIT:
        return replace(symptom, words=f"after an edit that cannot matter, {symptom.words}")
    if verdict.kind == MODES_DISAGREE and not symptom.telling and run.mode.core:
        # Neither is known to be right, so what one lacks may be what the other invents.
        return Symptom(f"other-{verdict.aspect}", f"the modes disagree in their {noun}", symptom.harm)
    return symptom


def what_happened(result: Result, bug: Signature) -> str:
    """What the runtime did in the first run that shows the bug. A fix list weighs all runs, so its words may differ."""
    verdict = result.failures_of(bug)[0]
    run = next((run for run in ModeRun.each(result.trial) if run.mode.name == verdict.mode), None)
    derailed = derailment(run) if run and verdict.kind in DIFFERENCES else None
    return (derailed or symptom_of(run, verdict)).words


def _of_rough_run(rough: ModeRun, verdict: Verdict) -> Symptom:
    """The clause's words say what was rough. What became of the data is read from the values."""
    if verdict.aspect == "diagnostic" and not rough.reply.diagnostic.strip():
        # What made the flow abort does not matter to this bug.
        words = CLAUSES["failure.reported"].kinds["no-diagnostic"]
        return Symptom(words, words, telling=True)
    symptom = _in_the_clauses_words(verdict)
    if verdict.aspect not in ("text", "tools", "prompts", "rows", "result"):
        return symptom
    if is_partly_left(verdict.actual):
        return replace(symptom, harm="loses")
    with suppress(ValueError):
        return replace(symptom, harm=of_values("a value", loads(verdict.expected), loads(verdict.actual)).harm)
    return symptom


def _in_the_clauses_words(verdict: Verdict) -> Symptom:
    words = verdict.message
    if words.partition(" ")[0] in _VERBS:
        words = f"the {'compiler' if verdict.mode == COMPILE else 'runtime'} {words}"
    consequence = consequence_of(verdict.kind)
    with suppress(ValueError):
        shown = of_values("a value", loads(verdict.expected), loads(verdict.actual))
        if consequence.harm and shown.telling:
            return replace(shown, words=words)
    # A check names an aspect where its kind alone may hold several bugs.
    return Symptom(consequence.shape or verdict.message, words, consequence.harm, telling=not verdict.aspect)
