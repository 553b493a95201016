"""A guarded program cut down to what one of its flows needs, and made to run the same way every time."""

from dataclasses import dataclass
from typing import Final

from conformance.language import scope, tree
from conformance.language.parser import parse_source
from conformance.language.rewrite import Rewrite
from conformance.programs.world.accesses import Access, accesses, in_database

_ON_DEMAND: Final = ("flow", "axonstore", "resource", "corpus", "lease", "budget")


def focused(source: str, flow: str) -> str:
    """Without the flows, stores, resources and budgets that nothing else needs.

    A flow is then not judged by another's `hibernate`, and needs no table for another's store. All else stays, even if
    it is unused: a runtime may be led astray by it.
    """
    parsed = parse_source(source)
    program = parsed.program
    declarations = program.all(tree.Declaration)
    runs = [found for found in declarations if found.construct.keyword == "run"]
    staying = [found for found in declarations if found.construct.keyword not in _ON_DEMAND]
    needed = scope.reached(program, [*program.named(flow), *runs])
    # What merely stays has to compile, but brings no budget or lease with it.
    needed += scope.reached(program, staying, attached=False)
    kept = set(map(id, needed))
    rewrite = Rewrite(parsed.tokens)
    for declaration in declarations:
        if id(declaration) not in kept:
            rewrite.delete(parsed.span(declaration))
    return rewrite.text()


@dataclass(frozen=True)
class Unraced:
    source: str
    notes: tuple[str, ...]
    """Which `par` now runs in turn, and why."""


def unraced(source: str, *, scripted: bool) -> Unraced:
    """Run in turn the branches of a `par` whose outcome depends on which is first.

    A second run shows such noise only by chance. `scripted` tables may number their rows as they come.
    """
    parsed = parse_source(source)
    program = parsed.program
    stores = in_database(program)
    stored = [access for access in accesses(program) if access.store in stores]
    budgets = [found for found in program.all(tree.Declaration) if found.construct.keyword == "budget"]
    budgeted = {name for budget in budgets for name in scope.mentions(budget)}
    rewrite = Rewrite(parsed.tokens)
    notes = []
    for par in _pars(program):
        inside = list(tree.walk(par.branches))
        spent = [node.tool for node in inside if isinstance(node, tree.Use) and node.tool in budgeted]
        raced_for = spent[0] if len(spent) > 1 else _store_raced_for(stored, inside, scripted=scripted)
        if raced_for:
            rewrite.replace_token(parsed.span(par).start, "if true")
            notes.append(f"the `par` on line {par.line} ran in turn: its branches race for `{raced_for}`")
    return Unraced(rewrite.text(), tuple(notes))


def _pars(program: tree.Program) -> list[tree.Par]:
    """Those in whose place an `if` could stand, so none among the fields of a step."""
    statements = [statement for flow in program.all(tree.Flow) for statement in tree.walk(flow.body)]
    forms = {id(form) for node in statements if isinstance(node, tree.Step) for form in node.forms}
    return [node for node in statements if isinstance(node, tree.Par) and id(node) not in forms]


def _store_raced_for(stored: list[Access], inside: list[tree.Statement], *, scripted: bool) -> str:
    """The first store that these statements write, if the order in which they reach it can show."""
    ids = set(map(id, inside))
    written = [store for statement in inside for store in scope.stores_written(statement)]
    for store in dict.fromkeys(written):
        everywhere = [access for access in stored if access.store == store]
        # A walk that we do not see may stand in any branch.
        here = [access for access in everywhere if id(access.statement) in ids or access.verb == "navigate"]
        only_added = all(access.verb == "persist" for access in everywhere)
        if len(here) > 1 and (scripted or not only_added):
            return store
    return ""
