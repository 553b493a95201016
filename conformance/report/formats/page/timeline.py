"""One mode's calls as bars.

The axis is the order of events, not the clock: a spy answers in microseconds, and a bar made wide enough
to see on a clock's axis would seem to overlap calls that it does not.
"""

from dataclasses import dataclass
from typing import Final

from conformance.model.facts import Facts
from conformance.model.observation import Call, Observation
from conformance.model.values import NOT_REPORTED, Json, canonical
from conformance.report.divergence import origin
from conformance.report.text import shortened

MAX_CALLS: Final = 40
_SHOWN: Final = 400


@dataclass(frozen=True)
class Bar:
    call: Call
    name: str
    request: str
    answer: str
    left: float
    width: float
    """Both in per cent."""
    overlaps: tuple[int, ...]
    """The numbers of the calls that were open at the same time."""

    @property
    def remarks(self) -> list[str]:
        remarks = {
            f"overlaps {', '.join(map(str, self.overlaps))}": bool(self.overlaps),
            "made to fail": self.call.failed,
            "waited in vain": not self.call.released,
            "after the reply": self.call.late,
        }
        return [remark for remark, applies in remarks.items() if applies]


def _text(value: Json) -> str:
    return shortened(value if isinstance(value, str) else canonical(value), _SHOWN)


def _name(call: Call, facts: Facts) -> str:
    if call.kind == "model":
        return site.name if (site := origin(call, facts)) else call.name
    names = [name for name, tool in facts.tools.items() if tool.slug == call.name]
    return names[0] if len(names) == 1 else call.name


def bars(run: Observation, facts: Facts) -> list[Bar]:
    calls = sorted(run.calls, key=lambda call: call.started)[:MAX_CALLS]
    moments = sorted({moment for call in calls for moment in (call.started, call.ended)})
    step = 100 / max(len(moments) - 1, 1)
    found = []
    for call in calls:
        start, end = moments.index(call.started), moments.index(call.ended)
        overlaps = tuple(number for number, other in enumerate(calls, 1) if _overlap(call, other))
        left, width = round(start * step, 1), round((end - start) * step, 1)
        found.append(Bar(call, _name(call, facts), _text(call.body), _text(call.answer), left, width, overlaps))
    return found


def _overlap(call: Call, other: Call) -> bool:
    return other is not call and other.started < call.ended and call.started < other.ended


def told(run: Observation) -> dict[str, str | None]:
    """What the client got and what the run left. None stands for what was not reported."""
    reply = run.reply
    always = {"value": reply.value, "lineage": reply.lineage}
    if_any = {
        "diagnostic": reply.diagnostic,
        "streamed": "".join(token.text for token in reply.tokens),
        "by node": reply.nodes,
        "blame": reply.blame,
        "envelopes": reply.envelopes,
        "framing": "; ".join(reply.framing),
        "rows": run.rows,
    }
    rows: dict[str, str | None] = {}
    for name, value in always.items():
        rows[name] = None if value is NOT_REPORTED else _text(canonical(value))
    for name, value in if_any.items():
        if value and value is not NOT_REPORTED:
            rows[name] = _text(value)
    return rows
