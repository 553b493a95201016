"""The user's files as cases. One that is refused does not stop the rest."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from conformance.adapters import Identity, Target
from conformance.corpus.addresses import without_passwords
from conformance.corpus.front_matter import has_front_matter
from conformance.files import read_text
from conformance.model.case import Case
from conformance.model.errors import InputError, suggest
from conformance.model.run import Stage
from conformance.model.values import encodable
from conformance.programs.cases.case_file import read_case_file
from conformance.programs.cases.plain import PlainProgram, read_program
from conformance.programs.compiler import Compiler
from conformance.programs.guard.sql import tables_made
from conformance.programs.options import CheckOptions
from conformance.programs.paths import files_by_id
from conformance.programs.refusal import Refusal
from conformance.report.text import count


@dataclass(frozen=True)
class RefusedFile:
    path: str
    blocker: str
    message: str


@dataclass
class Selection:
    files: dict[str, Path] = field(default_factory=dict)
    """Every file that was looked at, by its id."""
    identity: Identity | None = None
    """Which runtime compiled them, if that is known by now."""
    cases: list[Case] = field(default_factory=list)
    programs: list[PlainProgram] = field(default_factory=list)
    refused: list[RefusedFile] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """For each file, how what ran differs from what is written."""
    paths: dict[str, str] = field(default_factory=dict)
    """For each case, by its id, the file that it came from."""
    flows: set[str] = field(default_factory=set)
    """The flows that `--flow` could name."""
    parameters: set[str] = field(default_factory=set)
    """The parameters of the chosen flows."""

    @property
    def stage(self) -> Stage:
        if not self.refused:
            return Stage("programs", "completed", detail=count(len(self.cases), "case"))
        blockers = tuple(sorted({refused.blocker for refused in self.refused}))
        detail = f"Refused, and so not checked: {count(len(self.refused), 'file')}."
        return Stage("programs", "blocked", blockers, detail)

    def add(self, place: str, case: Case, parameters: tuple[str, ...], notes: tuple[str, ...]) -> None:
        self.cases.append(case)
        self.paths[case.id] = place
        self.parameters.update(parameters)
        if notes:
            self.notes[place] = list(notes)


def read_sql(path: Path) -> str:
    sql = read_text(path)
    try:
        tables_made(sql)
    except Refusal as refusal:
        raise InputError(f"{path}:{refusal.line}: {refusal}") from None
    return sql


def take_programs(paths: Sequence[Path], target: Target, options: CheckOptions | None = None) -> Selection:
    """The one way to take users' programs: each file in `paths`, or below them, as safe cases or as a refusal.

    Raises `InputError` for a path with no program, and for an option that fits none of the files.
    """
    files = files_by_id(paths)
    with closing(Compiler(target)) as compiler:
        selection = _select(files, compiler, options or CheckOptions())
    selection.identity = compiler.identity()
    return selection


def _select(files: dict[str, Path], compiler: Compiler, options: CheckOptions) -> Selection:
    selection = Selection(files=files)
    for name, path in files.items():
        place = encodable(str(path))
        try:
            _take(selection, name, path, compiler, options)
        except Refusal as refusal:
            where = f"{place}:{refusal.line}" if refusal.line else place
            selection.refused.append(RefusedFile(place, refusal.blocker, encodable(f"{where}: {refusal}")))
        except InputError as error:
            # That is a fault of the runner, which every other file would meet too.
            if error.blocker.startswith(("adapter", "runner")):
                raise
            message = without_passwords(encodable(str(error)))
            if not message.startswith(place):
                message = f"{place}: {message}"
            selection.refused.append(RefusedFile(place, error.blocker, message))
    if selection.flows:
        _refuse_idle_options(options, selection)
    return selection


def _take(selection: Selection, name: str, path: Path, compiler: Compiler, options: CheckOptions) -> None:
    place = encodable(str(path))
    text = read_text(path)
    if has_front_matter(text):
        guarded = read_case_file(path, name, compiler.policy, options)
        selection.flows.add(guarded.case.flow)
        if options.chooses(guarded.case.flow):
            selection.add(place, guarded.case, guarded.parameters, guarded.notes)
        return
    program = read_program(text, name, place, compiler, options)
    selection.programs.append(program)
    selection.flows.update(program.flows)
    for case in program.cases.values():
        selection.add(place, case, tuple(case.args), program.notes)


def _refuse_idle_options(options: CheckOptions, selection: Selection) -> None:
    # What is asked for may well be in a file that was refused, and then that is the news.
    refusals = "".join(f"\n{refused.message}" for refused in selection.refused)
    if options.flow and options.flow not in selection.flows:
        hint = suggest(options.flow, selection.flows)
        raise InputError(f'--flow: there is no flow "{options.flow}".', hint + refusals)
    for name in sorted(set(options.args) - selection.parameters):
        hint = suggest(name, selection.parameters) or "Leave it out."
        raise InputError(f'--arg: no flow has a parameter "{name}".', hint + refusals)
    if options.sql and not any(case.sql == options.sql for case in selection.cases):
        raise InputError("--sql: no plain program here uses a postgresql store.", "Leave it out." + refusals)
