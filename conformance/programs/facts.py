"""Facts about a plain program, which may lie outside our fragment and plants no markers."""

from dataclasses import replace

from conformance.clauses.comparison import names
from conformance.corpus.facts import facts_of
from conformance.model.facts import Facts
from conformance.programs.declarations import Declaration, declarations
from conformance.programs.draft import Draft


def plain_facts(source: str, flow: str) -> Facts:
    draft = Draft(source)
    found = declarations(draft)
    prompted = {
        one.name: " ".join(map(draft.value, one.span)) for one in found if one.kind in ("persona", "anchor", "context")
    }

    def own(marked: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """A word that something else brings into a system prompt does not show who is there."""
        return {
            name: tuple(
                marker
                for marker in markers
                if not any(names(text, marker) for other, text in prompted.items() if other != name)
            )
            for name, markers in marked.items()
        }

    facts = facts_of(source, flow)
    returns = facts.returns or any(_returns(draft, one) for one in found if (one.kind, one.name) == ("flow", flow))
    return replace(facts, returns=returns, personas=own(facts.personas), anchors=own(facts.anchors))


def _returns(draft: Draft, flow: Declaration) -> bool:
    """Whether a `return` stands in the flow's own body, under no condition."""
    index = flow.body.start
    while index < flow.body.stop:
        if draft.bare(index) == "return" and draft.bare(index - 1) not in ("->", ":", ".", "="):
            return True
        index = draft.after(index)
    return False
