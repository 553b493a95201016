"""The programs that showed something new, which a campaign keeps in its folder and the next one draws on.

A black box gives no coverage. But where a runtime words something itself, in a diagnostic, a prompt or a value, new
words mean that it went a new way.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final

from conformance.files import cannot_write, read_text
from conformance.model.observation import Trial
from conformance.model.scripts import request_text
from conformance.report.folder import EXPLORED, OutFolder
from conformance.triage.wording import own_words, vocabulary

MOST_PROGRAMS: Final = 5_000
LONGEST_PROGRAM: Final = 8_000
"""In characters, with its world. A longer one is not kept, though what it showed is."""

_LARGEST_FILE: Final = 512 * 1024**2
_WORDS_OF_A_DIAGNOSTIC: Final = 14
_WORDS_OF_A_REQUEST: Final = 6


def behaviours(trial: Trial) -> Iterator[str]:
    """What the runtime said in its own words, and the kinds of reply that it gave."""
    given = vocabulary(trial.case)
    for run in trial.observations:
        reply = run.reply
        parts = {
            "tokens": reply.tokens,
            "blame": reply.blame,
            "envelopes": reply.envelopes,
            "offers": reply.tool_requests,
        }
        held = [name for name, part in parts.items() if isinstance(part, tuple | list | dict) and part]
        yield f"reply: {' '.join([run.mode, reply.outcome, *held])}"
        if reply.diagnostic:
            yield f"diagnostic: {' '.join(own_words(reply.diagnostic, given)[:_WORDS_OF_A_DIAGNOSTIC])}"
        for call in run.calls:
            if words := own_words(request_text(call), given)[:_WORDS_OF_A_REQUEST]:
                yield f"{call.kind} request: {' '.join(words)}"


def is_a_behaviour(shown: str) -> bool:
    """As against a pair of constructs."""
    return ": " in shown


@dataclass(frozen=True)
class Kept:
    shows: tuple[str, ...]
    text: str = ""
    """A case file. Empty for a program that was too long to keep."""


class Novelties:
    """What has been shown, and the programs that first showed it. It stops growing, so that a long run stays flat."""

    def __init__(self, kept: Iterable[Kept] = ()) -> None:
        self.kept: list[Kept] = []
        self.shown: set[str] = set()
        for each in kept:
            self.add(each)

    def new_among(self, shows: Iterable[str]) -> tuple[str, ...]:
        new = sorted(set(shows) - self.shown)
        if len(self.kept) < MOST_PROGRAMS:
            return tuple(new)
        # The pairs are finite, and a runtime's words are not.
        return tuple(each for each in new if not is_a_behaviour(each))

    def add(self, offered: Kept) -> Kept | None:
        """What of it is kept, if it shows anything new."""
        new = self.new_among(offered.shows)
        if not new:
            return None
        has_room = len(offered.text) <= LONGEST_PROGRAM and len(self.kept) < MOST_PROGRAMS
        self.kept.append(Kept(new, offered.text if has_room else ""))
        self.shown.update(new)
        return self.kept[-1]


class KeptFile:
    """The folder's file of kept programs, one to a line, as far as they were run on one runner."""

    def __init__(self, out: OutFolder, runner: str) -> None:
        self._out, self._runner = out, runner
        self.novelties = Novelties()
        path = out.path / EXPLORED
        text = read_text(path, _LARGEST_FILE) if path.exists() else ""
        # A campaign that was killed leaves half a line, and losing one costs only a run.
        self._ends_a_line = text.endswith("\n") or not text
        for line in text.split("\n"):
            match _json_or_none(line):
                case {"runner": str(on), "shows": list(shows), "case": str(case)} if on == runner:
                    self.novelties.add(Kept(tuple(map(str, shows)), case))

    def add(self, offered: Kept) -> None:
        """Workers do not hear of each other, so what is new to one may be known."""
        kept = self.novelties.add(offered)
        if kept is None:
            return
        line = json.dumps({"runner": self._runner, "shows": kept.shows, "case": kept.text})
        path = self._out.claim(EXPLORED)
        try:
            with path.open("a", encoding="ascii") as file:
                file.write(f"{line}\n" if self._ends_a_line else f"\n{line}\n")
        except OSError as error:
            raise cannot_write(path, error) from None
        self._ends_a_line = True


def _json_or_none(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
