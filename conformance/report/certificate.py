"""The certificate: what a whole run of the corpus showed of one runtime.

It holds no time and nothing of how the work was spread, so that one run, a resumed run and
merged shards all give the same bytes.
"""

import json
import shlex
from collections import Counter
from dataclasses import asdict
from typing import Final

from conformance.clauses import CERTIFIED_CLAUSES, CLAUSES
from conformance.model.modes import COMPILE, CORE_MODES
from conformance.model.values import Json, canonical
from conformance.report import markup
from conformance.report.manual_pages import by_page
from conformance.report.summary import Summary, worst
from conformance.report.text import count

FORMAT: Final = 1
JSON_NAME: Final = "certificate.json"
MARKDOWN_NAME: Final = "certificate.md"
SINCE_FIRST_RELEASE: Final = ("manifest", "edition", "unexamined")
"""The keys that a certificate of 0.1.0 lacks."""

LAWS: Final = {
    "mode": "Mode law: a flow does the same things, streamed or buffered",
    "dispatch": "Dispatch law: `use` is a direct typed call, and `apply:` delegates to the model",
    "manual": "The manual: what the language documents beyond the two laws",
}
_COVERAGE: Final = {
    "covered": "Declared and covered",
    "unexercised": "Declared, but no case was judged",
    "unclaimed": "Not claimed",
}


def certificate(summary: Summary) -> dict[str, Json] | None:
    """None for a run that is filtered, partial or empty. A baseline has no bearing on it."""
    if not (summary.certifiable and summary.complete):
        return None
    header = summary.run.header
    data: dict[str, Json] = {
        "format": FORMAT,
        "status": summary.status,
        "runtime": {"name": header.runtime.name, "version": header.runtime.version, "digest": header.runtime.digest},
        "notes": list(header.runtime.notes),
        "runner": header.runner,
        "manifest": header.runtime.manifest,
        "suite": header.suite,
        "edition": header.edition,
        "corpus": {"digest": header.corpus, "cases": len(header.planned)},
        "database": header.database,
        "modes": summary.modes,
        "capabilities": list(header.capabilities),
        "laws": {law: verdicts for law in LAWS if (verdicts := _law(summary, law))},
        "clauses": {
            name: {"law": clause.source.law, "level": clause.level, "verdicts": summary.clauses.get(name, {})}
            for name, clause in CERTIFIED_CLAUSES.items()
            if clause.edition <= header.edition
        },
        "unexamined": summary.unexamined,
        "violations": _violations(summary),
        "command": shlex.join(["axon-conformance", *header.command]),
    }
    # A certificate of edition 1 has neither key.
    if summary.capabilities:
        data["capability_coverage"] = asdict(summary.capabilities)
        data["pages"] = by_page(data["clauses"])
    return data


def _law(summary: Summary, law: str) -> dict[str, str]:
    """In each mode, the worst verdict on the law's must clauses."""
    rows = [
        verdicts
        for name, verdicts in summary.clauses.items()
        if CLAUSES[name].source.law == law and CLAUSES[name].level == "must"
    ]
    columns = {mode: [row[mode] for row in rows if mode in row] for mode in (*summary.run.header.modes, COMPILE)}
    return {mode: worst(column) for mode, column in columns.items() if column}


def _violations(summary: Summary) -> list[dict[str, Json]]:
    """The findings, less what tells apart those that read alike."""
    sizes: Counter[tuple[str, tuple[str, ...], str]] = Counter()
    for finding in summary.findings:
        sizes[finding.clause, finding.modes, finding.message] += len(finding.cases)
    return [
        {"clause": clause, "level": CLAUSES[clause].level, "modes": list(modes), "message": message, "cases": cases}
        for (clause, modes, message), cases in sizes.items()
    ]


def certificate_files(summary: Summary) -> dict[str, str]:
    """The text of each file by its name, or nothing for a run that gets no certificate."""
    data = certificate(summary)
    return {JSON_NAME: json.dumps(data, indent=2) + "\n", MARKDOWN_NAME: as_markdown(data)} if data else {}


def _cells(verdicts: dict[str, str], modes: list[str]) -> list[str]:
    words = (verdicts.get(mode, "-") for mode in modes)
    return [f"**{word}**" if word in ("fail", "blocked") else word for word in words]


def _particulars(data: dict[str, Json]) -> list[tuple[str, str]]:
    runtime, corpus = data["runtime"], data["corpus"]
    edition = f", edition {data['edition']}" if "edition" in data else ""
    return [
        ("Runtime", markup.code(f"{runtime['name']} {runtime['version']}")),
        ("Binary, SHA-256", markup.code(runtime["digest"]) if runtime["digest"] else "none was at hand"),
        ("Runner", markup.code(data["runner"])),
        ("Suite", markup.code(f"axon-conformance {data['suite']}") + edition),
        ("Corpus, SHA-256", f"{markup.code(corpus['digest'])}, {count(corpus['cases'], 'case')}"),
        ("Database", markup.text(data["database"] or "none")),
        ("Modes", ", ".join(f"{markup.code(mode)} {status}" for mode, status in data["modes"].items())),
        ("Capabilities", ", ".join(map(markup.code, data["capabilities"])) or "none declared"),
    ]


def _unexamined(clauses: list[str]) -> list[str]:
    if not clauses:
        return []
    return [f"These must clauses judged nothing, so this says nothing of them: {', '.join(map(markup.code, clauses))}."]


def _clauses(data: dict[str, Json], modes: list[str]) -> list[str]:
    """Those of the laws, and after them those of the manual, page by page."""
    columns = [markup.text(mode) for mode in modes]
    promises = []
    others = dict(data["clauses"])
    for page, names in data.get("pages", {}).items():
        for name in names:
            promises.append([markup.text(page), f"`{name}`", *_cells(others.pop(name)["verdicts"], modes)])
    rows = [[f"`{name}`", c["law"], c["level"], *_cells(c["verdicts"], modes)] for name, c in others.items()]
    parts = ["## Clauses", markup.table(("Clause", "Law", "Level", *columns), rows)]
    if promises:
        lead = "What the manual promises beyond the two laws. None of these decides the certificate."
        parts += ["## The manual, page by page", lead, markup.table(("Page", "Clause", *columns), promises)]
    return parts


def _capabilities(coverage: dict[str, list[str]]) -> list[str]:
    if not coverage:
        return []
    lead = "A runtime is held only to the optional constructs that its runner declares."
    rows = [[words, ", ".join(map(markup.code, coverage[key])) or "none"] for key, words in _COVERAGE.items()]
    return ["## Capabilities", lead, markup.table(("Standing", "Capabilities"), rows)]


def _manifest(manifest: dict[str, Json]) -> list[str]:
    if not manifest:
        return []
    lead = "How the runtime was driven and its replies were read. Secrets and paths are left out."
    settings = (f"{name} = {canonical(value)}" for name, value in manifest.items())
    return ["## The runner's manifest", lead, markup.block("\n".join(settings))]


def as_markdown(data: dict[str, Json]) -> str:
    """A certificate of 0.1.0 has no edition, manifest or unexamined clauses, and reads as it did then."""
    modes = [*data["modes"], COMPILE]
    columns = [markup.text(mode) for mode in modes]
    core = " and ".join(f"`{mode}`" for mode in CORE_MODES)
    verdict = (
        f"**Certified.** Every must clause that was judged held in {core}."
        if data["status"] == "certified"
        else f"**Not certified.** Not every must clause held in {core}."
    )
    laws = ([LAWS[law], *_cells(verdicts, modes)] for law, verdicts in data["laws"].items())
    violations = [
        [f"`{f['clause']}`", f["level"], ", ".join(f["modes"]), str(f["cases"]), markup.text(f["message"])]
        for f in data["violations"]
    ]
    parts = [
        "# AXON conformance certificate",
        verdict,
        *_unexamined(data.get("unexamined", [])),
        markup.table(("Of", "This run"), _particulars(data)),
        *(f"> {markup.text(note)}" for note in data["notes"]),
        "## Laws",
        "Each cell is the worst verdict on the law's must clauses. A dash means that there was nothing to judge.",
        markup.table(("Law", *columns), laws),
        "## Violations",
        markup.table(("Clause", "Level", "Modes", "Cases", "Fault"), violations) if violations else "None.",
        *_capabilities(data.get("capability_coverage", {})),
        *_clauses(data, modes),
        *_manifest(data.get("manifest", {})),
        "## Checking this",
        "To run it again:",
        markup.block(data["command"], "sh"),
        "`axon-conformance verify DIR` checks this certificate against the run log beside it. That shows "
        "consistency and is not a signature: whoever can write the folder can forge all of it.",
    ]
    return "\n\n".join(parts) + "\n"
