"""The one way to take users' programs: their files as safe cases. One that is refused does not stop the rest."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from conformance.adapters import Target
from conformance.corpus.addresses import without_passwords
from conformance.corpus.front_matter import has_front_matter
from conformance.files import read_text
from conformance.language import parse, tree
from conformance.model.case import Case
from conformance.model.errors import InputError, suggest
from conformance.model.values import encodable
from conformance.programs.cases.case_file import read_case_file
from conformance.programs.cases.plain import PlainProgram, flow_case, read_program
from conformance.programs.compiler import Compiler
from conformance.programs.modules import Project
from conformance.programs.options import CheckOptions, read_schema
from conformance.programs.paths import files_by_id
from conformance.programs.places import Origin
from conformance.programs.refusal import Refusal
from conformance.programs.scenarios.cases import flow_of, scenario_case
from conformance.programs.scenarios.file import (
    ScenarioFile,
    is_scenario_file,
    program_of,
    read_scenarios,
    scenario_file_of,
)
from conformance.programs.selection import RefusedFile, Selection
from conformance.programs.world.accesses import in_database
from conformance.programs.world.tables import GivenTables


def take_programs(paths: Sequence[Path], target: Target, options: CheckOptions | None = None) -> Selection:
    """Each file in `paths`, or below them, as safe cases or as a refusal.

    Raises `InputError` for a path with no program, and for an option that fits none of the files.
    """
    return take_files(files_by_id(paths), target, options or CheckOptions())


def take_files(files: dict[str, Path], target: Target, options: CheckOptions) -> Selection:
    """As `take_programs`, for files that have their ids."""
    with closing(Compiler(target)) as compiler:
        intake = _Intake(files, compiler, options)
        for name, path in files.items():
            intake.take_or_refuse(name, path)
        intake.refuse_idle_options()
        return replace(intake.selection, identity=compiler.identity())


class _Intake:
    def __init__(self, files: dict[str, Path], compiler: Compiler, options: CheckOptions) -> None:
        self.selection = Selection(files)
        self._compiler, self._options = compiler, options
        self._read_schema = cache(read_schema)
        self._flows: set[str] = set()
        """The flows that `--flow` could name."""
        self._parameters: set[str] = set()
        """Those that an `--arg` could fill."""
        self._used_sql = False
        self._project = Project()
        # Which files are modules shows only in the files that import them. Their faults are told in their turn.
        for path in files.values():
            with suppress(Refusal, InputError):
                if "import" in read_text(path):
                    self._project.link(path)

    def take_or_refuse(self, name: str, path: Path) -> None:
        place = encodable(str(path))
        try:
            self._take(name, path)
        except Refusal as refusal:
            self.selection.refused.append(RefusedFile.of(place, refusal))
        except InputError as error:
            # That is a fault of the runner, which every other file would meet too.
            if error.blocker.startswith(("adapter", "runner")):
                raise
            message = without_passwords(encodable(str(error)))
            if message.startswith("--"):
                message = f"{place}: {message}"
            self.selection.refused.append(RefusedFile(place, error.blocker, message))

    def _take(self, name: str, path: Path) -> None:
        if is_scenario_file(path):
            # It is here only if it has no program, which this says.
            program_of(path)
        scenario_file = scenario_file_of(path)
        if not has_front_matter(read_text(path)):
            self._take_plain(name, path, read_scenarios(scenario_file) if scenario_file else ScenarioFile())
            return
        if scenario_file:
            cause = f"{scenario_file}: {path.name} is a case, with a world of its own."
            raise InputError(cause, "Move its front matter into a scenario.")
        guarded = read_case_file(path, name, self._project, self._compiler.policy, self._options)
        self._flows.add(guarded.case.flow)
        if self._options.chooses(guarded.case.flow):
            self._parameters.update(guarded.parameters)
            self._add(guarded.case, guarded.origin, guarded.notes)

    def _take_plain(self, name: str, path: Path, file: ScenarioFile) -> None:
        linked = self._project.link(path)
        if self._project.is_module(path) and not file.scenarios:
            flows = [each for each in parse(linked.source).all(tree.Declaration) if each.construct.keyword == "flow"]
            if not any(linked.places.is_own(flow.line) for flow in flows):
                return
        options = self._options
        if file.sql_file and not options.schema:
            options = replace(options, schema=self._read_schema(file.sql_file))
        has_sql = bool(options.schema) or any(scenario.entry.sql for scenario in file.scenarios)
        with linked.places.placing_refusals():
            program = read_program(linked, name, self._compiler, options, has_sql=has_sql)
            self._flows.update(program.own_flows, (flow_of(scenario, program) for scenario in file.scenarios))
            stores = in_database(program.whole)
            needed = options.schema.for_stores(stores)
            if needed:
                options.schema.refuse_rows_without_a_table(stores)
            cases = self._scenario_cases(program, file, options) or self._flow_cases(program, options)
        self._used_sql = self._used_sql or any(needed and case.sql for case, _ in cases)
        self.selection.programs.append(program)
        notes = (*program.notes, *needed.notes)
        for case, origin in cases:
            self._add(case, origin, notes)

    def _scenario_cases(
        self, program: PlainProgram, file: ScenarioFile, options: CheckOptions
    ) -> list[tuple[Case, Origin]]:
        cases = []
        for scenario in file.scenarios:
            if options.chooses(flow_of(scenario, program)):
                case = scenario_case(scenario, program, options)
                self._parameters.update(case.args.keys() - scenario.entry.args.keys())
                cases.append((case, Origin(program.places, scenario.settings, scenario.name)))
        return cases

    def _flow_cases(self, program: PlainProgram, options: CheckOptions) -> list[tuple[Case, Origin]]:
        """With made-up arguments and rows."""
        cases = []
        given = GivenTables(options.schema, made_up_rows=not options.schema)
        for flow in filter(options.chooses, program.own_flows):
            case = flow_case(program, flow, options.args, given)
            self._parameters.update(case.args)
            cases.append((case, Origin(program.places)))
        return cases

    def _add(self, case: Case, origin: Origin, notes: tuple[str, ...]) -> None:
        if self._options.for_snapshots:
            case = replace(case, system_prompts=True)
        self.selection.cases.append(case)
        self.selection.origins[case.id] = origin
        if notes:
            self.selection.notes[origin.program.path] = list(notes)

    def refuse_idle_options(self) -> None:
        options = self._options
        if not self._flows:
            return
        # What is asked for may well be in a file that was refused, and then that is the news.
        refusals = "".join(f"\n{refused.message}" for refused in self.selection.refused)
        if options.flow and options.flow not in self._flows:
            hint = suggest(options.flow, self._flows)
            raise InputError(f'--flow: there is no flow "{options.flow}".', hint + refusals)
        if not self.selection.cases:
            return
        for name in sorted(set(options.args) - self._parameters):
            if any(name in case.args for case in self.selection.cases):
                raise InputError(f'--arg: every scenario sets "{name}" itself.', "Change it there." + refusals)
            hint = suggest(name, self._parameters) or "Leave it out."
            raise InputError(f'--arg: no flow has a parameter "{name}".', hint + refusals)
        if options.schema and not self._used_sql:
            stores = {store for program in self.selection.programs for store in in_database(program.whole)}
            if not stores:
                raise InputError("--sql: no plain program here uses a postgresql store.", "Leave it out." + refusals)
            cause = f"--sql: it has no table for the stores of the flows that run ({', '.join(sorted(stores))})."
            raise InputError(cause, "A table has its store's name." + refusals)
