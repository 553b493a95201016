"""Keeping foreign text inert in a terminal and in a CI log."""

import re

# Controls, the marks that reorder text, surrogates, and the two characters that XML forbids.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub Actions and Azure Pipelines obey these where they stand in a log.
_COMMAND = re.compile(r"(?<=:)(?=:[a-z-]+(?: [^:]*)?::)|(?<=^:)(?=:)|(?<=##)(?=(?:vso)?\[)")


def inert(text: str) -> str:
    """One line that does nothing but show: every control character is spelt out."""
    spelt = _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    body = spelt.lstrip()
    return spelt[: len(spelt) - len(body)] + _COMMAND.sub(r"\\", body)


def inert_lines(text: str) -> list[str]:
    return [inert(line.expandtabs(4)) for line in text.split("\n")]


def shortened(text: str, limit: int, mark: str = "…") -> str:
    return text if len(text) <= limit else text[: limit - len(mark)] + mark


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
