"""Everything that a command prints. Foreign text is never read as markup or as a control code."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Self

from conformance.cli.progress_lines import ProgressLines
from conformance.jobs.progress import Progress
from conformance.report.text import inert_lines

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress as Bar

    from conformance.model.run import Stage
    from conformance.model.verdict import Result


def _console(*, stderr: bool) -> "Console":
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if reconfigure := getattr(console.file, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    return console


class Ui(Progress):
    """Results go to standard output, unless `--json` has it; progress and errors go to standard error."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.quiet = quiet
        self._bar: Bar | None = None
        self._lines: ProgressLines | None = None
        self._failing = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    @cached_property
    def _out(self) -> "Console":
        return _console(stderr=False)

    @cached_property
    def _err(self) -> "Console":
        return _console(stderr=True)

    def say(self, text: str = "", style: str = "") -> None:
        """One or more lines of ours."""
        self.show((line, style) for line in text.split("\n"))

    def show(self, lines: Iterable[tuple[str, str]]) -> None:
        """Lines with their styles. A line break inside one is spelt out."""
        if self.quiet:
            return
        self.end()
        # Each print has a high price, so lines of one style go out together.
        for style, alike in groupby(lines, key=lambda line: line[1] if self._out.is_terminal else ""):
            texts = ["\\n".join(inert_lines(text)) for text, _ in alike]
            self._out.print("\n".join(texts), style=style or None)

    def stage(self, stage: "Stage") -> None:
        style = "red" if stage.failed else "green" if stage.state == "completed" else ""
        self.say(f"{stage.state:<12}{stage.name:<10}{stage.detail}".rstrip(), style)

    def note(self, text: str, style: str = "") -> None:
        for line in inert_lines(text):
            self._err.print(line, style=style or None)

    def error(self, text: str) -> None:
        self.end()
        self.note(text, "red")

    def begin(self, what: str, total: int) -> None:
        """Start a progress bar where someone is there to see it, and else lines for a log."""
        self.end()
        self._failing = 0
        if not self._err.is_terminal:
            self._lines = ProgressLines(what, total)
            return
        from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
        from rich.progress import Progress as Bar

        status = TextColumn("{task.fields[status]}", markup=False)
        columns = (TextColumn(what), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), status)
        self._bar = Bar(*columns, console=self._err, transient=True)
        self._bar.add_task(what, total=total, status="")
        self._bar.start()

    def update(self, status: str, *, advance: int = 0, completed: int | None = None) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], advance=advance, completed=completed, status=status)
        elif self._lines:
            self._lines.done = self._lines.done + advance if completed is None else completed
            if line := self._lines.line_due(status):
                self.note(line)

    def advance(self, result: "Result") -> None:
        self._failing += bool(result.failures)
        self.update(f"{self._failing} with a failure" if self._failing else "", advance=1)

    def end(self) -> None:
        self._lines = None
        if self._bar:
            self._bar.stop()
            self._bar = None
