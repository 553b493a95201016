"""The files and folders that the user names, as cases. One that is refused does not stop the rest."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from conformance.corpus.reader import OPEN, has_front_matter
from conformance.files import read_text
from conformance.model.case import Case
from conformance.model.errors import InputError, suggest
from conformance.model.run import Stage
from conformance.model.values import encodable
from conformance.programs.compiler import Compiler
from conformance.programs.plain import Program, Wishes, read_program
from conformance.programs.refusal import Refusal, without_passwords
from conformance.programs.replay import read_replay
from conformance.programs.sql import tables_made
from conformance.report.folder import INVENTORY
from conformance.report.text import count


@dataclass(frozen=True)
class Refused:
    path: str
    blocker: str
    message: str


@dataclass
class Selection:
    cases: list[Case] = field(default_factory=list)
    programs: list[Program] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """For each file, how what ran differs from what is written."""

    @property
    def stage(self) -> Stage:
        if not self.refused:
            return Stage("programs", "completed", detail=count(len(self.cases), "case"))
        blockers = tuple(sorted({refused.blocker for refused in self.refused}))
        return Stage(
            "programs", "blocked", blockers, f"Refused, and so not checked: {count(len(self.refused), 'file')}."
        )


def _below(folder: Path) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.", "Check its permissions.")

    for here, folders, files in os.walk(folder, onerror=unreadable):
        # The witnesses of an earlier run are not the user's programs.
        folders[:] = sorted(f for f in folders if f[0] != "." and not os.path.lexists(Path(here, f, INVENTORY)))
        yield from (Path(here, name) for name in sorted(files) if name.endswith(".axon") and name[0] != ".")


def files_by_id(paths: Sequence[Path]) -> dict[str, Path]:
    """Each file once, under its name below the given folder, or its whole path where two share that."""
    named: dict[str, tuple[Path, Path]] = {}
    for path in paths:
        files = list(_below(path)) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: holds no .axon file.", "Check the path.", blocker="no_cases")
        for file in files:
            named.setdefault(os.path.realpath(file), (file.relative_to(path if path.is_dir() else path.parent), file))
    taken = Counter(short.with_suffix("") for short, _ in named.values())
    found: dict[str, Path] = {}
    for short, file in named.values():
        # A colon is kept for parting a file from its flow.
        name = encodable((short if taken[short.with_suffix("")] == 1 else file).with_suffix("").as_posix()).replace(
            ":", "_"
        )
        while name in found:
            name += "+"
        found[name] = file
    return found


def read_sql(path: Path) -> str:
    sql = read_text(path)
    try:
        tables_made(sql)
    except Refusal as refusal:
        raise InputError(f"{path}:{refusal.line}: {refusal}") from None
    return sql


def select(files: dict[str, Path], compiler: Compiler, wishes: Wishes) -> Selection:
    """Raises `InputError` for a wish that fits none of the files."""
    selection = Selection()
    flows: set[str] = set()
    parameters: set[str] = set()
    for name, path in files.items():
        place = encodable(str(path))
        try:
            text = read_text(path)
            if has_front_matter(text) or re.search(rf"^[ \t]*{re.escape(OPEN)}[ \t]*$", text, re.MULTILINE):
                case, names, notes = read_replay(path, name, compiler.policy, wishes)
                flows.add(case.flow)
                cases = [case] if wishes.flow in ("", case.flow) else []
            else:
                program = read_program(text, name, place, compiler, wishes)
                selection.programs.append(program)
                flows |= set(program.steps)
                cases, notes = list(program.cases.values()), list(program.notes)
                names = [name for case in cases for name in case.args]
        except Refusal as refusal:
            where = f"{place}:{refusal.line}" if refusal.line else place
            selection.refused.append(Refused(place, refusal.blocker, encodable(f"{where}: {refusal}")))
        except InputError as error:
            if error.blocker.startswith(("adapter", "runner")):
                raise
            message = without_passwords(encodable(str(error)))
            message = message if message.startswith(place) else f"{place}: {message}"
            selection.refused.append(Refused(place, error.blocker, message))
        else:
            selection.cases += cases
            parameters.update(names if cases else ())
            if notes and cases:
                selection.notes[place] = notes
    if flows:
        _fit(wishes, selection, flows, parameters)
    return selection


def _fit(wishes: Wishes, selection: Selection, flows: set[str], parameters: set[str]) -> None:
    # What is asked for may well be in a file that was refused, and then that is the news.
    refusals = "".join(f"\n{refused.message}" for refused in selection.refused)
    if wishes.flow and wishes.flow not in flows:
        raise InputError(f'--flow: there is no flow "{wishes.flow}".', suggest(wishes.flow, flows) + refusals)
    for name in sorted(set(wishes.args) - parameters):
        hint = suggest(name, parameters) or "Leave it out."
        raise InputError(f'--arg: no flow has a parameter "{name}".', hint + refusals)
    if wishes.sql and not any(case.sql == wishes.sql for case in selection.cases):
        raise InputError("--sql: no plain program here uses a postgresql store.", "Leave it out." + refusals)
