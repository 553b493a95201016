"""PostgreSQL's rules for reading text as a column's type. SQLite alone would take "abc" for an int."""

import math
import re
import struct
import uuid
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from conformance.reference.ports import Failure
from conformance.reference.values import decimal_text, dump, load

_KINDS = {
    spelling: spellings.split(",")[0]
    for spellings in (
        "text,varchar,character varying",
        "smallint,int2",
        "integer,int,int4",
        "bigint,int8",
        "real,float4",
        "double precision,double,float8",
        "boolean,bool",
        "numeric,decimal",
        "jsonb,json",
        "uuid",
        "timestamptz,timestamp with time zone",
        "timestamp,timestamp without time zone",
        "date",
    )
    for spelling in spellings.split(",")
}
INTEGER_BITS = {"smallint": 15, "integer": 31, "bigint": 63}
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,4})?")
_BOOLEANS = {
    word[:length]: value
    for value, words in ((True, "true yes on 1"), (False, "false no off 0"))
    for word in words.split()
    for length in range(2 if word[0] == "o" else 1, len(word) + 1)
}


def kind(declared: str) -> str:
    """One name for each type, without its modifiers."""
    name = re.sub(r"\s*\(.*\)", "", declared).lower()
    return _KINDS.get(name, name)


def cast(text: str, column: str, declared: str) -> Any:
    """A value that compares as the column's would."""
    try:
        if b"\0" in text.encode():
            raise ValueError(text)
        return text if kind(declared) == "text" else _read(text.strip(" \t\n\r\f\v"), declared)
    except (ValueError, KeyError, ArithmeticError):
        raise Failure(f"column '{column}' of type {declared} cannot hold {dump(text)}") from None
    except NotImplementedError:
        raise Failure(f"column '{column}' has type {declared}, which is not supported") from None


def _read(text: str, declared: str) -> Any:
    match name := kind(declared):
        case "smallint" | "integer" | "bigint":
            bound = 2 ** INTEGER_BITS[name]
            if not re.fullmatch("[+-]?[0-9]+", text) or not -bound <= int(text) < bound:
                raise ValueError(text)
            return int(text)
        case "real" | "double precision":
            exact = _decimal(text)
            value = _single(float(exact)) if name == "real" else float(exact)
            if not math.isfinite(value) or (exact and not value):
                raise ValueError(text)
            return value
        case "numeric":
            if size := re.search(r"\((\d+)(?:,\s*(\d+))?\)", declared):
                rules = Context(prec=int(size[1]), rounding=ROUND_HALF_UP)
                return _decimal(text).quantize(Decimal(1).scaleb(-int(size[2] or 0)), context=rules)
            return _decimal(text)
        case "boolean":
            return _BOOLEANS[text.lower()]
        case "jsonb":
            return dump(load(text))
        case "uuid":
            return str(uuid.UUID(text))
        case "date":
            return datetime.fromisoformat(text).date()
        case "timestamp":
            return datetime.fromisoformat(text).replace(tzinfo=None)
        case "timestamptz":
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise NotImplementedError


def _decimal(text: str) -> Decimal:
    if not _DECIMAL.fullmatch(text):
        raise ValueError(text)
    return Decimal(text)


def _single(value: float) -> float:
    """The shortest decimal that names the same 32-bit float."""
    bits = struct.pack("<f", value)
    (rounded,) = struct.unpack("<f", bits)
    candidates = (float(f"{rounded:.{digits}g}") for digits in range(1, 10))
    return next((each for each in candidates if struct.pack("<f", each) == bits), float(rounded))


def cell(value: Any) -> str:
    """A cast value as the text that a table stores."""
    if isinstance(value, Decimal):
        return decimal_text(value)
    if isinstance(value, date):
        return value.isoformat()
    return value if isinstance(value, str) else dump(value)


def as_json(value: Any, declared: str) -> Any:
    """A cast value as `retrieve` shows it."""
    if value is None or isinstance(value, int | float):
        return value
    return load(value) if kind(declared) == "jsonb" else cell(value)
