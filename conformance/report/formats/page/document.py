"""Assembling the page. The views of the cases are rendered here too, and travel in it compressed."""

import base64
import gzip
import hashlib
import json
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from conformance.clauses import CLAUSES
from conformance.model.modes import in_order
from conformance.model.values import canonical, encodable
from conformance.report.fixlist.excerpt import given
from conformance.report.formats.page import cases, graph, timeline
from conformance.report.formats.page.comparison import Comparison
from conformance.report.formats.page.selections import Selection, selections
from conformance.report.formats.run_report import Mark, RunReport, judged_clauses, status_mark
from conformance.report.manual_pages import by_page, of_the_laws
from conformance.report.text import count, inert_lines, shortened


@dataclass(frozen=True)
class Tab:
    """What the page has of one run. A reader sees one at a time."""

    number: int
    run: RunReport
    comparison: Comparison | None
    """With the run before it."""
    places: dict[str, int]
    """The place of each case in the list of cases."""

    def link(self, **parts: str) -> str:
        address = {"run": str(self.number), **parts}
        return "#" + urlencode({name: encodable(value) for name, value in address.items()}, safe="/")

    @property
    def selections(self) -> list[Selection]:
        return list(selections(self.run, self.comparison))


def _tabs(runs: Sequence[RunReport]) -> list[Tab]:
    tabs: list[Tab] = []
    for number, run in enumerate(runs, 1):
        places = {case: place for place, case in enumerate(sorted(run.summary.run.results))}
        tabs.append(Tab(number, run, Comparison(tabs[-1].run, run) if tabs else None, places))
    return tabs


def _shown(value: object) -> object:
    """Autoescaping stops markup. This spells out what a browser would drop, or let reorder the text."""
    return "\n".join(inert_lines(value)) if type(value) is str else value


def _download(text: str) -> str:
    return f"data:text/plain;charset=utf-8;base64,{base64.b64encode(encodable(text).encode()).decode()}"


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for helper in (canonical, count, given, shortened, status_mark, cases.sides, cases.troubles, cases.case_mark):
        environment.globals[helper.__name__] = helper
    environment.globals.update(CLAUSES=CLAUSES, Mark=Mark, PurePath=PurePath, BOX=(graph.WIDTH, graph.HEIGHT))
    environment.globals.update(download=_download, shell=shlex.join, timeline=timeline)
    return environment


def _views(environment: Environment, tabs: Sequence[Tab]) -> str:
    """Each case's view by its link. A case's runs are neighbours, where gzip finds what they share."""
    template = environment.get_template("case.html")
    views = {}
    for case in sorted({case for tab in tabs for case in tab.places}):
        for tab in tabs:
            if result := tab.run.summary.run.results.get(case):
                views[tab.link(case=case)] = template.render(tabs=tabs, tab=tab, result=result, view=cases.view(result))
    return base64.b64encode(gzip.compress(json.dumps(views).encode(), 6, mtime=0)).decode()


def _families(runs: Sequence[RunReport]) -> dict[str, list[str]]:
    """The clauses of the laws by family, and then those of the manual by page."""
    judged = judged_clauses(runs)
    families = defaultdict(list)
    for clause in of_the_laws(judged):
        families[clause.partition(".")[0]].append(clause)
    return families | by_page(judged)


def _static(*names: str) -> Markup:
    return Markup("".join((files(__package__) / "static" / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render_page(runs: Sequence[RunReport]) -> str:
    environment, tabs = _environment(), _tabs(runs)
    style = _static("page.css", "causes.css", "matrix.css", "case.css")
    script = _static("address.js", "lists.js", "case.js", "page.js")
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return environment.get_template("page.html").render(
        tabs=tabs,
        families=_families(runs),
        columns=in_order({mode for run in runs for mode in run.columns}),
        views=Markup(_views(environment, tabs)),
        style=style,
        script=script,
        policy=Markup(policy),
    )
