"""The column types that a case's table may have."""

import re
from typing import Final

TYPES: Final = {
    "text": "text",
    "int": "int",
    "bigint": "bigint",
    "real": "real",
    "double": "double precision",
    "bool": "boolean",
    "numeric": "numeric",
    "json": "json",
    "jsonb": "jsonb",
    "uuid": "uuid",
    "timestamptz": "timestamptz",
    "timestamp": "timestamp",
    "date": "date",
    "time": "time",
    "bytea": "bytea",
}
"""Each with its spelling in SQL."""

_ALIASES: Final = {"integer": "int", "boolean": "bool", "double precision": "double", "float": "double"}
_COLUMN: Final = re.compile(r"(double precision|\w+)((?: not null| unique| primary key)*)")


def column(declaration: str) -> tuple[str, str]:
    """The type and the constraints in a declaration such as `int not null`."""
    found = _COLUMN.fullmatch(" ".join(declaration.lower().split()))
    if not found or (name := _ALIASES.get(found[1], found[1])) not in TYPES:
        raise ValueError(
            f'"{declaration}" is no column type. Use one of {", ".join(TYPES)}, '
            "then perhaps not null, unique or primary key"
        )
    return name, found[2]
