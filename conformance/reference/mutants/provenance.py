"""Faults in the lineage, the blame and the epistemic envelope."""

from conformance.language import tree
from conformance.reference.audit import Audit
from conformance.reference.delivery import Delivery
from conformance.reference.mutants.declaration import mutant
from conformance.reference.ports import Json


@mutant("lineage-never-sent", "provenance.lineage")
class LineageNeverSent(Audit):
    """No mode sends a lineage, so all of them agree."""

    def lineage(self) -> list[str]:
        return []


@mutant("sse-lineage-lacks-writes", "provenance.lineage", only="sse")
class LineageLacksWrites(Audit):
    """A streamed run's lineage has no event for `mutate`."""

    def declared_event(self, node: tree.Statement) -> str | None:
        return None if self.context.mode == "sse" and isinstance(node, tree.Mutate) else super().declared_event(node)


@mutant("poll-lineage-dropped", "provenance.lineage", only="poll")
class PollLineageDropped(Delivery):
    """A client that polls gets no lineage."""

    def polled(self) -> Json:
        return {name: value for name, value in super().polled().items() if name != "provenance_chain"}


@mutant("sse-blame-dropped", "provenance.blame", only="sse")
class BlameDropped(Audit):
    """A stream reports no blame for a tolerated breach."""

    def blame(self) -> Json | None:
        return None if self.context.mode == "sse" else super().blame()


@mutant("json-blame-on-last-breach", "provenance.blame", only="json")
class BlameOnLastBreach(Audit):
    """Of several breaches, the buffered reply blames the last and the stream the first."""

    def blame(self) -> Json | None:
        blame = super().blame()
        if blame and self.context.mode == "json":
            blame["location"] = f"step:{self.outcome.breaches[-1]}"
        return blame


@mutant("sse-envelope-rounded", "provenance.envelope", only="sse")
class EnvelopeRounded(Audit):
    """A stream rounds each envelope's confidence to one decimal."""

    def envelopes(self) -> list[Json]:
        digits = 1 if self.context.mode == "sse" else 2
        return [{**envelope, "confidence": round(envelope["confidence"], digits)} for envelope in super().envelopes()]


@mutant("rpc-envelope-dropped", "provenance.envelope", only="rpc")
class RpcEnvelopeDropped(Audit):
    """`/v1/execute` leaves out the envelopes."""

    def envelopes(self) -> list[Json]:
        return [] if self.context.mode == "rpc" else super().envelopes()
