"""PostgreSQL's rules for reading a date or a time. Each function raises `ValueError` or `OverflowError`.

Only the forms of ISO 8601 and the special words are read. Names of months and zones, and years outside
1 to 9999, are refused.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

_DAY = r"(?P<year>\d{4})(?:(?P<mark>[-/])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)|(?P<month_and_day>\d{4}))"
_CLOCK = r"(?P<clock>\d\d?:\d\d?(?::\d\d?(?P<fraction>\.\d*)?)?|\d{4}(?:\d\d)?)"
_ZONE = r"(?:\s*(?:z|utc|gmt|(?P<sign>[+-])(?P<offset>\d{4}|\d\d?(?::\d\d?){0,2})))?"
_MOMENT = re.compile(rf"{_DAY}(?:(?:t|\s+){_CLOCK}{_ZONE})?", re.ASCII | re.IGNORECASE)
_TIME = re.compile(rf"(?:{_DAY}\s+|t)?{_CLOCK}{_ZONE}", re.ASCII | re.IGNORECASE)
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def read_date(text: str) -> date:
    if moment := _named(text):
        return moment.date()
    found = _match(_MOMENT, text)
    # The time is checked, but even 24:00 does not move the day.
    _since_midnight(found)
    _offset(found)
    return _midnight(found).date()


def read_timestamp(text: str, *, zoned: bool) -> datetime:
    """With `zoned`, in UTC, which is also the zone of a text that names none. Otherwise a zone is ignored."""
    moment, offset = _named(text), timedelta()
    if moment is None:
        found = _match(_MOMENT, text)
        moment, offset = _midnight(found) + _since_midnight(found), _offset(found)
    return (moment - offset).replace(tzinfo=UTC) if zoned else moment


def read_time(text: str) -> timedelta:
    """The time since midnight, since Python's `time` has no 24:00."""
    if text.lower() == "allballs":
        return timedelta()
    if text.lower() == "now":
        return read_time(datetime.now(UTC).time().isoformat())
    found = _match(_TIME, text)
    if found["year"]:
        _midnight(found)
    _offset(found)
    return _since_midnight(found)


def time_text(since_midnight: timedelta) -> str:
    return "24:00:00" if since_midnight.days else (datetime.min + since_midnight).time().isoformat()


def _named(text: str) -> datetime | None:
    word, now = text.lower(), datetime.now(UTC).replace(tzinfo=None)
    if word in _DAYS_FROM_TODAY:
        return datetime.combine(now, time()) + timedelta(days=_DAYS_FROM_TODAY[word])
    return {"now": now, "epoch": datetime(1970, 1, 1)}.get(word)


def _match(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if found := pattern.fullmatch(text):
        return found
    raise ValueError(text)


def _midnight(found: re.Match[str]) -> datetime:
    if found["month_and_day"]:
        month, day = divmod(int(found["month_and_day"]), 100)
    else:
        month, day = int(found["month"]), int(found["day"])
    return datetime(int(found["year"]), month, day)


def _span(text: str, most_seconds: int) -> timedelta:
    """Hours, and perhaps minutes and seconds, with or without colons."""
    hours, minutes, seconds, *_ = [*map(int, re.findall(r"\d\d?", text)), 0, 0, 0]
    if minutes > 59 or seconds > most_seconds:
        raise ValueError(text)
    return timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _since_midnight(found: re.Match[str]) -> timedelta:
    whole, _, _ = (found["clock"] or "").partition(".")
    fraction = float(f"0{found['fraction'] or ''}")
    # A leap second runs over into the next minute.
    span = _span(whole, most_seconds=60) + timedelta(microseconds=round(fraction * 1_000_000))
    if span > timedelta(hours=24):
        raise ValueError(found[0])
    return span


def _offset(found: re.Match[str]) -> timedelta:
    span = _span(found["offset"] or "", most_seconds=59)
    if span >= timedelta(hours=16):
        raise ValueError(found[0])
    return -span if found["sign"] == "-" else span
