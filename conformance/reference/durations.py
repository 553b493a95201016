"""Durations such as `30s` and `5m`."""

import re

from conformance.language import tree


def seconds(duration: str | None) -> float | None:
    """None where none is given, or it cannot be read."""
    match = re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?|[0-9]+(?=ms))(ms|s|m|h|d|)", duration or "")
    return float(match[1]) * tree.SECONDS_IN[match[2] or "s"] if match else None
