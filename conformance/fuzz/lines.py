"""What a campaign reports beside its findings: what it exercised, and what became of the known ones."""

import json
from collections.abc import Iterator
from pathlib import Path

from conformance.clauses import CLAUSES
from conformance.clauses.comparison import clip
from conformance.fuzz.campaign import Harvest
from conformance.model.values import Json
from conformance.report.folder import OutFolder
from conformance.report.summary import Summary
from conformance.report.terminal import Line
from conformance.report.text import count


def write_summary(summary: Summary, harvest: Harvest, out: OutFolder) -> dict[str, Json]:
    data = summary.data() | {"seed": summary.run.header.seed} | harvest.data()
    out.write("summary.json", json.dumps(data, indent=2) + "\n")
    return data


def campaign_lines(summary: Summary, harvest: Harvest, out: Path) -> Iterator[Line]:
    header, footer, coverage, known = summary.run.header, summary.run.footer, harvest.coverage, harvest.known
    if not coverage["run"] or footer is None:
        return
    for features, error in harvest.refused.items():
        yield Line(f"BLOCKED  programs with {', '.join(features)} do not compile: {clip(error)}", "yellow")
    if waiting := coverage["not followed up"]:
        yield Line(f"Time ran out before {count(waiting, 'failure')} of a known kind could be reduced.", "yellow")
    yield from (Line(f"FIXED  {name}", "green") for name in known.fixed)
    yield from (Line(note, "yellow") for note in header.runtime.notes)
    groups = coverage.data()
    nouns = {"constructs": "construct", "nestings": "nesting pair", "faults": "fault", "relations": "relation"}
    exercised = ", ".join(count(len(groups.get(group, ())), noun) for group, noun in nouns.items())
    yield Line(
        f"Exercised {exercised} and {len(groups.get('clauses', ()))} of {len(CLAUSES)} clauses. "
        f"{coverage['compiled']} of {coverage['well-typed']} well-typed programs compiled; "
        f"{coverage['steered round']} more were steered round."
    )
    yield Line(
        f"{header.runtime.name} {header.runtime.version}: {count(coverage['run'], 'program')} in "
        f"{footer.seconds:.1f} s with seed {header.seed}, {count(len(summary.findings), 'new finding')}, "
        f"{len(known.failing)} known, {len(known.fixed)} fixed. Written to {out}"
    )
    yield Line(summary.status, "bold green" if summary.status == "passed" else "bold red")
