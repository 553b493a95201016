"""Other choices in the constructs that work on data and events."""

import json
import threading
from collections.abc import Callable, Sequence
from typing import Any

from conformance.language import tree
from conformance.reference.context import Scope
from conformance.reference.interpreter import Interpreter
from conformance.reference.services.channels import Consumer
from conformance.reference.services.dataspaces import Row
from conformance.reference.variations.declaration import variation


@variation("results-in-other-shapes")
class ResultsInOtherShapes(Interpreter):
    """A query gives its rows last to first, indented, in ASCII and with statistics. Fractions have fewer digits."""

    def envelope(self, rows: Sequence[Row]) -> str:
        return json.dumps({"taint": "Untrusted", "stats": {"rows_matched": len(rows)}, "rows": rows[::-1]}, indent=1)

    def figure(self, aggregation: tree.Aggregation, rows: list[Row]) -> Any:
        figure = super().figure(aggregation, rows)
        return round(figure, 7) if isinstance(figure, float) else figure

    def slope(self, formula: tree.Expression, variable: str, scope: Scope) -> float:
        return round(super().slope(formula, variable, scope), 7)


@variation("events-in-the-background")
class EventsInTheBackground(Interpreter):
    """What an event sets off runs beside the flow that emits it. The last listener hears it, and is tried twice."""

    def set_off(self, delivery: Callable[[], None]) -> None:
        threading.Thread(target=delivery, daemon=True).start()

    def audience(self, channel: tree.Channel, listeners: Sequence[Consumer]) -> Sequence[Consumer]:
        return super().audience(channel, listeners[::-1])

    def attempts(self, channel: tree.Channel) -> int:
        return min(super().attempts(channel), 2)
