"""Cases to case files."""

import json

import tomli_w

from conformance.corpus.reader import CLOSE, OPEN
from conformance.model import codec
from conformance.model.case import Case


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
    for table in front.get("tables", {}).values():
        # TOML has no null; a column that a row leaves out is one.
        table["rows"] = [{name: v for name, v in row.items() if v is not None} for row in table.get("rows", ())]
    # `*/` would end the comment for any other reader of the file. It can only stand inside a string.
    toml = tomli_w.dumps(front).replace("*/", "*\\u002f")
    return f"{OPEN}\n{toml}{CLOSE}\n{case.source}"
