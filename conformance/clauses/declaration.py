"""How a clause is declared, and what its check can answer."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeVar

from conformance.model.case import Case
from conformance.model.verdict import Level, Status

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


@dataclass(frozen=True)
class Outcome:
    status: Status | None
    message: str = ""
    expected: str = ""
    actual: str = ""
    aspect: str = ""


HELD: Final = Outcome("pass")
NOT_APPLICABLE: Final = Outcome(None)


def violation(message: str, *, expected: str, actual: str, aspect: str = "") -> Outcome:
    return Outcome("fail", message, expected, actual, aspect)


def blocked(reason: str) -> Outcome:
    return Outcome("blocked", reason)


@dataclass(frozen=True)
class Clause:
    id: str
    level: Level
    statement: str
    source: Source
    check: Callable[[Any], Outcome]
    pins: tuple[str, ...] = ()
    """The aspects that the golden of one of its cases holds."""
    universal: bool = True
    """Whether it judges every case, or only those that name it."""
    compiler: bool = False
    """Whether it judges the compiler, and so takes a `Trial` in place of a `Seen`."""
    cli: bool = False
    """Whether a run from the command line shows enough to judge it."""
    capability: str = ""
    golden_only: bool = False
    arbitrates: bool = False
    """Whether its golden only says which mode is wrong, when modes differ."""
    may_refuse: bool = False
    """Whether refusing to compile one of its cases keeps it."""

    def pins_of(self, case: Case) -> tuple[str, ...]:
        return self.pins if case.pins is None else case.pins


DECLARED: Final[dict[str, Clause]] = {}

Check = TypeVar("Check", bound=Callable[[Any], Outcome])


def clause(name: str, level: Level, source: Source, **options: Any) -> Callable[[Check], Check]:
    """Declare a clause. The first paragraph of the check's docstring is its statement."""

    def declare(check: Check) -> Check:
        statement = " ".join((inspect.getdoc(check) or "").split("\n\n")[0].split())
        DECLARED[name] = Clause(name, level, statement, source, check, **options)
        return check

    return declare


def golden_clause(
    name: str, level: Level, source: Source, statement: str, *, pins: tuple[str, ...], cli: bool = False
) -> None:
    """Declare a clause that only a golden can show."""
    DECLARED[name] = Clause(
        name,
        level,
        statement,
        source,
        lambda _: NOT_APPLICABLE,
        pins,
        universal=False,
        cli=cli,
        golden_only=True,
    )
