"""Finding and reading `NAME.scenarios.toml`."""

import datetime
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import BeforeValidator, model_validator

from conformance.corpus.schema import Arguments, Columns, ExpectEntry, ModelEntry, Row, Text, ToolEntry
from conformance.files import Strict, parse_toml, read_text
from conformance.goldens.snapshots import file_name_of
from conformance.model.errors import InputError
from conformance.model.values import Json, encodable
from conformance.programs.places import Settings

SUFFIX: Final = ".scenarios.toml"
_NEAR_MISS: Final = re.compile(r"[._-]scenarios?(?:\.(?:toml|txt|ya?ml))*")


class ScenarioTable(Strict):
    columns: Columns | None = None
    """Without them, the table is that of the SQL, of the store's schema or of what the program names."""
    rows: list[Row] = []


class ScenarioEntry(Strict):
    name: Text
    flow: str = ""
    args: Arguments = {}
    model: list[ModelEntry] = []
    tools: list[ToolEntry] = []
    tables: dict[Text, ScenarioTable] = {}
    sql: str = ""
    expect: ExpectEntry | None = None


def _as_list(value: Json) -> Json:
    """`[scenario]` for `[[scenario]]`."""
    return [value] if isinstance(value, dict) else value


def _dates_as_text(value: Json) -> Json:
    """TOML reads `2024-01-31` as a date, and JSON has none."""
    if isinstance(value, dict):
        return {key: _dates_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_dates_as_text(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


class _File(Strict):
    format: Literal[1] = 1
    sql_file: str = ""
    scenario: Annotated[list[ScenarioEntry], BeforeValidator(_as_list)] = []

    @model_validator(mode="before")
    @classmethod
    def _without_dates(cls, data: Json) -> Json:
        return _dates_as_text(data)


@dataclass(frozen=True)
class Scenario:
    entry: ScenarioEntry
    settings: Settings

    @property
    def name(self) -> str:
        return self.entry.name


@dataclass(frozen=True)
class ScenarioFile:
    scenarios: tuple[Scenario, ...] = ()
    sql_file: Path | None = None


def read_scenarios(path: Path) -> ScenarioFile:
    """Raises `InputError`."""
    place = encodable(str(path))
    text = read_text(path, any_unicode=True)
    file = parse_toml(_File, text, place)
    if not text.strip():
        # A file that lost its text would otherwise turn every expectation into a pass.
        raise InputError(f"{place}: is empty.", "Give it a [[scenario]], or remove it.")
    scenarios: dict[str, Scenario] = {}
    for number, entry in enumerate(file.scenario):
        scenario = Scenario(entry, Settings(place, text, ("scenario", number)))
        # Each has a snapshot of its own, also where letter case is ignored.
        other = scenarios.setdefault(file_name_of(entry.name), scenario)
        if other is not scenario:
            cause = f'there is a scenario "{other.name}" on line {other.settings.place("name").line} already.'
            raise InputError(f"{scenario.settings.place('name')}: {cause}", "Give this one another name.")
    sql_file = None
    if file.sql_file:
        sql_file = path.parent / file.sql_file.replace("\\", "/")
        if not sql_file.is_file():
            where = Settings(place, text).place("sql_file")
            raise InputError(f"{where}: there is no file {sql_file}.", "Give its path from this file's folder.")
    return ScenarioFile(tuple(scenarios.values()), sql_file)


def is_scenario_file(path: Path) -> bool:
    """Windows keeps a name in whatever letter case it was typed."""
    return path.name.lower().endswith(SUFFIX) and not path.name.startswith(".")


def _endings_beside(path: Path, stem: str) -> dict[str, Path]:
    """The files in the same folder whose names begin with this stem in any letter case, by the rest in lower case."""
    found = {}
    # This runs for each program of a folder, so it makes a `Path` only of the few names that fit.
    for name in os.listdir(path.parent):  # noqa: PTH208
        ending = name[len(stem) :].lower()
        if name.startswith(stem) or (name.lower().startswith(stem.lower()) and ending not in found):
            found[ending] = path.with_name(name)
    return found


def scenario_file_of(program: Path) -> Path | None:
    """Raises `InputError` if there is only a file that was surely meant to be it."""
    endings = _endings_beside(program, program.stem)
    if SUFFIX in endings:
        return endings[SUFFIX]
    for ending, other in sorted(endings.items()):
        if _NEAR_MISS.fullmatch(ending) and other.is_file():
            raise InputError(f"{other}: would never be read.", f"Rename it to {program.stem}{SUFFIX}.")
    return None


def program_of(scenario_file: Path) -> Path:
    """Raises `InputError` if there is none."""
    stem = scenario_file.name[: -len(SUFFIX)]
    if found := _endings_beside(scenario_file, stem).get(".axon"):
        return found
    raise InputError(f"{scenario_file}: there is no {stem}.axon beside it.", "Give the two files the same name.")
