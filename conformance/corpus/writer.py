"""Cases to case files."""

import json

import tomli_w

from conformance.corpus.front_matter import CLOSE, OPEN
from conformance.model import codec
from conformance.model.case import Case
from conformance.model.values import Json


def render_case(case: Case, *, golden: bool = True) -> str:
    """The text of a case file. With `golden` it stands alone."""
    front = codec.encode(case)
    for derived in ("id", "source", "facts", "golden"):
        front.pop(derived, None)
    if golden and case.golden is not None:
        front["golden"] = json.dumps(case.golden, ensure_ascii=False)
    if not case.facts.parsed and (case.facts.cognitive is not None or case.facts.returns):
        known = {"cognitive": case.facts.cognitive, "returns": case.facts.returns}
        front["facts"] = {name: value for name, value in known.items() if value is not None}
    # TOML has no null. A column that a row leaves out is one, but an argument has to arrive as it was given.
    if _without_nulls(case.args) != case.args:
        front["args"] = json.dumps(case.args, ensure_ascii=False)
    # `*/` would end the comment for any other reader of the file. It can only stand inside a string.
    toml = tomli_w.dumps(_without_nulls(front)).replace("*/", "*\\u002f")
    return f"{OPEN}\n{toml}{CLOSE}\n{case.source}"


def _without_nulls(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value if item is not None] if isinstance(value, list) else value
