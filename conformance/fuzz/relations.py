"""Metamorphic relations: changes to an example that must not change what a runtime does."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Final

from conformance.fuzz.example import Example, Invalid
from conformance.fuzz.names import name_bound, names_read
from conformance.fuzz.nodes import chunked
from conformance.language import parse, render, tree

_GENERATED = re.compile(r"(?<!\w)(?:v|m|x|xs|S|hits|rows|row)[0-9]+(?!\w)")


def rename(example: Example) -> Example:
    source = render(tree.Program((tree.Flow("F", body=example.body),)))
    (flow,) = parse(_GENERATED.sub(r"other_\g<0>", source)).all(tree.Flow)
    return replace(example, body=flow.body)


def wrap(example: Example) -> Example:
    """The second half goes into a true `if`."""
    half = len(example.body) // 2
    return replace(example, body=(*example.body[:half], tree.If(tree.Bool(True), example.body[half:])))


def add(example: Example) -> Example:
    half = len(example.body) // 2
    bystander = tree.Let("bystander", tree.Text("unread"))
    return replace(example, body=(*example.body[:half], bystander, *example.body[half:]))


def parallel(example: Example) -> Example:
    """Two runs of nodes that share no name go into `par`. The oracle refuses them if they share a table."""
    body = example.body
    for cut in range(1, len(body)):
        bound = {name_bound(node) for node in body[:cut]}
        if not any(name in bound for node in tree.walk(body[cut:]) for name in names_read(node)):
            halves = (tree.If(tree.Bool(True), half) for half in (body[:cut], body[cut:]))
            return replace(example, body=(tree.Par(tuple(halves)),))
    raise Invalid("no two nodes are independent")


def rechunk(example: Example) -> Example:
    scripts = (
        script
        if script.fails or script.call or not (text := "".join(script.tokens or ()) or script.reply)
        else replace(script, reply=None, tokens=chunked(text, 3))
        for script in example.model
    )
    return replace(example, model=tuple(scripts))


RELATIONS: Final[dict[str, Callable[[Example], Example]]] = {
    "rename": rename,
    "wrap": wrap,
    "add": add,
    "parallel": parallel,
    "rechunk": rechunk,
}


def related(example: Example) -> Example:
    """The example after its relation's change. Raises `Invalid` if that changes nothing."""
    before = replace(example, relation="")
    after = RELATIONS[example.relation](before)
    if after == before:
        raise Invalid("the relation changes nothing")
    return after
