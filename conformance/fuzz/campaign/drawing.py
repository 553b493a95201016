"""Examples for a campaign, in batches. Hypothesis only draws them: it neither runs nor shrinks."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Final

import hypothesis
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from conformance.fuzz.example import Example, Invalid
from conformance.fuzz.generation.examples import Generator
from conformance.system.scratch import Scratch

BATCH: Final = 100

# All of an example's choices are one draw. That shrinks badly, which a campaign does not need, but it is
# quicker, and Hypothesis does not spend half of a batch on near copies.
_CHOICES: Final = st.binary(min_size=400, max_size=400)


@contextmanager
def away_from_home() -> Iterator[None]:
    """Hypothesis keeps caches in the working directory unless it is given another, as the user may have done."""
    if os.environ.get("HYPOTHESIS_STORAGE_DIRECTORY"):
        yield
        return
    with closing(Scratch()) as scratch:
        set_hypothesis_home_dir(scratch.path)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def batch(generator: Generator, seed: str, size: int = BATCH) -> list[Example]:
    """The prediction will refuse a few of them."""
    drawn: list[bytes] = []

    # Every setting is spelt out, since in CI Hypothesis would repeat the same inputs each night.
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=size,
        derandomize=False,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_CHOICES)
    def draw(choices: bytes) -> None:
        drawn.append(choices)

    draw()
    examples = []
    for choices in drawn:
        with suppress(Invalid):
            examples.append(_example(generator, choices))
    return examples


def _example(generator: Generator, choices: bytes) -> Example:
    remaining = iter(choices)

    def choose(size: int) -> int:
        width = 1 if size <= 256 else 3
        return int.from_bytes(bytes(islice(remaining, width))) % size

    return generator.draw(choose)
