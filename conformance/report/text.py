"""Foreign text for people: inert in a terminal and in a CI log, and cut to size."""

import re
from collections.abc import Sequence
from os.path import commonprefix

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


def clipped(text: str, limit: int) -> str:
    """Shortened in ASCII, for a terminal."""
    return shortened(text, limit, "...")


def from_where_they_part(texts: Sequence[str], lead: int = 30) -> list[str]:
    """Texts less their long common start, of which `lead` characters are kept."""
    shared = len(commonprefix(list(texts))) if len(texts) > 1 else 0  # noqa: RUF071 (these are not paths)
    if shared <= 2 * lead:
        return list(texts)
    return [f"...{text[shared - lead :]}" for text in texts]


def some(names: Sequence[str], limit: int) -> str:
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}{'es' if noun.endswith('s') else 's'}"
