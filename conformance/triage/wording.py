"""A runtime's own words: those of a text that the case did not give it. They tell one of its paths from another."""

import re
from collections.abc import Collection
from typing import Final

from conformance.model.case import Case
from conformance.model.modes import MODES
from conformance.model.observation import Trial
from conformance.model.values import canonical

SAYS: Final = "says:"
"""Begins the feature that tells what a diagnostic says."""

_WORD: Final = re.compile(r"(?<![\w\\])[A-Za-z_]{2,40}(?!\w)")
_OPENING: Final = 8
_WORDS_APART: Final = 14
"""Enough to get past the words in which a runtime wraps every crash, to those that tell one from another."""


def vocabulary(case: Case) -> frozenset[str]:
    scripts = [script.reply or "".join(script.tokens or ()) for script in (*case.model, *case.tools)]
    rows = [table.rows for table in case.tables.values()]
    data = canonical([case.args, rows]).replace("\\n", " ")
    return frozenset(_WORD.findall(" ".join([case.source.replace("\\n", " "), data, *scripts])))


def own_words(text: str, given: Collection[str]) -> list[str]:
    """A word with a digit in it may be an id, and is left out."""
    return [word for word in _WORD.findall(text) if word not in given]


def words_apart(trial: Trial) -> str:
    """The first of its own words that one core mode's diagnostic has and another's lacks."""
    given = vocabulary(trial.case)
    said = [own_words(run.reply.diagnostic, given) for run in trial.observations if MODES[run.mode].core]
    apart = [word for words in said for word in words if not all(word in others for others in said)]
    return "-".join(apart[:_WORDS_APART]).lower()


def opening(diagnostic: str) -> str:
    """Its first words. Further on it quotes data, which differs from program to program where the bug is one."""
    # Names stand in quotes, as a rule.
    unquoted = re.sub(r"'[^' ]*'|`[^`]*`", "", diagnostic)
    return "-".join(_WORD.findall(unquoted)[:_OPENING]).lower()
