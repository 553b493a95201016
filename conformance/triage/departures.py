"""The smallest parts in which two JSON values differ."""

from collections.abc import Iterator
from typing import NamedTuple

from conformance.model.values import NOT_REPORTED, Json, same

Path = tuple[str | int, ...]


class Departure(NamedTuple):
    """An absent part is `NOT_REPORTED`."""

    path: Path
    old: Json
    new: Json

    @property
    def place(self) -> str:
        """The path as code would write it, such as `calls[0].arguments`."""
        steps = []
        for key in self.path:
            if isinstance(key, int):
                steps.append(f"[{key}]")
            else:
                steps.append(key if key.startswith("[") else f".{key}")
        return "".join(steps).removeprefix(".")


def departures(old: Json, new: Json, path: Path = ()) -> Iterator[Departure]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from departures(old.get(key, NOT_REPORTED), new.get(key, NOT_REPORTED), (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield _between_alike_ends(old, new, path)
            return
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from departures(*pair, (*path, index))
    elif old is NOT_REPORTED or new is NOT_REPORTED:
        if old is not new:
            yield Departure(path, old, new)
    elif not same(old, new):
        yield Departure(path, old, new)


def _between_alike_ends(old: list[Json], new: list[Json], path: Path) -> Departure:
    """Lists of two lengths cannot be paired up, so what lies between their common start and end is one departure."""
    start = _alike_at_start(old, new)
    end = _alike_at_start(old[start:][::-1], new[start:][::-1])
    if start or end:
        path = (*path, f"[{start}:]")
    return Departure(path, old[start : len(old) - end] or NOT_REPORTED, new[start : len(new) - end] or NOT_REPORTED)


def _alike_at_start(left: list[Json], right: list[Json]) -> int:
    for index, pair in enumerate(zip(left, right, strict=False)):
        if not same(*pair):
            return index
    return min(len(left), len(right))
