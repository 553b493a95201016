"""The smallest changes to a program: what they reach, and what they have to leave alone."""

import random

from conformance.fuzz.generation.builder import Builder
from conformance.fuzz.generation.grammar.outlines import Grammar
from conformance.fuzz.generation.grammar.pool import Pool
from conformance.fuzz.generation.grammar.splices import spliced
from conformance.fuzz.generation.grammar.tweaks import tweaked
from conformance.language import parse, tree
from conformance.language.capabilities import CAPABILITIES
from conformance.prediction import Invalid
from tests.clauses.staged import staged


def tweaks_of(source):
    dice = Builder(random.Random(1).randrange, frozenset())
    return {parse(tweaked(source, dice)).declarations[0] for _ in range(200)}


def test_a_bound_may_become_huge_but_not_a_count_of_work():
    agents = tweaks_of("agent A { max_iterations: 4 max_tokens: 100 }")
    assert max(agent.max_tokens for agent in agents) >= 2**63
    assert {agent.max_iterations for agent in agents} == {-1, 0, 1, 2, 3, 4}


def test_a_text_gets_a_wide_character_at_any_place():
    constraints = {mandate.constraint for mandate in tweaks_of('mandate M { constraint: "must be" }')}
    places = {
        next(i for i, each in enumerate(text) if not each.isascii()) for text in constraints if not text.isascii()
    }
    assert places == set(range(len("must be") + 1))


def test_no_change_touches_where_a_call_goes():
    wired = 'tool P { provider: http runtime: "a/b" timeout: 1h } axonstore s { backend: in_memory }'
    other = 'tool Q { provider: mcp runtime: "c" } axonstore t { connection: "env:OTHER" confidence_floor: 0.5 }'
    seed = staged(f'{wired} flow F() {{ use P on "a" persist into s {{ id: "a" }} }}', "edition = 2")
    pool = Pool()
    pool.add("corpus", lambda: staged(f'{other} flow F() {{ use Q on "a" purge t }}', "edition = 2"))
    choose, found = random.Random(1).randrange, set()
    for _ in range(300):
        try:
            found.update(spliced(Grammar(CAPABILITIES), pool, [seed], choose).declarations)
        except Invalid:
            continue
    tools = {each for each in found if isinstance(each, tree.Tool) and each.name == "P"}
    stores = {each for each in found if isinstance(each, tree.Store) and each.name == "s"}
    assert {(tool.provider, tool.runtime) for tool in tools} == {("http", "a/b")}
    assert {(store.backend, store.connection) for store in stores} == {("in_memory", None)}
    assert len({tool.timeout for tool in tools}) > 1
    assert any(store.confidence_floor for store in stores)
