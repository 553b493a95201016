"""Our dataclasses to and from JSON, for logs, workers and foreign adapters.

A field at its default is left out. That is how `NOT_REPORTED` is written, and it means that
changing a default changes the meaning of stored logs.
"""

import json
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from conformance.model.values import Json

T = TypeVar("T")


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(value: object) -> Json:
    return adapter(cast(Any, type(value))).dump_python(value, mode="json", exclude_defaults=True)


def decode(kind: type[T], data: Json) -> T:
    """Raises `pydantic.ValidationError`, which is a `ValueError`."""
    return cast(T, adapter(cast(Any, kind)).validate_python(data))


def line(data: Json) -> str:
    """One line of ASCII."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False)
