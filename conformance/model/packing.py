"""Trials in a fraction of their memory. A long run holds thousands, and seldom reads what they observed."""

import pickle
import zlib
from dataclasses import fields
from functools import lru_cache
from typing import Any, Final

from conformance.model.observation import Trial

_BULKY: Final = ("observations", "twin_observations", "control", "repeat", "rough", "histories", "log")


class _PackedTrial(Trial):
    """Its bulky fields are never set, so Python asks `__getattr__` for them."""

    __slots__ = ("bulk",)
    bulk: bytes

    def __getattr__(self, name: str) -> Any:
        if name not in _BULKY:
            raise AttributeError(name)
        return _unpacked(self.bulk)[name]

    def __eq__(self, other: object) -> bool:
        """Unlike a dataclass's own, this takes a trial that is not packed."""
        names = [field.name for field in fields(Trial) if field.compare]
        return isinstance(other, Trial) and all(getattr(self, name) == getattr(other, name) for name in names)

    __hash__ = Trial.__hash__


@lru_cache(maxsize=64)
def _unpacked(bulk: bytes) -> Any:
    return pickle.loads(zlib.decompress(bulk))


def packed(trial: Trial) -> Trial:
    """An equal trial, which can be used wherever the given one can."""
    values = {field.name: getattr(trial, field.name) for field in fields(Trial)}
    bulky = {name: values.pop(name) for name in _BULKY}
    values["bulk"] = zlib.compress(pickle.dumps(bulky), level=1)
    made = object.__new__(_PackedTrial)
    for name, value in values.items():
        object.__setattr__(made, name, value)
    return made
