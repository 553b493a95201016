"""Rules that keep a corpus fair: a case has a reason to exist, and fails for that reason alone."""

from collections.abc import Iterator, Sequence
from typing import Final

from conformance.clauses import CLAUSES
from conformance.clauses.program import quotes_a_number_or_bool
from conformance.model.case import Case, Table
from conformance.model.editions import FIRST_EDITION

UNSAFE: Final = {
    "text:non-ascii": ("values.unicode",),
    "text:number-like": ("compile.accepts", "compile.arguments"),
    "list:comma": ("use.lists",),
    "list:awkward": ("use.lists",),
    "list:number-like": ("use.lists", "compile.accepts"),
    "list:name": (),
    "let:list": (),
    "let:field": (),
    "let:template": (),
    "if:names": (),
    "use:field": (),
    "use:mcp": ("use.mcp", "delivery.same", "requests.alone"),
    "use:undispatched": ("compile.names",),
    "filter:decimal": (),
    "store:memory": (),
    "navigate:flat": ("navigate.no_source", "compile.names"),
}
"""Features on which runtimes and the manual part ways, each with the must clauses that are about it."""


def lint(cases: Sequence[Case]) -> list[str]:
    """What is wrong with these cases, one sentence each."""
    shapes: dict[str, tuple[Table, str]] = {}
    reasons: dict[str, str] = {}
    faults = []
    for case in cases:
        faults += [f"{case.id}: {fault}" for fault in _faults(case)]
        if case.about and (other := reasons.setdefault(case.about, case.id)) != case.id:
            faults.append(f"{case.id}: has the same `about` as {other}. Say what it adds.")
        for name, table in case.tables.items():
            first, other = shapes.setdefault(name, (table, case.id))
            if first.columns != table.columns:
                # A server caches shapes by name, and one behind --url cannot be restarted.
                faults.append(f'{case.id}: gives "{name}" other columns than {other} does. Rename the table.')
    return faults


def _faults(case: Case) -> Iterator[str]:
    own = CLAUSES.get(case.clause)
    if own is None or not case.about:
        yield "needs a `clause` and an `about`."
        return
    if own.level == "must":
        for feature in case.facts.features:
            if feature in UNSAFE and own.id not in UNSAFE[feature]:
                yield f"uses {feature}, which {own.id} is not about. Leave it out."
    refused = case.compile and case.compile.expect == "refused"
    # A size may be refused, and the rest of the corpus is its control.
    if (refused or (own.may_refuse and own.id != "size.many")) and not (case.twin and case.twin.replace):
        yield "may be refused, so it needs a twin that compiles: [twin] replace = [..]."
    if not case.compile and not case.twin and quotes_a_number_or_bool(case.source):
        yield "gives text for a number or a Bool, which may be refused. Add a twin without it: [twin] replace = [..]."
    if own.capability == "waking":
        if not (case.awaits and case.twin and case.twin.replace):
            yield "needs a request that `awaits` the woken flow, and a twin without the `hibernate`."
    elif own.id == "navigate.empty" and not (case.twin and case.walks):
        yield "needs [[walks]] and a twin with rows."
    if own.id in ("navigate.grounded", "navigate.scoped", "navigate.walk", "navigate.deterministic") and not case.walks:
        yield "needs [[walks]]."
    if case.walks and "tools" in own.pins_of(case):
        yield "pins the encoding of a walk's result, which is free. Set `pins` without tools."
    about_any_abort = case.edition > FIRST_EDITION and own.id in ("failure.named", "failure.identical")
    about_an_abort = own.id in ("failure.reported", "failure.named", "failure.identical", "failure.typed_output")
    if about_an_abort and not (case.abort or about_any_abort):
        yield "needs [abort]."
    if not case.facts.parsed and not case.needs and not refused:
        yield "is outside our fragment, so it must name a capability in `needs`."
