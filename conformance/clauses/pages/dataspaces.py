"""The five verbs of a dataspace are relational algebra."""

from typing import Final

from conformance.clauses.comparison import clip
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.outcomes import HELD, Blocked, Outcome, Violation
from conformance.clauses.pages.planted import (
    RUN_ABORTS,
    abort_kinds,
    aborts_as_planted,
    as_planted,
    figure_kinds,
    has_figures,
    of_a_finished_run,
    planted_kinds,
)
from conformance.clauses.pages.promise import promise, promised_refusal
from conformance.model.scripts import request_text

PAGE: Final = "analysis_is_algebra_not_conversation.md"


promised_refusal(
    "dataspace_schema",
    PAGE,
    "A dataspace with no column, a repeated column or a column of an unknown type does not compile.",
    accepted="a faulty schema compiles",
    capability="dataspace",
)


promised_refusal(
    "dataspace_names",
    PAGE,
    "A verb that names an unknown dataspace or column does not compile, at any depth; nor does a join with no key.",
    accepted="a verb that does not fit its dataspace compiles",
    capability="dataspace",
)


@promise(
    "ingest_refuses",
    PAGE,
    abort_kinds("a value of the wrong type is loaded or skipped", "the refusal does not name the column"),
    capability="dataspace",
)
def ingest_refuses(run: ModeRun) -> Outcome:
    """A value of the wrong type refuses its whole batch, with an error that names the column."""
    return aborts_as_planted(run)


@promise("ingest_limits", PAGE, abort_kinds("a source over its limit is loaded"), capability="dataspace")
def ingest_limits(run: ModeRun) -> Outcome:
    """A source with more bytes or rows than its `limits` allow is refused."""
    return aborts_as_planted(run)


@promise(
    "filter",
    PAGE,
    planted_kinds("a row that the filter admits is missing", "a row or a column that was not asked for is given"),
    capability="dataspace",
)
def filtered(run: ModeRun) -> Outcome:
    """`focus` gives the rows that SQL would, with the chosen columns alone. A value cannot extend a filter."""
    return as_planted(run)


@promise(
    "join",
    PAGE,
    planted_kinds("a pair with equal keys is missing", "rows with unequal or null keys are joined"),
    capability="dataspace",
)
def join(run: ModeRun) -> Outcome:
    """`associate` pairs the rows whose keys are equal, and a null key joins nothing."""
    return as_planted(run)


@promise("aggregate", PAGE, figure_kinds("an aggregate is not what the rows give"), capability="dataspace")
def aggregate(run: ModeRun) -> Outcome:
    """`aggregate` computes each group's figures from its rows."""
    return has_figures(run)


@promise(
    "explore",
    PAGE,
    planted_kinds("a column is not described", "the profile shows text from a row"),
    capability="dataspace",
)
def explore(run: ModeRun) -> Outcome:
    """`explore` describes the columns, and shows no text from a row."""
    return as_planted(run)


@promise(
    "untrusted",
    PAGE,
    {"unmarked": "a result is not marked untrusted", **RUN_ABORTS},
    capability="dataspace",
)
def untrusted(run: ModeRun) -> Outcome:
    """Whatever is computed from ingested rows is marked untrusted.

    Each call of its cases carries one result.
    """
    for result in map(request_text, run.tool_calls):
        if "untrusted" not in result.casefold():
            return Violation("unmarked", expected="untrusted", actual=clip(result))
    return of_a_finished_run(run, HELD if run.tool_calls else Blocked("no result reached a tool"))
