"""Reading the golden that lies beside a program."""

from functools import lru_cache
from pathlib import Path

from conformance.clauses.aspects import PINNABLE
from conformance.files import read_text
from conformance.model.errors import InputError, suggest
from conformance.model.values import Json, loads

REWRITE = "Write it again with `axon-conformance goldens --update`."


def golden_path(program: Path) -> Path:
    """The file that is there under this name in any letter case, as on Windows, or else the one to write."""
    path = program.with_suffix(".golden.json")
    if path.exists() or not path.parent.is_dir():
        return path
    return _json_files(path.parent, path.parent.stat().st_mtime_ns).get(path.name.casefold(), path)


@lru_cache(maxsize=8)
def _json_files(folder: Path, changed_at: int) -> dict[str, Path]:
    """By their names in lower case. To list the folder anew for each of its cases would take quadratic time."""
    return {path.name.casefold(): path for path in sorted(folder.glob("*.[jJ][sS][oO][nN]"), reverse=True)}


def parse_golden(text: str, place: str) -> dict[str, Json]:
    try:
        golden = loads(text)
    except ValueError as error:
        raise InputError(f"{place}: the golden is not JSON: {error}.", REWRITE) from None
    if not isinstance(golden, dict):
        raise InputError(f"{place}: the golden is not a JSON object.", REWRITE)
    for aspect in golden:
        if aspect not in PINNABLE:
            raise InputError(f'{place}: the golden has the unknown aspect "{aspect}".', suggest(aspect, PINNABLE))
    return golden


def read_golden(program: Path) -> dict[str, Json] | None:
    path = golden_path(program)
    return parse_golden(read_text(path), str(path)) if path.exists() else None
