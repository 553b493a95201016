"""A ledger for people: in a terminal, and as Markdown for an issue that stays open."""

from collections.abc import Iterator
from typing import Final

from conformance.clauses import CLAUSES
from conformance.report import markup
from conformance.report.ledger import Entry, Ledger, State
from conformance.report.markup import LIMIT
from conformance.report.terminal import Line
from conformance.report.text import shortened
from conformance.triage.grouping import LEVELS

_SECTIONS: Final[dict[State, tuple[str, str]]] = {
    "back": ("Back again", "bold red"),
    "open": ("Open", "bold red"),
    "muted": ("Muted", "bold yellow"),
    "fixed": ("Fixed", "bold green"),
}


def _in_state(ledger: Ledger, state: State) -> dict[str, Entry]:
    """The must clauses first."""
    names = [name for name, entry in ledger.entries.items() if entry.state == state]
    names.sort(key=lambda name: (LEVELS.index(_level(ledger.entries[name])), name))
    return {name: ledger.entries[name] for name in names}


def _level(entry: Entry) -> str:
    clause = CLAUSES.get(entry.signature.clause)
    return clause.level if clause else LEVELS[-1]


def _fault(entry: Entry) -> str:
    trigger = entry.signature.trigger
    return entry.message + (f" (with {', '.join(trigger)})" if trigger else "")


def _dates(entry: Entry) -> str:
    dates = {"first seen": entry.first_seen, "last seen": entry.last_seen, "gone": entry.fixed_on}
    return "; ".join(f"{what} {night}" for what, night in dates.items() if night) or "not seen since the ledger began"


def totals(ledger: Ledger) -> str:
    counts = {title.lower(): len(_in_state(ledger, state)) for state, (title, _) in _SECTIONS.items()}
    return ", ".join(f"{number} {what}" for what, number in counts.items() if number or what == "open")


def ledger_lines(ledger: Ledger) -> Iterator[Line]:
    for state, (title, style) in _SECTIONS.items():
        entries = _in_state(ledger, state)
        if entries:
            yield Line(f"{title} ({len(entries)})", style)
        for name, entry in entries.items():
            yield Line(f"  {name} ({_level(entry)})  {', '.join(entry.signature.modes)}")
            yield Line(f"    {_fault(entry)}")
            yield Line(f"    {_dates(entry)}", "dim")
            if entry.muted_because:
                yield Line(f"    muted: {entry.muted_because}", "yellow")
    yield Line(f"{totals(ledger)}.", "bold")


def ledger_markdown(ledger: Ledger) -> str:
    """Never longer than an issue's text may be. The rows of each table are cut until it fits."""
    rows = max(len(ledger.entries), 1)
    while len(text := _markdown(ledger, rows)) > LIMIT:
        rows //= 2
    return text


def _markdown(ledger: Ledger, rows: int) -> str:
    parts = ["# Bugs found by fuzzing", f"{totals(ledger)}."]
    for state, (title, _) in _SECTIONS.items():
        entries = list(_in_state(ledger, state).items())
        if not entries:
            continue
        table = [_row(name, entry) for name, entry in entries[:rows]]
        parts += [f"## {title} ({len(entries)})", markup.table(("Bug", "Level", "Modes", "Fault", "Seen"), table)]
        if len(entries) > rows:
            parts.append(f"And {len(entries) - rows} more, which `axon-conformance ledger` lists.")
    return "\n\n".join(parts) + "\n"


def _row(name: str, entry: Entry) -> list[str]:
    fault = _fault(entry) + (f". Muted: {entry.muted_because}" if entry.muted_because else "")
    words = (_level(entry), ", ".join(entry.signature.modes), shortened(fault, 400), _dates(entry))
    return [markup.code(name), *map(markup.text, words)]
