"""JUnit XML: a suite for each run, a test for each case and mode, and one for the run having finished.

A suite is red exactly when its run exits with a violation. With a baseline, that is when the run differs from it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.clauses import CLAUSES
from conformance.model.modes import in_order
from conformance.model.verdict import Result, Verdict
from conformance.report.baseline import Place
from conformance.report.fixlist.against_baseline import AgainstBaseline
from conformance.report.fixlist.entries import Entry
from conformance.report.formats.run_report import RunReport
from conformance.report.summary import fails_the_run
from conformance.report.text import inert, inert_lines, shortened

_PROGRAM: Final = 4000


def _element(tag: str, text: str = "", /, **attributes: str) -> Element:
    """Every string passes through here: ElementTree would write characters that XML forbids."""
    element = Element(tag, {name: inert(value) for name, value in attributes.items()})
    element.text = "\n".join(inert_lines(text)) or None
    return element


def _testcase(group: str, name: str, seconds: float = 0) -> Element:
    return _element("testcase", classname=group, name=name, time=f"{seconds:.3f}")


class _Tests:
    """The tests of one run."""

    def __init__(self, run: RunReport) -> None:
        self._summary = run.summary
        self._entries: dict[tuple[str, str, str], Entry] = {}
        for entry in run.summary.fix_list:
            for finding in entry.cause.findings:
                for case in finding.cases:
                    self._entries[case, finding.clause, finding.signature.kind] = entry

    def __iter__(self) -> Iterator[Element]:
        # Without this test, a run that stopped early would be a shorter list of passes.
        finished = _testcase("run", "finished")
        if gaps := self._summary.gaps:
            finished.append(_element("error", "\n".join(gaps), message="the run is incomplete", type="incomplete"))
        yield finished
        for _, result in sorted(self._summary.run.results.items()):
            modes = in_order({verdict.mode for verdict in result.verdicts})
            for mode in modes:
                # A case is timed as a whole, since its modes share one deployment.
                yield self._test(result, mode, result.seconds / len(modes))
        for case in self._summary.run.missing:
            test = _testcase("run", case)
            test.append(_element("error", message="the case has no result", type="incomplete"))
            yield test
        if against := self._summary.against_baseline:
            yield from _stale_entries(against)

    def _test(self, result: Result, mode: str, seconds: float) -> Element:
        family, _, name = result.id.rpartition("/")
        test = _testcase(family.replace("/", ".") or self._summary.run.header.job, f"{name} [{mode}]", seconds)
        outcome = self._outcome(result, [verdict for verdict in result.verdicts if verdict.mode == mode])
        if outcome is not None:
            test.append(outcome)
        return test

    def _outcome(self, result: Result, verdicts: list[Verdict]) -> Element | None:
        if all(verdict.status == "unsupported" for verdict in verdicts):
            return _element("skipped", message=verdicts[0].message)
        broken = [verdict for verdict in verdicts if verdict.status in ("fail", "blocked", "error")]
        if not broken:
            return None
        text = self._explained(result, broken)
        if errors := [verdict for verdict in broken if verdict.status == "error"]:
            return self._red("error", result, errors, text)

        against = self._summary.against_baseline
        if against is None:
            binding = [verdict for verdict in broken if fails_the_run(result, verdict)]
            return self._red("failure", result, binding, text) if binding else _element("system-out", text)
        places = {verdict: Place(result.id, verdict.clause, verdict.mode) for verdict in broken}
        if new := [verdict for verdict, place in places.items() if against.is_new(place)]:
            return self._red("failure", result, new, text, lead="new: ")
        reasons = dict.fromkeys(filter(None, map(against.reason, places.values())))
        return _element("skipped", text, message=f"known: {' '.join(reasons) or 'the baseline gives no reason'}")

    def _red(self, tag: str, result: Result, verdicts: list[Verdict], text: str, lead: str = "") -> Element:
        message = "; ".join(f"{verdict.clause}: {verdict.message}" for verdict in verdicts)
        program = shortened(result.trial.case.source.strip(), _PROGRAM)
        return _element(tag, f"{text}\n\n{program}", message=lead + message, type=verdicts[0].clause)

    def _explained(self, result: Result, verdicts: Sequence[Verdict]) -> str:
        lines = []
        for verdict in verdicts:
            clause = CLAUSES[verdict.clause]
            lines += [f"{clause.id} ({clause.level}) {verdict.status}: {verdict.message}", f"  {clause.statement}"]
            rows = {"expected": verdict.expected, "actual": verdict.actual}
            if entry := self._entries.get((result.id, verdict.clause, verdict.kind)):
                rows["cause"] = f"{entry.rank}. {entry.headline}"
            if against := self._summary.against_baseline:
                rows["known"] = against.reason(Place(result.id, verdict.clause, verdict.mode))
            lines += [f"  {label:<8}  {text}" for label, text in rows.items() if text]
        return "\n".join(lines)


def _stale_entries(against: AgainstBaseline) -> Iterator[Element]:
    """A failure for each clause whose entries no longer hold. They stay red until the baseline drops them."""
    lines: dict[str, list[str]] = defaultdict(list)
    for stale in against.differences.stale:
        what = "no longer fails" if stale.case in against.run.results else "is no longer in the corpus"
        lines[stale.clause].append(f"{stale.case} [{stale.mode}] {what}. {against.reason(stale.place)}".rstrip())
    for clause, listed in sorted(lines.items()):
        test = _testcase("baseline", clause)
        message = "fixed: update the file with `axon-conformance baseline`"
        test.append(_element("failure", "\n".join(listed), message=message, type="fixed"))
        yield test


def _count(parent: Element, **tags: str) -> None:
    """Set each attribute to the number of elements with its tag."""
    for attribute, tag in tags.items():
        parent.set(attribute, str(len(parent.findall(f".//{tag}"))))


def _seconds(run: RunReport) -> float:
    footer = run.summary.run.footer
    return footer.seconds if footer else 0


def _suite(run: RunReport) -> Element:
    header = run.summary.run.header
    suite = _element("testsuite", name=run.name, time=f"{_seconds(run):.2f}")
    if header.started:
        suite.set("timestamp", inert(header.started.removesuffix("Z")))
    facts = {"status": run.summary.status, "job": header.job, "suite": header.suite, "corpus": header.corpus}
    facts["baseline"] = run.news
    properties = SubElement(suite, "properties")
    properties.extend([_element("property", name=name, value=value) for name, value in facts.items() if value])
    suite.extend(list(_Tests(run)))
    _count(suite, tests="testcase", failures="failure", errors="error", skipped="skipped")
    return suite


def render_junit(runs: Sequence[RunReport]) -> str:
    root = Element("testsuites", name="axon-conformance", time=f"{sum(map(_seconds, runs)):.2f}")
    root.extend([_suite(run) for run in runs])
    # The schema has `skipped` for a suite, and not for the whole.
    _count(root, tests="testcase", failures="failure", errors="error")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
