"""The `name: value` fields of each braced construct: one table that parser and printer both follow."""

from typing import NamedTuple

from conformance.language import tree


class Form(NamedTuple):
    """`fields` maps a field to the shape of its value; `settings` names the fields kept as `Setting`s."""

    keyword: str
    fields: dict[str, str]
    settings: tuple[str, ...] = ()
    commas: bool = False


def _form(keyword: str, fields: str, settings: str = "", *, commas: bool = False) -> Form:
    shapes = dict(field.split(":") for field in fields.split())
    return Form(keyword, shapes, tuple(settings.split()), commas)


FORMS: dict[type, Form] = {
    tree.Step: _form("step", "given:atom apply:word ask:text output:type confidence_floor:number"),
    tree.Navigate: _form(
        "navigate",
        "query:text from:word budget:integer where:text output:word trail:boolean depth:integer",
        commas=True,
    ),
    tree.Persist: _form("persist into", "", commas=True),
    tree.Retrieve: _form("retrieve", "where:text order_by:text limit:scalar as:word", commas=True),
    tree.Mutate: _form("mutate", "where:text", commas=True),
    tree.Purge: _form("purge", "where:text", commas=True),
    tree.Tool: _form(
        "tool",
        "provider:word runtime:word resource:word parameters:parameters output_type:type timeout:word effects:effects",
        "max_results sandbox description",
    ),
    tree.Store: _form(
        "axonstore",
        "backend:word connection:text resource:word confidence_floor:number capability:text schema:columns",
        "on_breach isolation",
        commas=True,
    ),
    tree.Corpus: _form("corpus", "documents:words relations:relations adaptive:boolean", commas=True),
    tree.StoreCorpus: _form("corpus", "documents:projection relations:projection adaptive:boolean", commas=True),
    tree.Persona: _form("persona", "", "domain tone confidence_threshold cite_sources refuse_if language description"),
    tree.Anchor: _form(
        "anchor",
        "on_violation:action",
        "require reject enforce description confidence_floor unknown_response",
    ),
    tree.Memory: _form("memory", "", "store backend retrieval decay"),
    tree.Budget: _form("budget", "on_exhausted:word", commas=True),
    tree.Resource: _form("resource", "kind:word endpoint:key", "capacity lifetime certainty_floor", commas=True),
    tree.Endpoint: _form(
        "axonendpoint",
        "method:word path:text execute:word body:type query:parameters output:type transport:transport "
        "backend:word public:boolean requires:keys",
        "keepalive replay retries timeout",
        commas=True,
    ),
}

ATTRIBUTES = {"from": "seed", "as": "alias"}
"""Fields whose names Python reserves."""
