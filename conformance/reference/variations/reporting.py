"""Other ways to word and lay out what a run reports."""

import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.checker import Checker, Diagnostic
from conformance.reference.clients import HttpModel
from conformance.reference.delivery import Delivery
from conformance.reference.interpreter import Interpreter
from conformance.reference.ports import Failure, Json, ToolRequest
from conformance.reference.stores import Stores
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
        name = label.partition("'")[2].rstrip("'")
        place = f"node {name}" if name and not isinstance(node, tree.Persist) else label
        return f"E1042 {failure}\n  while running {place}"


@variation("ids-in-lineage", "poll")
class IdsInLineage(Audit):
    """Each entry of the lineage has a fresh id and a time, and so have the blame and each envelope."""

    def report(self) -> Json:
        report = super().report()
        report["provenance_chain"] = [_stamped({"event": event}) for event in report["provenance_chain"]]
        return report

    def blame(self) -> Json | None:
        blame = super().blame()
        return blame and _stamped(blame)

    def envelopes(self) -> list[Json]:
        return [_stamped(envelope) for envelope in super().envelopes()]


def _stamped(record: Json) -> Json:
    return {"at": time.time(), "code": uuid.uuid4().hex[:12], "took_ms": time.monotonic_ns() % 3, **record}


@variation("ids-in-text")
class IdsInText(Audit):
    """Each entry of the lineage is a text that ends in a fresh id, and a diagnostic ends in a request's id."""

    def lineage(self) -> list[str]:
        return [f"{event} {uuid.uuid4()}" for event in super().lineage()]

    def error(self) -> str | None:
        error = super().error()
        return error and f"{error} (request req_{uuid.uuid4().hex[:16]})"


@variation("no-envelope-for-walks")
class NoEnvelopeForWalks(Audit):
    """A walk has no epistemic envelope, in any mode."""

    def node_envelopes(self, node: tree.Statement) -> list[Json]:
        return [] if isinstance(node, tree.Navigate) else super().node_envelopes(node)


class UnsetStoreInSpanish(Stores):
    def dsn(self, store: tree.Store) -> str:
        try:
            return super().dsn(store)
        except Failure:
            raise Failure("el almacén no tiene dirección") from None


@variation("causes-in-other-words", also=(UnsetStoreInSpanish,))
class CausesInOtherWords(HttpModel):
    """A garbled reply is told in a JSON parser's words, a cut one by an error number, and an unset store in Spanish."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        try:
            yield from super().reply(messages, tools)
        except Failure as failure:
            if "garbled" in str(failure):
                raise Failure("Expecting value: line 1 column 1 (char 0)") from None
            if "was cut" in str(failure):
                raise Failure("[Errno 104]") from None
            raise


@variation("errors-by-line-only")
class ErrorsByLineOnly(Checker):
    """A compile error gives its line and names nothing."""

    def check(self) -> list[Diagnostic]:
        return [each if each.warning else Diagnostic(each.line, "this is not allowed") for each in super().check()]


@variation("quoted-numbers-refused")
class QuotedNumbersRefused(Checker):
    """A quoted string never compiles for a number or a Bool, even if it interpolates."""

    def text_fits(self, text: str, wanted: str) -> bool:
        return wanted not in ("integer", "number", "boolean") and super().text_fits(text, wanted)


@variation("other-compiler-wording")
class OtherCompilerWording(Checker):
    """The checker stops at its first error, and quotes names in another way."""

    def check(self) -> list[Diagnostic]:
        found = [Diagnostic(each.line, each.message.replace("'", "`")) for each in super().check()]
        return [each for each in found if not each.warning][:1] or found
