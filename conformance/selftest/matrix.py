"""The kill matrix: what became of each subject, and whether the suite has passed its own test."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from conformance.clauses import CERTIFIED_CLAUSES
from conformance.model.values import Json
from conformance.selftest.subjects import Subject

State = Literal["killed", "survived", "undeclared", "certified", "accused", "unexercised", "skipped", "incomplete"]


@dataclass(frozen=True)
class Stray:
    """A verdict that a subject's declaration does not account for."""

    clause: str
    mode: str
    case: str
    message: str
    expected: str = ""
    actual: str = ""


@dataclass(frozen=True)
class Row:
    subject: Subject
    cases: int = 0
    """How many cases were run on it."""
    killers: tuple[str, ...] = ()
    """The cases that failed its first clause."""
    tripped: dict[str, int] = field(default_factory=dict)
    """For each clause, how many cases failed it."""
    strays: tuple[Stray, ...] = ()
    """The first for each clause, among those that recurred on a fresh runtime."""
    passing: tuple[Stray, ...] = ()
    """Those that did not recur."""
    fault: str = ""
    """Why its run is incomplete."""
    together: str = ""
    """The runner in which it was joined with other variations, whose figures these are."""

    @property
    def state(self) -> State:
        if self.fault:
            return "incomplete"
        if self.subject.obstacle:
            return "skipped"
        if self.subject.kind == "mutant":
            if not self.killers:
                return "survived"
            return "undeclared" if self.strays else "killed"
        if self.strays:
            return "accused"
        return "certified" if self.cases else "unexercised"

    @property
    def good(self) -> bool:
        return self.state in ("killed", "certified")


@dataclass(frozen=True)
class Matrix:
    control: Row
    """The reference itself. Unless it is clean, no failure of a mutant is due to its fault."""
    rows: tuple[Row, ...]
    whole: bool
    """Whether every mutant was run, so that every clause has to kill one."""
    seconds: float = 0.0
    recorded_clauses: tuple[str, ...] = ()
    """Those whose capability the reference lacks. Only the recorded run of a real runtime shows them."""
    recorded_cases: tuple[str, ...] = ()
    """Those that need such a capability, and were left out."""

    @property
    def due(self) -> list[str]:
        """The clauses that have to kill a mutant."""
        binding = [name for name, clause in CERTIFIED_CLAUSES.items() if clause.level != "compat"]
        return [name for name in binding if name not in self.recorded_clauses]

    @property
    def kills(self) -> dict[str, list[str]]:
        """For each clause, the mutants that name it first and that it caught."""
        kills: dict[str, list[str]] = {clause: [] for clause in CERTIFIED_CLAUSES}
        for row in self.rows:
            if row.state in ("killed", "undeclared") and row.subject.first_clause in kills:
                kills[row.subject.first_clause].append(row.subject.name)
        return kills

    @property
    def idle(self) -> list[str]:
        """The must and should clauses that kill no mutant."""
        if not self.whole:
            return []
        kills = self.kills
        return [clause for clause in self.due if not kills[clause]]

    @property
    def status(self) -> Literal["passed", "failed", "incomplete"]:
        rows = (self.control, *self.rows)
        if any(row.fault for row in rows):
            return "incomplete"
        tried = [row for row in rows if row.state != "skipped"]
        if tried == [self.control] and self.rows:
            return "incomplete"
        return "passed" if all(row.good for row in tried) and not self.idle else "failed"

    @property
    def exit_code(self) -> int:
        return {"passed": 0, "failed": 1, "incomplete": 3}[self.status]

    def of(self, kind: str) -> list[Row]:
        return [row for row in self.rows if row.subject.kind == kind]

    def data(self) -> dict[str, Json]:
        return {
            "status": self.status,
            "seconds": round(self.seconds, 1),
            "control": _data(self.control),
            "mutants": {row.subject.name: _data(row) for row in self.of("mutant")},
            "variations": {row.subject.name: _data(row) for row in self.of("variation")},
            "kills": self.kills,
            "idle_clauses": self.idle,
            "recorded_clauses": list(self.recorded_clauses),
            "recorded_cases": list(self.recorded_cases),
        }


def _data(row: Row) -> dict[str, Json]:
    return {"state": row.state, **{name: value for name, value in asdict(row).items() if name != "subject"}}
