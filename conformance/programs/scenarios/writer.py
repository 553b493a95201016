"""Drafted scenarios as the text of a file that is pleasant to edit."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from conformance.model.values import Json

_HEADING: Final = """\
# What the flows of {program} should do. Each scenario began as what its flow did, right or wrong:
# correct it, delete from `expect` what you do not care about, and copy it to steer the flow down another branch.
# A script answers the requests that hold its `when`. To run these: axon-conformance check {program}
"""
_WIDTH: Final = 100


@dataclass(frozen=True)
class Draft:
    """One scenario, as the keys of its table."""

    fields: dict[str, Json]
    expect: dict[str, Json]


def render_scenarios(program: str, drafts: Sequence[Draft], sql_file: str) -> str:
    """tomli-w would give each script, call and row a table of its own, which nobody would want to edit."""
    lines = [_HEADING.format(program=" ".join(program.split()))]
    if sql_file:
        lines += [f"sql_file = {_inline(sql_file)}", ""]
    for each in drafts:
        lines += ["[[scenario]]", *_assignments(each.fields), "", "[scenario.expect]", *_assignments(each.expect), ""]
    return "\n".join(lines)


def _assignments(values: dict[str, Json]) -> Iterator[str]:
    for key, value in values.items():
        line = f"{key} = {_inline(value)}"
        if isinstance(value, list) and value and (len(value) > 1 or len(line) > _WIDTH):
            yield from (f"{key} = [", *(f"  {_inline(item)}," for item in value), "]")
        else:
            yield line


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _inline(name)


def _inline(value: Json) -> str:
    if isinstance(value, dict):
        fields = ", ".join(f"{toml_key(name)} = {_inline(item)}" for name, item in value.items())
        return f"{{ {fields} }}" if fields else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
