"""Known or new: which failures the bugs that are known already account for."""

from collections.abc import Iterable
from dataclasses import replace

from conformance.clauses import CLAUSES
from conformance.clauses.mode import ABORTS_ALONE
from conformance.model.signature import FeatureSet, Signature
from conformance.triage.likeness import covers, is_wrong_value
from conformance.triage.wording import SAYS


class KnownBugs:
    """A known bug is expected of every case that has all the features of its trigger, and of no other."""

    def __init__(self, signatures: Iterable[Signature] = ()) -> None:
        self.signatures: list[Signature] = []
        for signature in signatures:
            self.add(signature)

    def add(self, signature: Signature) -> None:
        if signature.trigger is None:
            is_new = not self.is_known_to_come_and_go(signature)
        else:
            is_new = not self.expects(signature, frozenset(signature.trigger))
        if is_new:
            self.signatures.append(signature)

    def _like(self, fault: Signature) -> list[Signature]:
        return [known for known in self.signatures if covers(known, fault)]

    def has_met(self, fault: Signature) -> bool:
        """Whether this kind of fault is known at all, whatever set it off."""
        return bool(self._like(fault))

    def expects(self, fault: Signature, features: FeatureSet) -> bool:
        return any(_sets_off(known, features) for known in self._like(fault))

    def is_known_to_come_and_go(self, fault: Signature) -> bool:
        """Nothing can be learnt of the trigger of a failure that does not recur, so a fault has one such finding."""
        return any(known.trigger is None for known in self._like(fault))

    def knows(self, found: Signature) -> bool:
        """Whether a failure is a known one, once it has been reduced as far as it goes."""
        if found.trigger is None:
            return self.is_known_to_come_and_go(found)
        trigger = frozenset(found.trigger)
        # A case that was never reduced stands for any part of itself.
        unreduced = [known for known in self._like(found) if not known.reduced and known.trigger is not None]
        return self.expects(found, trigger) or any(trigger.issubset(known.trigger or ()) for known in unreduced)

    def would_blind(self, features: FeatureSet) -> bool:
        """Whether a known bug would hide all else in such a case, or make it wait for a time-out."""
        for known in filter(_is_blinding, self.signatures):
            # What a run will say is not known before it.
            trigger = [feature for feature in known.trigger or () if not feature.startswith(SAYS)]
            if known.trigger is not None and features.issuperset(trigger):
                return True
        return False


def triggered_by(fault: Signature, features: FeatureSet, *, reduced: bool) -> Signature:
    return replace(fault, trigger=tuple(sorted(features)), reduced=reduced)


def _sets_off(known: Signature, features: FeatureSet) -> bool:
    if known.trigger is None or not features.issuperset(known.trigger):
        return False
    # Diagnostics that differ only in a number are another bug than those that differ in their words.
    return known.clause != "failure.identical" or _has_words(known.trigger) == _has_words(features)


def _has_words(features: Iterable[str]) -> bool:
    return any(feature.startswith(SAYS) for feature in features)


def _is_blinding(signature: Signature) -> bool:
    # Once one mode has aborted alone, nothing after that place is compared.
    if signature.kind == ABORTS_ALONE and _has_words(signature.trigger or ()):
        return True
    return is_wrong_value(signature) or CLAUSES[signature.clause].slow or signature.clause == "compile.accepts"
