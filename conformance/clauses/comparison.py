"""Comparing an aspect of one mode's run with the golden and with the other modes, and showing what differs."""

import hashlib
import re
from typing import Final

from conformance.clauses.allowances import ALLOWANCES
from conformance.clauses.aspects import matches
from conformance.clauses.declaration import DEPARTS_FROM_GOLDEN, MODES_DISAGREE
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation
from conformance.model.values import NOT_REPORTED, Json, canonical, same

SHOWN: Final = 300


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


def difference(kind: str, aspect: str, expected: Json, actual: Json) -> Violation:
    """Two values side by side. Long lists are shown from the place where they part."""
    if isinstance(expected, list) and isinstance(actual, list) and len(canonical(expected)) > SHOWN // 2:
        alike = 0
        while alike < min(len(expected), len(actual)) and same(expected[alike], actual[alike]):
            alike += 1
        if alike:
            lead = f"after {alike} alike: "
            return Violation(
                kind, expected=lead + show(expected[alike:]), actual=lead + show(actual[alike:]), aspect=aspect
            )
    return Violation(kind, expected=show(expected), actual=show(actual), aspect=aspect)


def as_golden(run: ModeRun, aspect: str) -> Outcome:
    """Compare one aspect with the golden. What a mode does not report is not compared."""
    golden = run.case.golden or {}
    if aspect not in golden:
        return NOT_APPLICABLE
    actual = run.aspect(aspect)
    if actual is NOT_REPORTED:
        return NOT_APPLICABLE
    if matches(aspect, golden[aspect], actual, run.case):
        return HELD
    if aspect in ALLOWANCES and ALLOWANCES[aspect](run, golden[aspect]):
        return HELD
    if aspect == "outcome" and run.reply.diagnostic:
        actual = f"{actual}: {run.reply.diagnostic}"
    return difference(DEPARTS_FROM_GOLDEN, aspect, golden[aspect], actual)


def agree(run: ModeRun, aspect: str, peers: list[ModeRun] | None = None) -> Outcome:
    """Compare one aspect across modes. A golden says which is wrong; without one, all are."""
    if peers is None:
        peers = run.peers
    mine = run.aspect(aspect)
    reporting = [peer for peer in peers if peer.aspect(aspect) is not NOT_REPORTED]
    if mine is NOT_REPORTED or not reporting or run.noisy(aspect):
        return NOT_APPLICABLE
    differing = [peer for peer in reporting if not same(mine, peer.aspect(aspect))]
    if not differing:
        # Two modes that both did nothing have not been shown to agree.
        return NOT_APPLICABLE if mine in ([], {}) else HELD
    # No golden holds whole turns, so the prompts arbitrate for them.
    arbiter = "prompts" if aspect == "turns" else aspect
    against_golden = as_golden(run, arbiter)
    if isinstance(against_golden, Violation):
        return against_golden
    if against_golden == HELD:
        # A peer that departs from the golden has the fault alone.
        differing = [peer for peer in differing if as_golden(peer, arbiter) == HELD]
    if not differing:
        return HELD
    return difference(MODES_DISAGREE, aspect, differing[0].aspect(aspect), mine)
