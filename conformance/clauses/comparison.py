"""One mode's run as a clause sees it, and its comparison with the other modes and the golden."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

from conformance.clauses.aspects import matches, project
from conformance.clauses.declaration import HELD, NOT_APPLICABLE, Outcome, violation
from conformance.model.case import Case
from conformance.model.facts import Facts
from conformance.model.modes import CORE_MODES, STREAMED
from conformance.model.observation import Observation, Reply, Trial
from conformance.model.values import NOT_REPORTED, Json, canonical, same

SHOWN: Final = 300

NOUNS: Final = {
    "tools": "tool requests",
    "turns": "model turns",
    "prompts": "model prompts",
    "hits": "walk",
}


@dataclass(frozen=True)
class Seen:
    trial: Trial
    run: Observation
    _projected: dict[tuple[str, int], Json] = field(default_factory=dict)

    @classmethod
    def each(cls, trial: Trial) -> list["Seen"]:
        """One for each of a trial's runs. They share their projections, so that each is made once."""
        projected: dict[tuple[str, int], Json] = {}
        return [cls(trial, run, projected) for run in trial.observations]

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def facts(self) -> Facts:
        return self.trial.case.facts

    @property
    def reply(self) -> Reply:
        return self.run.reply

    @property
    def completed(self) -> bool:
        return self.run.reply.outcome == "completed"

    @property
    def streamed(self) -> bool:
        return self.run.mode in STREAMED

    @cached_property
    def peers(self) -> list[Observation]:
        """The runs to compare with. An optional mode never counts against `json` or `sse`."""
        others = [run for run in self.trial.observations if run is not self.run and run.reply.answered]
        if any(run.mode in CORE_MODES for run in self.trial.observations):
            return [run for run in others if run.mode in CORE_MODES]
        return [run for run in others if run.mode != "cli"]

    def aspect(self, name: str, run: Observation | None = None) -> Json:
        run = run or self.run
        key = (name, id(run))
        if key not in self._projected:
            self._projected[key] = project(name, self.case, run)
        return self._projected[key]

    def noisy(self, name: str) -> bool:
        """Whether an aspect differs between two runs of one mode."""
        control = self.trial.control
        return control is not None and any(
            run.mode == control.mode and not equal(self.aspect(name, run), self.aspect(name, control))
            for run in self.trial.observations
        )


def equal(left: Json, right: Json) -> bool:
    if left is NOT_REPORTED or right is NOT_REPORTED:
        return left is right
    return same(left, right)


def clip(text: str) -> str:
    """Shorten text for reading, so that different texts still read differently."""
    if len(text) <= SHOWN:
        return text
    return f"{text[:SHOWN]}... ({len(text)} characters, {hashlib.sha256(text.encode()).hexdigest()[:8]})"


def show(value: Json) -> str:
    return "not reported" if value is NOT_REPORTED else clip(canonical(value))


def names(text: str, name: str) -> bool:
    """Whether text holds a name as a whole word."""
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _differs(message: str, aspect: str, expected: Json, actual: Json) -> Outcome:
    if isinstance(expected, list) and isinstance(actual, list) and len(canonical(expected)) > SHOWN // 2:
        shared = 0
        while shared < min(len(expected), len(actual)) and same(expected[shared], actual[shared]):
            shared += 1
        if shared:
            lead = f"after {shared} alike: "
            want, got = lead + show(expected[shared:]), lead + show(actual[shared:])
            return violation(message, expected=want, actual=got, aspect=aspect)
    return violation(message, expected=show(expected), actual=show(actual), aspect=aspect)


def as_golden(seen: Seen, aspect: str) -> Outcome:
    """Compare one aspect with the golden. What a mode does not report is not compared."""
    golden, actual = seen.case.golden or {}, seen.aspect(aspect)
    if aspect not in golden or actual is NOT_REPORTED:
        return NOT_APPLICABLE
    if matches(aspect, golden[aspect], actual, seen.case):
        return HELD
    if aspect == "outcome" and seen.reply.diagnostic:
        actual = f"{actual}: {seen.reply.diagnostic}"
    return _differs(f"departs from the golden in its {NOUNS.get(aspect, aspect)}", aspect, golden[aspect], actual)


def agree(seen: Seen, aspect: str, peers: list[Observation] | None = None) -> Outcome:
    """Compare one aspect across modes. A golden says which is wrong; without one, all are."""
    mine = seen.aspect(aspect)
    theirs = [
        (run, value)
        for run in (seen.peers if peers is None else peers)
        if (value := seen.aspect(aspect, run)) is not NOT_REPORTED
    ]
    if mine is NOT_REPORTED or not theirs or seen.noisy(aspect):
        return NOT_APPLICABLE
    differing = [(run, value) for run, value in theirs if not same(mine, value)]
    if not differing:
        return NOT_APPLICABLE if mine in ([], {}) else HELD
    arbiter = "prompts" if aspect == "turns" else aspect
    own = as_golden(seen, arbiter)
    if own.status == "fail":
        return own
    if own.status == "pass":
        differing = [pair for pair in differing if as_golden(Seen(seen.trial, pair[0]), arbiter) == HELD]
    if not differing:
        return HELD
    return _differs(f"the modes disagree in their {NOUNS.get(aspect, aspect)}", aspect, differing[0][1], mine)


def worst(*outcomes: Outcome) -> Outcome:
    """The first failure; else the first obstacle; else held, if anything was looked at."""
    for status in ("fail", "blocked", "pass"):
        for outcome in outcomes:
            if outcome.status == status:
                return outcome
    return NOT_APPLICABLE
