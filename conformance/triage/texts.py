"""Simpler texts: the plainest of all, and the plainest that is awkward in one way."""

from typing import Final

from conformance.corpus.value_classes import text_classes
from conformance.language.scope import PLACEHOLDER

PLAINEST: Final = "a"
_SHORTEST_HALVED: Final = 400

_PLAINEST_OF_CLASS: Final = {
    "empty": "",
    "padded": " a ",
    "non-ascii": "año",
    "quote": 'a "b" c',
    "backslash": "a\\b",
    "newline": "a\nb",
    "number-like": "42",
    "comma": "a,b",
    "bracket": "[a]",
    "percent": "100%",
    "long": "word " * 60 + "end",
    "dollar": "${p1}",
    "json": '{"a": 1}',
    "control": "a\r\nb",
}


def is_awkward(text: str) -> bool:
    return bool(text_classes(text))


def _awkwardness(text: str) -> tuple[int, int]:
    return len(text_classes(text)), len(text)


def simpler_texts(text: str) -> list[str]:
    """Texts that are awkward in fewer ways, or in the same way and shorter."""
    if text == PLAINEST:
        return []
    samples = [_PLAINEST_OF_CLASS[name] for name in text_classes(text)]
    if len(text) > _SHORTEST_HALVED:
        # Where length and something else matter together, no sample will do.
        samples.append(text[: len(text) // 2])
    return [PLAINEST, *(sample for sample in samples if _awkwardness(sample) < _awkwardness(text))]


def simpler_templates(text: str) -> list[str]:
    """Simpler texts for one that may hold placeholders: none of them, only one of them, or little else."""
    placeholders = [found[0] for found in PLACEHOLDER.finditer(text)]
    if not placeholders:
        return simpler_texts(text)
    if placeholders == [text]:
        return [PLAINEST]
    literal = PLACEHOLDER.sub("", text)
    simpler = [PLAINEST, literal, *placeholders]
    if len(literal) > 1:
        simpler.append(PLAINEST + placeholders[0])
    return simpler
