"""PostgreSQL's rules for reading text as a column's type. SQLite alone would take "abc" for an int.

They are those of release 15, with the limits that `moments` states. A number within JSON has to fit a double.
"""

import base64
import math
import re
import struct
import uuid
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import total_ordering
from typing import Any

from conformance.reference import moments
from conformance.reference.ports import Failure
from conformance.reference.values import decimal_text, dump, load

_ALIASES = {
    "text": ("varchar", "character varying"),
    "smallint": ("int2",),
    "integer": ("int", "int4"),
    "bigint": ("int8",),
    "real": ("float4",),
    "double precision": ("double", "float8"),
    "boolean": ("bool",),
    "numeric": ("decimal",),
    "timestamptz": ("timestamp with time zone",),
    "timestamp": ("timestamp without time zone",),
    "time": ("time without time zone",),
}
_KINDS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases}
INTEGER_BITS = {"smallint": 15, "integer": 31, "bigint": 63}
MOST_DIGITS = 131072
MOST_DECIMALS = 16383
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_HEXADECIMAL = re.compile(r"[+-]?0x([0-9a-f]+(\.[0-9a-f]*)?|\.[0-9a-f]+)(p[+-]?[0-9]+)?", re.IGNORECASE)
_UUID = re.compile(r"(\{)?((?:[0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4})(?(1)\})")
_BYTE_ESCAPE = re.compile(rb"\\(\\|[0-3][0-7][0-7])?")
_FLOATS = ("real", "double precision")
# Any start of a word will do, except "o", which starts both "on" and "off".
_BOOLEANS = {
    **dict.fromkeys(("t", "tr", "tru", "true", "y", "ye", "yes", "on", "1"), True),
    **dict.fromkeys(("f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0"), False),
}


@total_ordering
@dataclass(frozen=True)
class Extreme:
    """An infinity or NaN. Unlike Python's, PostgreSQL's NaN equals itself and is larger than all else."""

    rank: int
    """Every ordinary value has rank 0."""
    text: str

    def __lt__(self, other: object) -> bool:
        return self.rank < (other.rank if isinstance(other, Extreme) else 0)


_INFINITIES = {"-infinity": Extreme(-1, "-Infinity"), "infinity": Extreme(1, "Infinity")}
_NAN = Extreme(2, "NaN")


def kind(declared: str) -> str:
    """One name for each type, without its modifiers."""
    name = re.sub(r"\s*\(.*\)", "", declared).lower()
    return _KINDS.get(name, name)


def cast(text: str, column: str, declared: str) -> Any:
    """A value that compares as the column's would."""
    try:
        if b"\0" in text.encode():
            raise ValueError(text)
        return _read(text, declared)
    except (ValueError, KeyError, ArithmeticError):
        raise Failure(f"column '{column}' of type {declared} cannot hold {dump(text)}") from None
    except NotImplementedError:
        raise Failure(f"column '{column}' has type {declared}, which is not supported") from None


def _read(text: str, declared: str) -> Any:
    trimmed = text.strip(" \t\n\r\f\v")
    match name := kind(declared):
        case "text":
            return text
        case "smallint" | "integer" | "bigint":
            return _integer(trimmed, INTEGER_BITS[name])
        case "real" | "double precision":
            return _float(trimmed, single=name == "real")
        case "numeric":
            return _numeric(trimmed, declared)
        case "boolean":
            return _BOOLEANS[trimmed.lower()]
        case "json":
            load(text)
            return text
        case "jsonb":
            return _jsonb(text)
        case "uuid":
            return _uuid(text)
        case "bytea":
            return _bytes(text)
        case "time":
            return moments.read_time(trimmed)
        case "date":
            return _INFINITIES.get(trimmed.lower()) or moments.read_date(trimmed)
        case "timestamp" | "timestamptz":
            return _INFINITIES.get(trimmed.lower()) or moments.read_timestamp(trimmed, zoned=name == "timestamptz")
    raise NotImplementedError


def _integer(text: str, bits: int) -> int:
    if not re.fullmatch("[+-]?[0-9]+", text) or not -(2**bits) <= int(text) < 2**bits:
        raise ValueError(text)
    return int(text)


def _infinity(text: str) -> Extreme | None:
    found = re.fullmatch(r"(?:\+|(-))?inf(?:inity)?", text.lower())
    return _INFINITIES[f"{found[1] or ''}infinity"] if found else None


def _float(text: str, *, single: bool) -> float | Extreme:
    if re.fullmatch("[+-]?nan", text.lower()):
        return _NAN
    if infinity := _infinity(text):
        return infinity
    if found := _HEXADECIMAL.fullmatch(text):
        value = float.fromhex(text)
    elif found := _DECIMAL.fullmatch(text):
        value = float(text)
    else:
        raise ValueError(text)
    if single:
        value = _single(value)
    # What is too large or too small is refused, not rounded to infinity or to zero.
    written_as_zero = not found[1].strip("0.")
    if math.isinf(value) or (value == 0 and not written_as_zero):
        raise ValueError(text)
    return value


def _single(value: float) -> float:
    """The shortest decimal that names the same 32-bit float."""
    rounded = _to_32_bits(value)
    for digits in range(1, 9):
        shorter = float(f"{rounded:.{digits}g}")
        if _to_32_bits(shorter) == rounded:
            return shorter
    return float(f"{rounded:.9g}")


def _to_32_bits(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf


def _numeric(text: str, declared: str) -> Decimal | Extreme:
    size = re.search(r"\((\d+)(?:,\s*(-?\d+))?\)", declared)
    if text.lower() == "nan":
        return _NAN
    if not size and (infinity := _infinity(text)):
        return infinity
    if not _DECIMAL.fullmatch(text):
        raise ValueError(text)
    value = Decimal(text)
    decimals = -int(value.as_tuple().exponent)
    if decimals > MOST_DECIMALS or (value and value.adjusted() >= MOST_DIGITS):
        raise ValueError(text)
    if size:
        precision, scale = int(size[1]), int(size[2] or 0)
        value = value.quantize(Decimal(1).scaleb(-scale), context=Context(prec=precision, rounding=ROUND_HALF_UP))
    # There is no negative zero.
    return value or Decimal(0)


def _jsonb(text: str) -> str:
    normal = dump(load(text))
    # Its strings are held as text, which has no NUL. Nor has it a lone surrogate, on which `encode` raises.
    if b"\\u0000" in normal.encode().replace(b"\\\\", b""):
        raise ValueError(text)
    return normal


def _uuid(text: str) -> str:
    if not _UUID.fullmatch(text):
        raise ValueError(text)
    return str(uuid.UUID(text))


def _bytes(text: str) -> bytes:
    """Hexadecimal after `\\x`. Otherwise the text's own bytes, in which a backslash starts an escape."""
    if text.startswith("\\x"):
        return bytes.fromhex(text[2:])
    return _BYTE_ESCAPE.sub(_escaped_byte, text.encode())


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    if escape[1] is None:
        raise ValueError("a lone backslash")
    return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 8)])


def cell(value: Any) -> str:
    """A cast value as the text that a table stores."""
    match value:
        case str():
            return value
        case Extreme():
            return value.text
        case Decimal():
            return decimal_text(value)
        case date():
            return value.isoformat()
        case timedelta():
            return moments.time_text(value)
        case bytes():
            return f"\\x{value.hex()}"
    return dump(value)


def as_json(value: Any, declared: str) -> Any:
    """A cast value as `retrieve` shows it."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Extreme) and kind(declared) in _FLOATS:
        # JSON has no such number.
        return None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return load(value) if kind(declared) in ("json", "jsonb") else cell(value)
