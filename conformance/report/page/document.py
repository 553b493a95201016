"""Assembling the page. The views of the cases are rendered here too, and travel in it compressed."""

import base64
import gzip
import hashlib
import json
import shlex
from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from conformance.clauses import CLAUSES
from conformance.model.values import canonical, encodable
from conformance.report.page import cases, graph, timeline
from conformance.report.standing import Mark, Standing, judged_clauses, status_mark
from conformance.report.terminal import excerpt
from conformance.report.text import count, inert_lines, shortened


def _shown(value: object) -> object:
    """Autoescaping stops markup. This spells out what a browser would drop, or let reorder the text."""
    return "\n".join(inert_lines(value)) if type(value) is str else value


def _link(**parts: object) -> str:
    return "#" + urlencode({name: encodable(str(value)) for name, value in parts.items()}, safe="/")


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (canonical, count, excerpt, shortened, status_mark, cases.sides, cases.troubles, cases.case_mark, Mark)
    environment.globals |= {helper.__name__: helper for helper in helpers}
    environment.globals |= {"CLAUSES": CLAUSES, "link": _link, "shell": shlex.join, "timeline": timeline}
    environment.globals |= {"BOX": (graph.WIDTH, graph.HEIGHT)}
    return environment


def _views(environment: Environment, runs: Sequence[Standing]) -> str:
    """Each case's view by its link. A case's runs are neighbours, where gzip finds what they share."""
    template = environment.get_template("case.html")
    views = {
        _link(run=number, case=case): template.render(
            runs=runs, run=run, number=number, result=result, view=cases.view(result)
        )
        for case in sorted({case for run in runs for case in run.summary.run.results})
        for number, run in enumerate(runs, 1)
        if (result := run.summary.run.results.get(case))
    }
    return base64.b64encode(gzip.compress(json.dumps(views).encode(), 6, mtime=0)).decode()


def _static(*names: str) -> Markup:
    return Markup("".join((files(__package__) / "static" / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render_page(runs: Sequence[Standing]) -> str:
    environment = _environment()
    style, script = _static("page.css", "case.css"), _static("page.js")
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    families = groupby(judged_clauses(runs), key=lambda clause: clause.partition(".")[0])
    return environment.get_template("page.html").render(
        runs=runs,
        families={family: list(clauses) for family, clauses in families},
        views=Markup(_views(environment, runs)),
        style=style,
        script=script,
        policy=Markup(policy),
    )
