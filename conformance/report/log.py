"""`results.jsonl`: a header, a line for each case as it ends, and a footer."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Final, Self

from pydantic import ValidationError

from conformance.files import cannot_write, write_text
from conformance.model import codec
from conformance.model.editions import NEWEST_EDITION
from conformance.model.errors import InputError, Unavailable
from conformance.model.modes import MODES
from conformance.model.run import Footer, Header, Run, Stage
from conformance.model.values import Json, encodable, loads
from conformance.model.verdict import Result
from conformance.report.folder import EXPLORED, LEDGER, OutFolder
from conformance.report.logged_results import require_readable
from conformance.report.seals import sealed_line
from conformance.report.upgrades import upgraded
from conformance.system import shelf

FORMAT: Final = 1
NAME: Final = "results.jsonl"


def log_path(path: Path) -> Path:
    """The log of a run, given the run's folder or the log itself."""
    return path / NAME if path.is_dir() else path


def read_run(path: Path) -> Run:
    return parse_run(log_lines(path), str(log_path(path)))


def read_header(path: Path) -> Header:
    return parse_run(islice(log_lines(path), 1), str(log_path(path))).header


def log_lines(path: Path) -> Iterator[bytes]:
    try:
        with log_path(path).open("rb") as file:
            yield from file
    except OSError as error:
        raise InputError(
            f"{log_path(path)}: cannot be read: {error.strerror}.", "Give the --out folder of a run."
        ) from None


def parse_run(lines: Iterable[bytes], place: str) -> Run:
    """A last line that was cut short is left out, and the run then has no footer."""
    run: Run | None = None
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                run = _add(run, _record(line))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            if run and not line.endswith(b"\n"):
                return replace(run, footer=None)
            is_misshapen = isinstance(error, ValidationError | KeyError | TypeError)
            cause = "a record has the wrong shape" if is_misshapen else error
            raise InputError(f"{place}:{number}: cannot be read as a run log: {cause}.", "Run the job again.") from None
    if run is None:
        raise InputError(f"{place}: is empty.", "Run the job again.")
    return run


def _record(line: bytes) -> Json:
    """Our records wrap a runtime's JSON, so they may nest deeper than foreign JSON may."""
    record = json.loads(line.decode("utf-8-sig"), parse_constant=loads)
    may_hold_surrogates = b"\\ud" in line.lower()
    return _with_surrogates_spelt_out(record) if may_hold_surrogates else record


def _with_surrogates_spelt_out(record: Json) -> Json:
    """JSON can hold a lone surrogate, which no report could write as UTF-8."""
    characters = []
    for character in json.dumps(record, ensure_ascii=False):
        spelt = encodable(character)
        # Its spelling begins with a backslash, which JSON needs doubled.
        characters.append(character if spelt == character else f"\\{spelt}")
    return json.loads("".join(characters))


def _header(record: Json) -> Header:
    if record["type"] != "header":
        raise ValueError("it does not start with a header")
    if record["format"] != FORMAT:
        raise ValueError(f"it has format {record['format']!r}, and this version reads {FORMAT}; upgrade")
    header = codec.decode(Header, record)
    if header.edition > NEWEST_EDITION:
        raise ValueError(f"it is of edition {header.edition}, and this version knows {NEWEST_EDITION}; upgrade")
    if unknown := set(header.modes) - set(MODES):
        raise ValueError(f"this version has no mode {min(unknown)!r}; upgrade")
    return header


def _add(run: Run | None, record: Json) -> Run:
    if run is None:
        return Run(_header(record))
    if record["type"] == "footer":
        return replace(run, footer=codec.decode(Footer, record))
    result = codec.decode(Result, record)
    require_readable(result)
    by_type = {"case": run.results, "recheck": run.rechecks}
    results = by_type[record["type"]]
    _keep(upgraded(result, run), results)
    # A resumed run goes on after an earlier footer, which then no longer counts.
    return replace(run, footer=None) if run.footer else run


def _keep(result: Result, results: dict[str, Result]) -> None:
    if len(results) >= shelf.KEPT_AT_HAND:
        result = replace(result, trial=shelf.shelved_trial(result.trial))
    results[result.id] = result.compact()


class RunLog:
    """Appends to the log. Each line is on disk before the next case starts."""

    def __init__(self, path: Path, run: Run, kept: bytes = b"") -> None:
        self._path, self.run = path, run
        self._hash = hashlib.sha256(kept)
        self._earlier_seconds = run.footer.seconds if run.footer else 0.0
        self._size = len(kept)
        try:
            self._file = path.open("ab", buffering=0)
            self._file.truncate(self._size)
        except OSError as error:
            raise cannot_write(path, error) from None

    @classmethod
    def create(cls, out: OutFolder, header: Header) -> Self:
        """Start a log. What an earlier run left is removed, lest it pass for this run's.

        Only the findings of campaigns stay. They took nights to find, and the next campaign replays them.
        """
        run = Run(header)
        kept = out.campaign_findings()
        if kept and not run.sampled:
            raise InputError(
                f"{out.path}: holds the findings of a fuzz campaign, which this run would remove.",
                "Give another --out.",
                blocker="out_has_findings",
            )
        if run.sampled:
            kept += (LEDGER, EXPLORED)
        out.require_free(NAME, "summary.json", "certificate.json", "certificate.md")
        out.remove(*(name for name in out.ours() if name not in kept))
        log = cls(out.claim(NAME), run)
        log._append("header", header)
        return log

    @classmethod
    def reopen(cls, out: OutFolder, run: Run, lines: bytes) -> Self:
        """Go on after these lines, which hold `run`."""
        out.remove(*(name for name in out.ours() if name != NAME))
        path = out.claim(NAME)
        if not path.read_bytes().startswith(lines):
            # Its line endings were changed.
            write_text(path, lines.decode())
        return cls(path, run, lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _append(self, kind: str, record: object) -> None:
        line = sealed_line({"type": kind, **codec.encode(record)})
        try:
            rest = memoryview(line)
            while rest:
                rest = rest[self._file.write(rest) :]
            self._hash.update(line)
            self._size += len(line)
        except BaseException as error:
            # Half a line would spoil the one after it.
            with suppress(OSError):
                self._file.truncate(self._size)
            if isinstance(error, OSError):
                raise cannot_write(self._path, error) from None
            raise

    def add(self, result: Result) -> None:
        self._append("case", result)
        _keep(result, self.run.results)

    def add_recheck(self, result: Result) -> None:
        self._append("recheck", result)
        self.run.rechecks[result.id] = result

    def finish(self, footer: Footer) -> Run:
        footer = replace(
            footer, seconds=round(self._earlier_seconds + footer.seconds, 2), digest=self._hash.hexdigest()
        )
        try:
            self._append("footer", footer)
        except Unavailable as error:
            footer = replace(footer, stages=(*footer.stages, Stage.stopped("log", error)))
        return replace(self.run, footer=footer)
