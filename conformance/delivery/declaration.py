"""How a delivery is declared, and how the chosen ones are applied."""

import inspect
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Final, Literal

from conformance.delivery.answer import Answer, Speaker, event

Stage = Literal["frames", "events", "writes"]
Change = Callable[[Answer], Answer]


@dataclass(frozen=True)
class Delivery:
    name: str
    description: str
    source: str
    """The document that allows it, or the providers that send it."""
    stage: Stage
    change: Change
    speakers: tuple[Speaker, ...]
    rare: bool
    """Whether sound clients are known to stumble on it. To get a rare delivery wrong breaks only a should."""


DELIVERIES: Final[dict[str, Delivery]] = {}
"""By name. Within a stage they are applied in this order."""


def delivery(stage: Stage, source: str, *speakers: Speaker, rare: bool = False) -> Callable[[Change], Change]:
    """Declare a delivery. It is named after its function, whose docstring describes it."""

    def declare(change: Change) -> Change:
        name = change.__name__.strip("_").replace("_", "-")
        description = " ".join((inspect.getdoc(change) or "").split())
        DELIVERIES[name] = Delivery(name, description, source, stage, change, speakers, rare)
        return change

    return declare


def delivered(answer: Answer, names: Collection[str]) -> Answer:
    """The answer as the writes that carry it, in these deliveries."""
    chosen = [each for each in DELIVERIES.values() if each.name in names and answer.speaker in each.speakers]
    answer = _changed(answer, chosen, "frames")
    written = event if answer.streams else str
    answer = answer.with_each(dict, lambda frame: [written(json.dumps(frame, ensure_ascii=False))])
    answer = _changed(answer, chosen, "events")
    answer = answer.with_each(str, lambda text: [text.encode()])
    return _changed(answer, chosen, "writes")


def _changed(answer: Answer, chosen: list[Delivery], stage: Stage) -> Answer:
    for each in chosen:
        if each.stage == stage and (changed := each.change(answer)) != answer:
            answer = replace(changed, deliveries=(*answer.deliveries, each.name))
    return answer
