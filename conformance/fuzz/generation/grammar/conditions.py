"""What all the nodes of a program can meet."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Final

from conformance.delivery import DELIVERIES
from conformance.fuzz.generation.grammar.composer import (
    DELIVERY,
    FAILING_MODEL,
    FAILING_TOOL,
    LONG,
    NON_ASCII,
    Composer,
)
from conformance.fuzz.generation.worlds import some_deliveries
from conformance.model.case import Script

KNOW: Final = "know"


@dataclass(frozen=True)
class Condition:
    needs: tuple[str, ...] = ()
    set_up: Callable[[Composer], None] = lambda composer: None
    """Called before any node is drawn. The makers see to the conditions that have none."""


def _fail_the_model(composer: Composer) -> None:
    # A runtime tries no 400 again, so most failures cost no waiting.
    ways = (Script(fail=400), Script(fail=401), Script(fault="cut"), Script(fault="garble"), Script(fault="error"))
    if composer.one_in(3):
        composer.model.append(Script(reply=composer.text(data=True), times=composer.pick((1, 2))))
    composer.model.append(replace(composer.pick(ways), reply=f"{composer.tag('planted')} {composer.text(data=True)}"))


def _deliver_otherwise(composer: Composer) -> None:
    # Other frames are other tokens, which an agent's budget may count.
    composer.delivery = [name for name in some_deliveries(composer) if DELIVERIES[name].stage != "frames"]


def _with_settings(*choices: list[str]) -> Callable[[Composer], None]:
    return lambda composer: composer.settings.extend(composer.pick(choices))


CONDITIONS: Final = {
    FAILING_MODEL: Condition(set_up=_fail_the_model),
    FAILING_TOOL: Condition(),
    LONG: Condition(("awkward-data",)),
    NON_ASCII: Condition(("awkward-data",)),
    DELIVERY: Condition(set_up=_deliver_otherwise),
    "persona": Condition(("personas",), _with_settings(["persona"], ["persona", "second persona", "run"])),
    "anchor": Condition(("anchors",), _with_settings(["anchor"], ["anchor", "second anchor"], ["checked anchor"])),
    "context": Condition(("context",), _with_settings(["context"], ["context", "second context"])),
    KNOW: Condition((KNOW,)),
}
