"""`par` runs its branches at once, waits for them all and keeps them apart."""

import os.path
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Final

from conformance.clauses.applicability import OWN_CASES, programs_with
from conformance.clauses.barriers import barriers_released
from conformance.clauses.comparison import show
from conformance.clauses.declaration import MODE_LAW, clause, golden_clause, manual
from conformance.clauses.mode_run import ModeRun
from conformance.clauses.order import site_of
from conformance.clauses.outcomes import HELD, NOT_APPLICABLE, Outcome, Violation
from conformance.model.facts import Site
from conformance.model.observation import Call, Token
from conformance.model.values import leaves, reread, same

PAR: Final = MODE_LAW.corollary(2)


@dataclass(frozen=True)
class PlacedCall:
    """A call with the one place in the program that it can have come from."""

    call: Call
    site: Site
    number: int
    """The site's place in the program's text."""


def _placed_calls(run: ModeRun) -> list[PlacedCall]:
    numbers = {site: number for number, site in enumerate(run.facts.sites)}
    placed = []
    for call in run.calls:
        site = site_of(call, run.facts)
        if site and not site.floats and not call.late:
            placed.append(PlacedCall(call, site, numbers[site]))
    return placed


def cut_short(run: ModeRun) -> bool:
    """Whether a branch may have aborted, returned or left its region. Nothing says how far its siblings get then."""
    facts = run.facts
    leaves_its_region = facts.has("handler:aborts") and facts.has("par>perform", "subflow")
    return facts.has("par") and (not run.completed or facts.has("par>return") or leaves_its_region)


@clause("par.concurrent", "must", PAR, kinds={"serial": "the branches run one after another"}, slow=True)
def concurrent(run: ModeRun) -> Outcome:
    """Branches overlap: a request that is held until its sibling's arrives is released."""
    return barriers_released(run, "call", fault="serial")


def _follows_join(later: PlacedCall, branch: PlacedCall) -> bool:
    """Whether one call comes after the end of a `par` that holds the other."""
    if branch.site.concurrent(later.site) or set(branch.site.lanes) <= set(later.site.lanes):
        return False
    if set(later.site.loops) & set(branch.site.loops):
        # In a loop, what follows the join is told by time and not by its place in the text.
        return later.call.started > branch.call.started
    return later.number > branch.number


@clause(
    "par.join",
    "must",
    MODE_LAW.with_page("par.md"),
    kinds={"not-joined": "the next node starts before the branches have ended"},
    applies=programs_with("par"),
    pins=("outcome", "tools", "prompts", "rows"),
)
def join(run: ModeRun) -> Outcome:
    """Each branch runs once, and all have ended before the next node starts."""
    # Model calls of the runtime's own making cannot be placed.
    if run.facts.has("anchor:checked", "navigate:flat"):
        return NOT_APPLICABLE
    in_text_order = sorted(_placed_calls(run), key=lambda placed: placed.number)
    outcome: Outcome = NOT_APPLICABLE
    for branch, later in permutations(in_text_order, 2):
        if not _follows_join(later, branch):
            continue
        if later.call.started < branch.call.ended:
            expected = f"{later.site.name} after {branch.site.name} has ended"
            return Violation("not-joined", expected=expected, actual="before")
        outcome = HELD
    return outcome


@clause(
    "par.multiplexed",
    "must",
    PAR,
    kinds={"serialised": "a branch's tokens wait for an earlier branch"},
    applies=programs_with("par").when_streamed(),
    slow=True,
)
def multiplexed(run: ModeRun) -> Outcome:
    """One branch's tokens reach the client while an earlier branch is still waiting."""
    return barriers_released(run, "token", fault="serialised")


def _step_of(token: Token, model_calls: list[PlacedCall], sites: tuple[Site, ...]) -> Site | None:
    """The one step that a token can have come from: by its name, or else by who said its text."""
    candidates = [site for site in sites if site.kind == "model" and site.name == token.step]
    if not candidates and token.text.strip():
        candidates = list({placed.site for placed in model_calls if token.text in placed.call.answer})
    return candidates[0] if len(candidates) == 1 else None


def _tokens_by_branch(run: ModeRun) -> dict[Site, list[Token]]:
    model_calls = [placed for placed in _placed_calls(run) if placed.call.kind == "model"]
    branches: dict[Site, list[Token]] = defaultdict(list)
    for token in run.reply.tokens:
        site = _step_of(token, model_calls, run.facts.sites)
        # A key may change from one turn of a loop to the next.
        if site and site.lanes and not site.loops:
            branches[Site("model", "", lanes=site.lanes)].append(token)
    return branches


def _sets_apart(mine: set[str], theirs: set[str], *, is_path: bool) -> bool:
    """Whether one branch's values of a field tell it from another branch."""
    if mine & theirs:
        return False
    if len(mine) == 1:
        return True
    prefix = os.path.commonprefix(sorted(mine))  # noqa: RUF071 (these are not file paths)
    return is_path and not any(value.startswith(prefix) for value in theirs)


def _is_key(label: str, branches: dict[Site, list[Token]]) -> bool:
    """Whether a field is shared by the events of a branch and tells concurrent branches apart.

    A path such as `par[0].step[1]` counts, by the prefix that its branch's events share.
    """
    values: dict[Site, set[str]] = defaultdict(set)
    is_path = True
    for branch, tokens in branches.items():
        for token in tokens:
            value = token.labels.get(label)
            if not value:
                return False
            values[branch].add(value)
            # Step names and counters share a prefix only by chance.
            if value == token.step or value.isdigit():
                is_path = False
    for one, other in permutations(values, 2):
        if one.concurrent(other) and not _sets_apart(values[one], values[other], is_path=is_path):
            return False
    return True


@clause(
    "par.branch_key",
    "must",
    PAR,
    kinds={"no-key": "no field of the events says which branch they came from"},
    applies=programs_with("par>step").when_streamed(),
)
def branch_key(run: ModeRun) -> Outcome:
    """Every streamed event of a branch carries a key that says which branch it came from."""
    branches = _tokens_by_branch(run)
    if not any(one.concurrent(other) for one, other in combinations(branches, 2)):
        return NOT_APPLICABLE
    labels: set[str] = set()
    for tokens in branches.values():
        labels.update(*(token.labels for token in tokens))
    if any(_is_key(label, branches) for label in labels):
        return HELD
    return Violation(
        "no-key", expected="a field with one value for each branch", actual=f"fields {show(sorted(labels))}"
    )


def _is_filed(placed: PlacedCall, run: ModeRun) -> bool:
    listed = [reread(value) for name, value in run.reply.nodes if name == placed.site.name]
    if any(same(value, reread(placed.call.answer)) for value in listed):
        return True
    # The result of an MCP call may be its text or the JSON around it.
    return bool(placed.call.rpc) and placed.call.answer in leaves(listed)


@clause(
    "par.attribution",
    "must",
    MODE_LAW,
    kinds={"misfiled": "a branch's result is lost or filed under another branch"},
    applies=OWN_CASES,
)
def attribution(run: ModeRun) -> Outcome:
    """A reply that lists results by node files each branch's result under that branch.

    Only cases that force an order with barriers are judged, so that the verdict repeats.
    """
    in_branches = [placed for placed in _placed_calls(run) if placed.site.lanes]
    listed_names = dict(run.reply.nodes)
    # A reply may list steps and leave out tools, but not one step without its siblings.
    listed_kinds = {placed.site.kind for placed in in_branches if placed.site.name in listed_names}
    due = [placed for placed in in_branches if placed.site.kind in listed_kinds]
    if not due:
        return NOT_APPLICABLE
    if all(_is_filed(placed, run) for placed in due):
        return HELD
    return Violation("misfiled", expected="each result under the node that gave it", actual="misfiled")


golden_clause(
    "par.results",
    "compat",
    manual("axon-lang 4.5.0"),
    "A binding that a branch makes is its own: no sibling sees it, and it is gone after the join.",
    pins=("tools",),
)
