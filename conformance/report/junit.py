"""JUnit XML: a suite for each run, a test for each case and mode, and one for the run having finished."""

from collections.abc import Iterator, Sequence
from typing import Final
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.clauses import CLAUSES
from conformance.model.modes import in_order
from conformance.model.verdict import Result, Verdict
from conformance.report.standing import Standing
from conformance.report.summary import fails_the_run
from conformance.report.text import inert, inert_lines, shortened

_PROGRAM: Final = 4000


def _element(tag: str, text: str = "", /, **attributes: str) -> Element:
    """Every string passes through here: ElementTree would write characters that XML forbids."""
    element = Element(tag, {name: inert(value) for name, value in attributes.items()})
    element.text = "\n".join(inert_lines(text)) or None
    return element


def _explained(verdicts: Sequence[Verdict]) -> str:
    lines = []
    for verdict in verdicts:
        clause = CLAUSES[verdict.clause]
        lines += [f"{clause.id} ({clause.level}) {verdict.status}: {verdict.message}", f"  {clause.statement}"]
        sides = (("expected", verdict.expected), ("actual", verdict.actual))
        lines += [f"  {side:<8}  {text}" for side, text in sides if text]
    return "\n".join(lines)


def _testcase(group: str, name: str, seconds: float = 0) -> Element:
    return _element("testcase", classname=group, name=name, time=f"{seconds:.3f}")


def _test(run: Standing, result: Result, mode: str, seconds: float) -> Element:
    family, _, name = result.id.rpartition("/")
    group = family.replace("/", ".") or run.summary.run.header.job
    test = _testcase(group, f"{name} [{mode}]", seconds)
    verdicts = [verdict for verdict in result.verdicts if verdict.mode == mode]
    broken = [verdict for verdict in verdicts if verdict.status in ("fail", "blocked", "error")]
    errors = [verdict for verdict in broken if verdict.status == "error"]
    binding = [verdict for verdict in broken if fails_the_run(result, verdict)]
    if causes := errors or binding:
        message = "; ".join(f"{verdict.clause}: {verdict.message}" for verdict in causes)
        text = f"{_explained(broken)}\n\n{shortened(result.trial.case.source.strip(), _PROGRAM)}"
        test.append(_element("error" if errors else "failure", text, message=message, type=causes[0].clause))
    elif broken:
        test.append(_element("system-out", _explained(broken)))
    elif all(verdict.status == "unsupported" for verdict in verdicts):
        test.append(_element("skipped", message=verdicts[0].message))
    return test


def _tests(run: Standing) -> Iterator[Element]:
    # Without this test, a run that stopped early would be a shorter list of passes.
    finished = _testcase("run", "finished")
    if gaps := run.summary.gaps:
        finished.append(_element("error", "\n".join(gaps), message="the run is incomplete", type="incomplete"))
    yield finished
    for _, result in sorted(run.summary.run.results.items()):
        modes = in_order({verdict.mode for verdict in result.verdicts})
        for mode in modes:
            # A case is timed as a whole, since its modes share one deployment.
            yield _test(run, result, mode, result.seconds / len(modes))
    for case in run.summary.run.missing:
        test = _testcase("run", case)
        test.append(_element("error", message="the case has no result", type="incomplete"))
        yield test


def _count(parent: Element, **tags: str) -> None:
    """Set each attribute to the number of elements with its tag."""
    for attribute, tag in tags.items():
        parent.set(attribute, str(len(parent.findall(f".//{tag}"))))


def _seconds(run: Standing) -> float:
    footer = run.summary.run.footer
    return footer.seconds if footer else 0


def _suite(run: Standing) -> Element:
    header = run.summary.run.header
    suite = _element("testsuite", name=run.name, time=f"{_seconds(run):.2f}")
    if header.started:
        suite.set("timestamp", inert(header.started.removesuffix("Z")))
    facts = {"status": run.summary.status, "job": header.job, "suite": header.suite, "corpus": header.corpus}
    properties = SubElement(suite, "properties")
    properties.extend([_element("property", name=name, value=value) for name, value in facts.items() if value])
    suite.extend(list(_tests(run)))
    _count(suite, tests="testcase", failures="failure", errors="error", skipped="skipped")
    return suite


def render_junit(runs: Sequence[Standing]) -> str:
    root = Element("testsuites", name="axon-conformance", time=f"{sum(map(_seconds, runs)):.2f}")
    root.extend([_suite(run) for run in runs])
    # The schema has `skipped` for a suite, and not for the whole.
    _count(root, tests="testcase", failures="failure", errors="error")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
