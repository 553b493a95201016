"""Drawing the nodes that the laws list, and the calls that a cache, a budget or a lease stands before."""

from dataclasses import replace

from conformance.fuzz.generation import nodes, walks
from conformance.fuzz.generation.catalogue import NOTES, WIRED, call, fields
from conformance.fuzz.generation.grammar.composer import Composer, Spot
from conformance.fuzz.generation.grammar.kinds import kind
from conformance.language import tree


@kind(tree.Use)
def use(composer: Composer, spot: Spot) -> tree.Block:
    if composer.one_in(3):
        return composer.pick((nodes.typed, nodes.lists))(composer, spot)
    tool = composer.tool()
    block = composer.made(spot, f"use {tool}(v = {composer.atom(spot)})")
    spot.bind(f"{tool}_result", "text")
    return block


@kind(tree.UseTool)
def use_tool(composer: Composer, spot: Spot) -> tree.Block:
    *before, last = use(composer, replace(spot, around=()))
    assert isinstance(last, tree.Use)
    spot.before += before
    return (tree.UseTool(last.tool, last.arguments),)


@kind(tree.Let, needs=("let",))
def let(composer: Composer, spot: Spot) -> tree.Block:
    return nodes.let(composer, spot)


def _memory(composer: Composer) -> str:
    name = composer.fresh("Jar")
    composer.declare(f"memory {name} {{ store: {composer.pick(('session', 'session', 'ephemeral', 'persistent'))} }}")
    return name


@kind(tree.Remember, needs=("memory",))
def remember(composer: Composer, spot: Spot) -> tree.Block:
    composer.shared["memory"] = memory = _memory(composer)
    return (tree.Remember(tree.Reference(composer.subject(spot)), memory),)


@kind(tree.Recall, needs=("memory",))
def recall(composer: Composer, spot: Spot) -> tree.Block:
    if "memory" not in composer.shared:
        spot.before += remember(composer, spot)
    return (tree.Recall(composer.output(spot, "m"), composer.shared["memory"]),)


@kind(tree.Navigate, needs=("navigate",))
def navigate(composer: Composer, spot: Spot) -> tree.Block:
    walk, _ = walks.navigate(composer, spot)
    assert isinstance(walk, tree.Navigate) and walk.output
    # It has a tool of its own only where its hits are judged.
    composer.declarations.pop()
    spot.bind(walk.output, "text")
    return (walk,)


@kind(tree.Persist, needs=("stores",))
def persist(composer: Composer, spot: Spot) -> tree.Block:
    nodes.seed_notes(composer)
    return (tree.Persist(NOTES, fields(id=composer.fresh("r"), body=f"${{{composer.subject(spot)}}}", n=1)),)


@kind(tree.Retrieve, needs=("stores",))
def retrieve(composer: Composer, spot: Spot) -> tree.Block:
    nodes.seed_notes(composer)
    return (tree.Retrieve(NOTES, nodes.where(composer, spot), composer.output(spot, "rows"), "id"),)


@kind(tree.Mutate, needs=("stores",))
def mutate(composer: Composer, spot: Spot) -> tree.Block:
    nodes.seed_notes(composer)
    return (tree.Mutate(NOTES, nodes.where(composer, spot), fields(body=f"${{{composer.subject(spot)}}}")),)


@kind(tree.Purge, needs=("stores",))
def purge(composer: Composer, spot: Spot) -> tree.Block:
    nodes.seed_notes(composer)
    return (tree.Purge(NOTES, nodes.where(composer, spot)),)


@kind(tree.Return, needs=("return",))
def return_(composer: Composer, spot: Spot) -> tree.Block:
    return composer.made(spot, f"return {composer.atom(spot)}")


@kind(tree.Hibernate)
def hibernate(composer: Composer, spot: Spot) -> tree.Block:
    return (tree.Hibernate("wake", composer.pick(("1h", None))),)


def cached_tool(composer: Composer, *, typed: bool = True) -> str:
    if "cache" not in composer.shared:
        composer.shared["cache"] = cache = composer.fresh("Memo")
        flushed = f"invalidate_on: [{composer.shared['channel']}]" if "channel" in composer.shared else ""
        composer.declare(f"cache {cache} {{ default: true {composer.field('ttl', '1h')} {flushed} }}")
    return composer.tool("pure", typed=typed, stem="Pure")


def metered_tool(composer: Composer, *, typed: bool = True) -> str:
    tool = composer.tool(typed=typed, stem="Metered")
    quota = f"{composer.pick(('rate', 'max'))}: {composer.pick((1, 2))} per hour on Tool({tool})"
    policy = composer.field("on_exhausted", "block", "shed", "defer", one_in=2)
    composer.declare(f"budget {composer.fresh('Tight')} {{ {quota} {policy} }}")
    return tool


def _twice(composer: Composer, spot: Spot, tool: str) -> tree.Block:
    """What stands in front of a tool shows only at the second call."""
    again = call(tool, v=tree.Reference(composer.subject(spot)))
    spot.bind(f"{tool}_result", "text")
    return (again, again)


@kind(tree.Use, "cache", needs=("cache",))
def cache(composer: Composer, spot: Spot) -> tree.Block:
    return _twice(composer, spot, cached_tool(composer))


@kind(tree.Use, "budget", needs=("budget",))
def budget(composer: Composer, spot: Spot) -> tree.Block:
    return _twice(composer, spot, metered_tool(composer))


@kind(tree.Persist, "lease", needs=("lease", "resource", "stores"))
def lease(composer: Composer, spot: Spot) -> tree.Block:
    """Of the database, since that is the one resource whose address every runner is given."""
    if "lease" not in composer.shared:
        composer.shared["lease"] = name = composer.fresh("Turn")
        ending = composer.field("on_expire", "anchor_breach", "release", "extend")
        composer.declare(f"lease {name} {{ resource: Db duration: 1h {ending} }}")
    return (tree.Persist(WIRED, fields(id=composer.fresh("r"))),)
