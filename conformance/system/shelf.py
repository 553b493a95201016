"""Cases and trials whose bulk lies in a temporary file. A long run holds thousands, and seldom reads more than a name.

One that is shelved is equal to the original, and can be used wherever that can.
"""

import itertools
import pickle
import sqlite3
import zlib
from dataclasses import fields, replace
from functools import cache, lru_cache
from typing import Any, ClassVar, Final, TypeVar

from conformance.model.case import Case
from conformance.model.errors import Unavailable
from conformance.model.observation import Trial

KEPT_AT_HAND: Final = 1000
"""Shelving costs time, so only the cases and results beyond this many pay for it."""

_places: Final = itertools.count()


@cache
def _database() -> sqlite3.Connection:
    """With no name, SQLite uses a temporary file that goes with our process."""
    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.execute("create table shelf (place integer primary key, bulk blob)")
    return database


def _put(bulk: dict[str, Any]) -> int:
    place = next(_places)
    try:
        _database().execute("insert into shelf values (?, ?)", (place, zlib.compress(pickle.dumps(bulk), level=1)))
    except sqlite3.OperationalError as error:
        cause = f"A long run keeps its cases in a temporary file, which cannot be written: {error}."
        raise Unavailable(cause, "Free some space or set TMPDIR.", blocker="cannot_write") from None
    return place


@lru_cache(maxsize=64)
def _fetched(place: int) -> Any:
    (bulk,) = _database().execute("select bulk from shelf where place = ?", (place,)).fetchone()
    return pickle.loads(zlib.decompress(bulk))


class _Shelved:
    """Only the fields `AT_HAND` are set, so Python asks `__getattr__` for the others."""

    __slots__ = ()
    KIND: ClassVar[Any]
    AT_HAND: ClassVar[tuple[str, ...]]
    place: int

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
