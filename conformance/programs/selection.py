"""What was made of users' files: their cases, where each came from, and the files that were refused."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from conformance.adapters import Identity, Target
from conformance.adapters.manifest import load_manifest
from conformance.bench.addresses import TEMPORARY
from conformance.corpus.expression import matcher
from conformance.corpus.facts import plain_facts
from conformance.model.case import Case
from conformance.model.errors import InputError
from conformance.model.run import Stage
from conformance.model.values import encodable
from conformance.model.verdict import Result
from conformance.programs.cases.plain import PlainProgram
from conformance.programs.guard import SHARED_PREFIX
from conformance.programs.places import Origin
from conformance.programs.refusal import Refusal
from conformance.programs.slips import slips_in
from conformance.programs.world.schema import needs_postgresql
from conformance.report.text import count


@dataclass(frozen=True)
class RefusedFile:
    path: str
    blocker: str
    message: str

    @classmethod
    def of(cls, path: str, refusal: Refusal) -> "RefusedFile":
        return cls(path, refusal.blocker, encodable(refusal.message))


@dataclass
class Selection:
    files: dict[str, Path] = field(default_factory=dict)
    """Every file that was looked at, by its id. A case's id is its file's, perhaps with a colon and more."""
    identity: Identity | None = None
    """None if the runtime does not say what it is, which a run will then explain."""
    cases: list[Case] = field(default_factory=list)
    origins: dict[str, Origin] = field(default_factory=dict)
    """By the id of the case."""
    programs: list[PlainProgram] = field(default_factory=list)
    refused: list[RefusedFile] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """For each file, how what ran differs from what is written."""

    @property
    def stage(self) -> Stage:
        if not self.refused:
            return Stage("programs", "completed", detail=count(len(self.cases), "case"))
        blockers = tuple(sorted({refused.blocker for refused in self.refused}))
        detail = f"Refused, and so not checked: {count(len(self.refused), 'file')}."
        return Stage("programs", "blocked", blockers, detail)

    def cases_of(self, program: PlainProgram) -> list[Case]:
        return self._by_program.get(id(program.places), [])

    @cached_property
    def _by_program(self) -> dict[int, list[Case]]:
        """To search all the cases for each program would take quadratic time."""
        found = defaultdict(list)
        for case in self.cases:
            found[id(self.origins[case.id].program)].append(case)
        return found

    def label(self, case: Case) -> str:
        """What tells a case from the others of its program."""
        return self.origins[case.id].scenario or case.flow.removeprefix(SHARED_PREFIX)

    def matching(self, expression: str) -> list[Case]:
        """The cases that a `-k` selects. Raises `InputError` if there are none."""
        if not expression:
            return self.cases
        matches = matcher(expression)
        if chosen := [case for case in self.cases if matches(f"{case.id} {case.clause}")]:
            return chosen
        hint = "It is matched against ids, which hold the names of scenarios, and clauses."
        raise InputError(f'-k "{expression}" selects no case.', hint, blocker="no_cases")

    def seeds(self) -> tuple[Case, ...]:
        """The cases that run a flow, each with its world and with nothing that is expected of it."""
        return tuple(_as_seed(case) for case in self.cases if not case.compile)

    def slips(self, result: Result) -> list[RefusedFile]:
        """Those that only a run shows."""
        origin = self.origins.get(result.id)
        if origin is None:
            return []
        return [RefusedFile.of(origin.program.path, slip) for slip in slips_in(result.trial, origin)]

    def target_for(self, target: Target) -> Target:
        """With a PostgreSQL server of our own, where the runner would read a dump as SQLite."""
        if target.database_url or target.url or load_manifest(target.runner).database != "sqlite":
            return target
        if any(map(needs_postgresql, {case.sql for case in self.cases})):
            return replace(target, database_url=TEMPORARY)
        return target


def _as_seed(case: Case) -> Case:
    return Case(
        case.id,
        case.source,
        flow=case.flow,
        args=case.args,
        needs=case.needs,
        fresh=case.fresh,
        plain=True,
        tables=case.tables,
        sql=case.sql,
        model=case.model,
        tools=case.tools,
        facts=plain_facts(case.source, case.flow),
    )
