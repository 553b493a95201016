"""Filling in the Markdown templates."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from conformance.report import markup
from conformance.report.text import count


def _code(value: object) -> str:
    return markup.code(str(value))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "prose": markup.prose,
        "code": _code,
        "block": markup.block,
        # A pipe ends a cell even inside a code span.
        "cell": lambda text: text.replace("|", "\\|"),
        "counted": count,
    }
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)
