"""What is known to fail already, so that a campaign spends its time on the rest."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from conformance.fuzz.symptoms import Symptom


@dataclass(frozen=True)
class Rule:
    """A symptom is expected of a program that has all the traits of the trigger."""

    symptom: Symptom
    trigger: tuple[str, ...]
    minimal: bool = True
    """False for a case that was never reduced, of whose traits only some may matter."""

    @property
    def digest(self) -> str:
        parts = (self.symptom.clause, self.symptom.message, *self.symptom.modes, *self.trigger)
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]


class Steering:
    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.rules: list[Rule] = []
        for rule in rules:
            self.add(rule)

    def add(self, rule: Rule) -> None:
        if not self.expects(rule.symptom, frozenset(rule.trigger)):
            self.rules.append(rule)

    def expects(self, symptom: Symptom, traits: frozenset[str]) -> bool:
        return any(rule.symptom.covers(symptom) and traits.issuperset(rule.trigger) for rule in self.rules)

    def has_met(self, symptom: Symptom) -> bool:
        return any(rule.symptom.covers(symptom) for rule in self.rules)

    def knows(self, found: Rule) -> bool:
        """Whether a reduced failure is a known one: it has a known trigger, or an unreduced case has its trigger."""
        trigger = frozenset(found.trigger)
        return self.expects(found.symptom, trigger) or any(
            rule.symptom.covers(found.symptom) and not rule.minimal and trigger.issubset(rule.trigger)
            for rule in self.rules
        )

    def blinded(self, traits: frozenset[str]) -> bool:
        return any(rule.symptom.blinding and traits.issuperset(rule.trigger) for rule in self.rules)
