"""Durations such as `30s` and `5m`."""

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "": 1}


def seconds(duration: str | None) -> float | None:
    """None where none is given, or it cannot be read."""
    match = re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?|[0-9]+(?=ms))(ms|s|m|h|d|)", duration or "")
    return float(match[1]) * _SECONDS[match[2]] if match else None
