"""What the runtime's own compiler says of a guarded program. It has the last word on whether that is safe."""

from collections.abc import Iterator
from typing import Final

from pydantic import BaseModel, ConfigDict, ValidationError

from conformance.corpus.addresses import OUR_DATABASE
from conformance.language import tree
from conformance.language.constructs.construct import CONSTRUCTS
from conformance.model.values import Json
from conformance.programs.guard.screening import WITHOUT_IT
from conformance.programs.refusal import Refusal

_BLOCKS: Final = ("steps", "body", "then", "otherwise", "then_body", "else_body", "branches", "pix_ops")


class _Foreign(BaseModel):
    """A compiler says much more than we read, and newer ones will say more still."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)

    name: str


class _Flow(_Foreign):
    steps: list[Json] = []


class _Tool(_Foreign):
    provider: str = "http"
    runtime: str | None = None


class _Store(_Foreign):
    connection: str | None = None


class Outline(_Foreign):
    name: str = ""
    flows: list[_Flow]
    tools: list[_Tool] = []
    axonstore_specs: list[_Store] = []


def read_outline(data: Json) -> Outline | None:
    """None where a compiler's description has another shape than axon-lang's."""
    try:
        return Outline.model_validate(data)
    except ValidationError:
        return None


def confirm(outline: Outline) -> None:
    """Refuse a rewritten program in which the runtime's own compiler still finds a way out."""
    for tool in outline.tools:
        if tool.provider not in ("http", "mcp") or ":" in (tool.runtime or ""):
            raise Refusal(f"As the runtime reads it, `tool {tool.name}` does not lead to our spy.", WITHOUT_IT)
    for store in outline.axonstore_specs:
        if store.connection not in (None, "", OUR_DATABASE):
            cause = f"As the runtime reads it, `axonstore {store.name}` does not lead to our database."
            raise Refusal(cause, WITHOUT_IT)
    harmless = set(_harmless_nodes())
    for flow in outline.flows:
        if unknown := sorted(set(_nodes(flow.steps)) - harmless):
            cause = f"`flow {flow.name}` has a `{unknown[0]}`, which we do not know, so it might reach a real service."
            raise Refusal(cause, WITHOUT_IT)


def _harmless_nodes() -> Iterator[str]:
    """What compilers call the statements that reach nothing but the model, the tools and the stores."""
    for place in (tree.Place.FLOW, tree.Place.STEP):
        for constructs in CONSTRUCTS[place].values():
            for construct in constructs:
                if construct.reach is tree.Reach.OURS:
                    yield from (construct.keyword, *construct.compiled_as)


def _nodes(block: Json) -> Iterator[str]:
    if not isinstance(block, list):
        return
    for item in block:
        if isinstance(item, dict):
            if "node_type" in item:
                yield str(item["node_type"])
            for key in _BLOCKS:
                yield from _nodes(item.get(key))
        else:
            yield from _nodes(item)
