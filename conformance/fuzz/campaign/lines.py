"""What a campaign prints beside its findings: what it exercised, and what became of the known ones."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from conformance.clauses import CERTIFIED_CLAUSES
from conformance.report.summary import Summary
from conformance.report.terminal import Line
from conformance.report.text import count, shortened

_NOUNS: Final = {"constructs": "construct", "nestings": "nesting pair", "faults": "fault", "relations": "relation"}


def change_lines(summary: Summary) -> Iterator[Line]:
    """What has become of the known bugs. A night's report opens with this."""
    campaign = summary.run.footer.campaign if summary.run.footer else {}
    for name in campaign.get("back", ()):
        yield Line(f"BACK AGAIN  {name}", "bold red")
    for name in campaign.get("fixed", ()):
        yield Line(f"FIXED  {name}", "green")
    for name in campaign.get("unjudged", ()):
        yield Line(f"STILL OPEN  {name}: not judged on the runner and in the modes that showed it", "yellow")


def campaign_lines(summary: Summary, out: Path, seeds: Iterable[str] = ()) -> Iterator[Line]:
    """`seeds` are the ids of the user's own cases."""
    header, footer = summary.run.header, summary.run.footer
    if footer is None or not footer.programs:
        return
    campaign = footer.campaign
    coverage = campaign["coverage"]
    programs = Counter(coverage["programs"])

    for refused in campaign["refused"]:
        features = ", ".join(refused["features"])
        yield Line(f"BLOCKED  programs with {features} do not compile: {refused['error']}", "yellow")
    if waiting := programs["not followed up"]:
        yield Line(f"There was no time to reduce {count(waiting, 'failure')} of a known kind.", "yellow")
    if idle := [name for name in seeds if name not in coverage.get("seeds", ())]:
        names = shortened(", ".join(idle), 200, "...")
        yield Line(f"NEVER RAN  {names}. Give more time, or see whether `check` can run them.", "yellow")
    for note in header.runtime.notes:
        yield Line(note, "yellow")

    if "seeds" in coverage:
        worlds = ", ".join(f"{name} {runs}" for name, runs in coverage["campaigns"].items())
        exercised = f"Ran {count(len(coverage['seeds']), 'seed')} in these campaigns: {worlds}"
    else:
        nodes = ", ".join(count(len(coverage.get(group, ())), noun) for group, noun in _NOUNS.items())
        clauses = sum(clause.edition <= header.edition for clause in CERTIFIED_CLAUSES.values())
        exercised = (
            f"Exercised {nodes} and {len(coverage.get('clauses', ()))} of {clauses} clauses. "
            f"{programs['compiled']} of {programs['well-typed']} well-typed programs compiled"
        )
        if programs["spliced"]:
            exercised += f", and {programs['spliced and compiled']} of {programs['spliced']} spliced ones"
    yield Line(f"{exercised}; {programs['steered round']} more were steered round.")
    if "pairs" in campaign:
        yield _pairs_line(campaign["pairs"]["all"], campaign["pairs"]["never_ran"])
    new = sum(finding.witness.id not in campaign["back"] for finding in summary.findings)
    back = f", {len(campaign['back'])} back again" if campaign["back"] else ""
    yield Line(
        f"{header.runtime.name} {header.runtime.version}: {count(footer.programs, 'program')} in "
        f"{footer.seconds:.1f} s with seed {header.seed}, {count(new, 'new finding')}{back}, "
        f"{len(campaign['known'])} known, {len(campaign['fixed'])} fixed. Written to {out}"
    )
    yield Line(summary.status, "bold green" if summary.status == "passed" else "bold red")


def _pairs_line(total: int, never_ran: list[str]) -> Line:
    text = f"{total - len(never_ran)} of {count(total, 'pair')} of constructs have run in every mode."
    if not never_ran:
        return Line(text)
    openings = Counter(" ".join(pair.split(" ")[:2]) for pair in never_ran)
    commonest = ", ".join(f"`{opening} ...` ({number})" for opening, number in openings.most_common(3))
    return Line(f"{text} Of those that never ran, most are {commonest}; summary.json lists them all.")
