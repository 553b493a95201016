"""Filling in the Markdown templates."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from conformance.report import markup
from conformance.report.text import count


def _prose(text: str) -> str:
    """Our own words on one line, in which backticks are meant as Markdown and nothing else is."""
    parts = " ".join(text.split()).split("`")
    if len(parts) % 2 == 0:
        return markup.text(text)
    return "".join(_code(part) if index % 2 else _spaced(part) for index, part in enumerate(parts))


def _spaced(part: str) -> str:
    # Between two letters, the text keeps its outer spaces and is not taken for the start of a line.
    return markup.text(f"x{part}x")[1:-1]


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
        "prose": _prose,
        "code": _code,
        "block": markup.block,
        # A pipe ends a cell even inside a code span.
        "cell": lambda text: text.replace("|", "\\|"),
        "counted": count,
    }
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)
