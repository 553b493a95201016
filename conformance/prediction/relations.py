"""Metamorphic relations: changes to a case that must not change what a runtime does."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final

from conformance.language import tree
from conformance.language.scope import name_bound, names_read
from conformance.language.substitution import renamed
from conformance.model.case import Case, Script
from conformance.prediction import Invalid
from conformance.prediction.names import free_to_rename
from conformance.prediction.sketch import Sketch

_TRUE: Final = tree.Bool(True)


def chunked(text: str, size: int) -> tuple[str, ...]:
    return tuple(text[start : start + size] for start in range(0, len(text), size))


def rename(sketch: Sketch) -> Sketch:
    other_names = {name: f"other_{name}" for name in free_to_rename(sketch.program, sketch.flow)}
    return sketch.with_body(renamed(sketch.flow, other_names).body)


def wrap(sketch: Sketch) -> Sketch:
    """The second half goes into a true `if`."""
    half = len(sketch.body) // 2
    return sketch.with_body((*sketch.body[:half], tree.If(_TRUE, sketch.body[half:])))


def add(sketch: Sketch) -> Sketch:
    half = len(sketch.body) // 2
    bystander = tree.Let("bystander", tree.Text("unread"))
    return sketch.with_body((*sketch.body[:half], bystander, *sketch.body[half:]))


def parallel(sketch: Sketch) -> Sketch:
    """Two runs of nodes that share no name go into `par`. The prediction refuses them if they share a table."""
    body = sketch.body
    for cut in range(1, len(body)):
        bound_before = {name_bound(node) for node in body[:cut]}
        read_after = {name for node in tree.walk(body[cut:]) for name in names_read(node)}
        if bound_before.isdisjoint(read_after):
            return sketch.with_body((tree.Par((tree.If(_TRUE, body[:cut]), tree.If(_TRUE, body[cut:]))),))
    raise Invalid("no two nodes are independent")


def rechunk(sketch: Sketch) -> Sketch:
    return sketch.with_world(model=tuple(map(_rechunked, sketch.case.model)))


def _rechunked(script: Script) -> Script:
    if script.fails or script.call or script.until_token or not script.text:
        return script
    return replace(script, reply=None, tokens=chunked(script.text, 3))


RELATIONS: Final[dict[str, Callable[[Sketch], Sketch]]] = {
    "rename": rename,
    "wrap": wrap,
    "add": add,
    "parallel": parallel,
    "rechunk": rechunk,
}


def related(case: Case, program: tree.Program, relation: str) -> Sketch:
    """Raises `Invalid` if the relation changes nothing, or breaks a rule of scope."""
    before = Sketch(case, program)
    after = RELATIONS[relation](before)
    if after == before:
        raise Invalid("the relation changes nothing")
    return after.written(since=before)
