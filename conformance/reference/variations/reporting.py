"""Other ways to word and lay out what a run reports."""

from typing import Any

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.checker import Checker, Diagnostic
from conformance.reference.delivery import Delivery
from conformance.reference.interpreter import Interpreter
from conformance.reference.ports import Failure, Json
from conformance.reference.variations.declaration import variation


def reversed_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: reversed_keys(value[name]) for name in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


@variation("reply-key-order")
class ReplyKeyOrder(Delivery):
    """The buffered reply lists its keys in the opposite order to the stream, and has fields of its own."""

    def buffered(self, declared_type: str, filename: str) -> Json:
        reply: Json = reversed_keys(super().buffered(declared_type, filename))
        return {"error": None, **reply, "success": "error" not in reply, "region": "local", "warnings": []}


@variation("provenance-events", "poll")
class ProvenanceEvents(Audit):
    """The lineage is a list of objects under the law's own name, `provenance_events`; results stay text."""

    def report(self) -> Json:
        report = super().report()
        events = [event.partition(":") for event in report.pop("provenance_chain")]
        return {**report, "provenance_events": [{"kind": kind, "subject": name} for kind, _, name in events]}

    def reread(self, text: str) -> Any:
        return text


@variation("other-error-wording")
class OtherErrorWording(Interpreter):
    """A diagnostic puts the cause first, and keeps only the label that the law fixes."""

    def diagnostic(self, node: tree.Statement, failure: Failure) -> str:
        label = self.label(node)
        place = label if isinstance(node, tree.Persist) else "node " + label.partition("'")[2].rstrip("'")
        return f"E1042 {failure}\n  while running {place}"


@variation("other-compiler-wording")
class OtherCompilerWording(Checker):
    """The checker stops at its first error, and quotes names in another way."""

    def check(self) -> list[Diagnostic]:
        found = [Diagnostic(each.line, each.message.replace("'", "`")) for each in super().check()]
        return [each for each in found if not each.warning][:1] or found
