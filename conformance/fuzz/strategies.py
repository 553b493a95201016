"""Hypothesis strategies for AXON programs. This module is public API.

@given(cases(campaigns=["par"], without=["database"]))
def test_my_runtime(case): ...
"""

from collections.abc import Iterable
from functools import cache

from hypothesis import strategies as st

from conformance.fuzz.example import Example, Invalid, program_of
from conformance.fuzz.generation.assembly import assemble
from conformance.fuzz.generation.campaigns import CAMPAIGNS, FEATURES
from conformance.fuzz.generation.examples import Generator
from conformance.language import tree
from conformance.model.case import Case
from conformance.model.editions import FIRST_EDITION

__all__ = ["CAMPAIGNS", "FEATURES", "Example", "case_of", "cases", "examples", "programs"]


def cases(
    *,
    campaigns: Iterable[str] = (),
    without: Iterable[str] = (),
    capabilities: Iterable[str] = (),
    edition: int = FIRST_EDITION,
) -> st.SearchStrategy[Case]:
    """Cases for a bench to run: a program, its world, and what the reference predicts where that is specified.

    `campaigns` are keys of `CAMPAIGNS`, all by default. `without` names keys of `FEATURES`, or
    "database". `capabilities` are those of the runner, which the campaign "gated" needs. A later `edition`
    has more campaigns; it has to be asked for, so that an upgrade turns no test red.
    """
    return examples(campaigns=campaigns, without=without, capabilities=capabilities, edition=edition).map(case_of)


def programs(*, without: Iterable[str] = ()) -> st.SearchStrategy[tree.Program]:
    """Well-typed syntax trees, which `conformance.language.render` prints."""
    return examples(campaigns=[name for name in CAMPAIGNS if name != "compile"], without=without).map(program_of)


def examples(
    *,
    campaigns: Iterable[str] = (),
    without: Iterable[str] = (),
    capabilities: Iterable[str] = (),
    edition: int = FIRST_EDITION,
) -> st.SearchStrategy[Example]:
    """As `cases`, but as trees that can be changed before `case_of` makes a case of them."""
    return _choice_by_choice(Generator(campaigns, without, capabilities, edition)).filter(_is_valid)


def case_of(example: Example) -> Case:
    """Raises `conformance.fuzz.example.Invalid` if the example could accuse a correct runtime."""
    return assemble(example).case


def _is_valid(example: Example) -> bool:
    try:
        assemble(example)
    except Invalid:
        return False
    return True


@cache
def _below(size: int) -> st.SearchStrategy[int]:
    return st.integers(0, size - 1)


@st.composite
def _choice_by_choice(draw: st.DrawFn, generator: Generator) -> Example:
    """Each choice is a draw of its own, so that Hypothesis can shrink a user's failing example."""
    return generator.draw(lambda size: draw(_below(size)))
