"""Cases and trials whose bulk lies in a temporary file. A long run holds thousands, and seldom reads more than a name.

One that is shelved is equal to the original, and can be used wherever that can.
"""

import os
import pickle
import tempfile
import threading
import zlib
from dataclasses import fields, replace
from functools import cache, lru_cache
from typing import IO, Any, ClassVar, Final, TypeVar

from conformance.model.case import Case
from conformance.model.observation import Trial

KEPT_AT_HAND: Final = 1000
"""Shelving costs time, so only the cases and results beyond this many pay for it."""

_writing: Final = threading.Lock()


@cache
def _file() -> IO[bytes]:
    """It has no name, so it goes with our process."""
    return tempfile.TemporaryFile()


def _put(bulk: dict[str, Any]) -> range:
    data = zlib.compress(pickle.dumps(bulk), level=1)
    with _writing:
        start = _file().seek(0, os.SEEK_END)
        _file().write(data)
        _file().flush()
    return range(start, start + len(data))


@lru_cache(maxsize=64)
def _fetched(place: range) -> Any:
    return pickle.loads(zlib.decompress(os.pread(_file().fileno(), len(place), place.start)))


class _Shelved:
    """Only the fields `AT_HAND` are set, so Python asks `__getattr__` for the others."""

    __slots__ = ()
    KIND: ClassVar[Any]
    AT_HAND: ClassVar[tuple[str, ...]]
    place: range

    def __getattr__(self, name: str) -> Any:
        if name not in self.KIND.__dataclass_fields__:
            raise AttributeError(name)
        return _fetched(self.place)[name]

    def __eq__(self, other: object) -> bool:
        """Unlike a dataclass's own, this takes one that is not shelved."""
        names = [field.name for field in fields(self.KIND) if field.compare]
        return isinstance(other, self.KIND) and all(getattr(self, name) == getattr(other, name) for name in names)


class _ShelvedCase(_Shelved, Case):
    __slots__ = ("place",)
    KIND, AT_HAND = Case, ("id", "clause", "edition", "plain")


class _ShelvedTrial(_Shelved, Trial):
    __slots__ = ("place",)
    KIND, AT_HAND = Trial, ("case", "gaps", "edition")


S = TypeVar("S", bound=_Shelved)


def _shelved(original: object, kind: type[S]) -> S:
    bulk = {field.name: getattr(original, field.name) for field in fields(kind.KIND)}
    made = object.__new__(kind)
    for name in kind.AT_HAND:
        object.__setattr__(made, name, bulk.pop(name))
    object.__setattr__(made, "place", _put(bulk))
    return made


def shelved_case(case: Case) -> Case:
    # `replace` makes an instance of the same class, with every field set and no place.
    return case if hasattr(case, "place") else _shelved(case, _ShelvedCase)


def shelved_trial(trial: Trial) -> Trial:
    return _shelved(replace(trial, case=shelved_case(trial.case)), _ShelvedTrial)
