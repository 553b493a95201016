"""How a clause is declared. All that the judge, the bench and the reports know of a clause is here."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Final, Literal, TypedDict, TypeVar, Unpack

from conformance.clauses.applicability import EVERY_CASE, OWN_CASES, Applicability
from conformance.clauses.aspects import NOUNS
from conformance.clauses.outcomes import NOT_APPLICABLE, Outcome, Violation
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION
from conformance.model.modes import Mode
from conformance.model.verdict import Level

Law = Literal["mode", "dispatch", "manual"]


@dataclass(frozen=True)
class Source:
    law: Law
    text: str

    def corollary(self, number: int) -> "Source":
        return Source(self.law, f"{self.text}, corollary {number}")

    def with_page(self, page: str) -> "Source":
        return Source(self.law, f"{self.text}; {page}")


MODE_LAW: Final = Source("mode", "mode law")
DISPATCH_LAW: Final = Source("dispatch", "dispatch law")


def manual(page: str) -> Source:
    return Source("manual", page)


DEPARTS_FROM_GOLDEN: Final = "departs-from-golden"
"""A kind of fault of every clause that judges runs, since any case may pin an aspect."""
MODES_DISAGREE: Final = "modes-disagree"
"""A kind of fault of every clause that compares modes."""

CHANGED_BY_EDIT: Final = "changed-by-edit"
"""A kind of fault of every clause that only a golden can show, where a twin's run stands in for the golden."""

_ASPECT: Final = "{aspect}"
"""Stands in a message for the name of the violation's aspect."""


@dataclass(frozen=True)
class BenchNeeds:
    """What the bench has to do for a clause's own cases, beyond running them in each mode."""

    late_effects: bool = False
    """Wait after each reply, for effects that come too late."""
    twin_runs: bool = False
    """Run the case's twin as well."""
    modes_that_drop_arguments: bool = False
    """Run the case even in a mode that is known to drop a request's arguments."""
    flows_that_were_left: bool = False
    """After a client has left, wait for the rest of its flow's calls."""


@dataclass(frozen=True)
class Clause:
    id: str
    level: Level
    statement: str
    source: Source
    check: Callable[[Any], Outcome]
    kinds: dict[str, str] = field(default_factory=dict)
    """The kinds of fault that it can find: each name with its message."""
    applies: Applicability = EVERY_CASE
    """The runs that its check is shown. Its own cases are held to their goldens in any event."""
    yields_to: tuple[str, ...] = ()
    """Narrower clauses. Where one of them applies this one is silent, so that one fault is one finding."""
    edition: int = FIRST_EDITION
    pins: tuple[str, ...] = ()
    """The aspects that the golden of one of its cases holds."""
    compares_modes: bool = False
    """Whether what it states is that the modes agree."""
    plain: bool = False
    """Whether it judges a user's own program, which comes with no expectation."""
    compiler: bool = False
    """Whether it judges the compiler, on its own cases, and so takes a `Trial` in place of a `ModeRun`."""
    command_line: bool = False
    """Whether a run with no server shows enough to judge it."""
    unanswered: bool = False
    """Whether it judges runs that gave no answer."""
    capability: str = ""
    """What a runner has to declare for its cases to run."""
    bench: BenchNeeds = BenchNeeds()
    slow: bool = False
    """Whether a failure costs a time-out."""
    golden_only: bool = False
    arbitrates: bool = False
    """Whether its golden only says which mode is wrong, when modes differ."""
    may_refuse: bool = False
    """Whether refusing to compile one of its cases keeps it."""
    certified: bool = True
    """False for one that says nothing of a runtime, and so has no case, no mutant and no place in a certificate."""

    def pins_of(self, case: Case) -> tuple[str, ...]:
        return self.pins if case.pins is None else case.pins

    def judges_mode(self, mode: Mode) -> bool:
        return mode.served or self.command_line

    def message(self, violation: Violation) -> str:
        """Raises `KeyError` for a kind that the clause does not declare."""
        noun = NOUNS.get(violation.aspect, violation.aspect)
        return self.kinds[violation.kind].replace(_ASPECT, noun)

    def kind_of(self, message: str) -> str:
        """The kind of a failure in a log of version 0.1.0, which holds only its message."""
        for kind, declared in self.kinds.items():
            opening, names_aspect, _ = declared.partition(_ASPECT)
            if message == declared or (names_aspect and message.startswith(opening)):
                return kind
        return "retired-" + hashlib.sha256(message.encode()).hexdigest()[:8]


class Options(TypedDict, total=False):
    """The fields of `Clause` that a declaration may set."""

    applies: Applicability
    yields_to: tuple[str, ...]
    edition: int
    pins: tuple[str, ...]
    compares_modes: bool
    plain: bool
    compiler: bool
    command_line: bool
    unanswered: bool
    capability: str
    bench: BenchNeeds
    slow: bool
    golden_only: bool
    arbitrates: bool
    may_refuse: bool
    certified: bool


DECLARED: Final[dict[str, Clause]] = {}

Check = TypeVar("Check", bound=Callable[[Any], Outcome])


def _kinds(own: dict[str, str], options: Options) -> dict[str, str]:
    """A clause's own kinds of fault, with the shared ones that it can find."""
    kinds = dict(own)
    if options.get("compares_modes"):
        kinds[MODES_DISAGREE] = f"the modes disagree in their {_ASPECT}"
    if not options.get("compiler"):
        kinds[DEPARTS_FROM_GOLDEN] = f"departs from the golden in its {_ASPECT}"
    if options.get("golden_only"):
        kinds[CHANGED_BY_EDIT] = f"an edit that cannot matter changes its {_ASPECT}"
    return kinds


def clause(
    name: str, level: Level, source: Source, *, kinds: dict[str, str] | None = None, **options: Unpack[Options]
) -> Callable[[Check], Check]:
    """Declare a clause. The first paragraph of the check's docstring is its statement."""

    def declare(check: Check) -> Check:
        first_paragraph = (inspect.getdoc(check) or "").split("\n\n")[0]
        statement = " ".join(first_paragraph.split())
        DECLARED[name] = Clause(name, level, statement, source, check, _kinds(kinds or {}, options), **options)
        return check

    return declare


def golden_clause(name: str, level: Level, source: Source, statement: str, **options: Unpack[Options]) -> None:
    """Declare a clause that only a golden can show."""
    options = {**options, "applies": OWN_CASES, "golden_only": True}
    DECLARED[name] = Clause(name, level, statement, source, lambda run: NOT_APPLICABLE, _kinds({}, options), **options)
