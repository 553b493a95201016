"""Other ways to frame and cut a stream."""

import codecs
import json
import re

from conformance.reference.context import Event
from conformance.reference.delivery import Delivery, Write
from conformance.reference.ports import Json
from conformance.reference.variations.declaration import variation
from conformance.reference.wire import AxonDialect


@variation("crlf-comments-bom", "openai", "anthropic")
class CrlfCommentsBom(Delivery):
    """A stream opens with a BOM, ends its lines with CRLF and has a comment before each event."""

    def streamed(self, write: Write) -> None:
        write(codecs.BOM_UTF8)
        super().streamed(write)

    def send(self, frames: list[str], write: Write) -> None:
        super().send([f": keep-alive\n{frame}".replace("\n", "\r\n") for frame in frames], write)


@variation("multiline-data")
class MultilineData(AxonDialect):
    """An event's JSON is raw UTF-8 over several `data:` lines, with no space after the colon and a bare CR."""

    def frame(self, name: str | None, data: Json) -> str:
        lines = json.dumps(data, indent=1, ensure_ascii=False).split("\n")
        return "".join(f"data:{line}\r" for line in lines) + f"event:{name}\r\r"


class _RawUtf8(AxonDialect):
    def encode(self, data: Json) -> str:
        return json.dumps(data, ensure_ascii=False)


@variation("bytewise-chunks", also=(_RawUtf8,))
class BytewiseChunks(Delivery):
    """Events are raw UTF-8, and the first 160 bytes of each go out one HTTP chunk a byte."""

    def send(self, frames: list[str], write: Write) -> None:
        for data in map(str.encode, frames):
            for byte in data[:160]:
                write(bytes([byte]))
            write(data[160:])


@variation("other-token-boundaries")
class OtherTokenBoundaries(AxonDialect):
    """Each token is sent in pieces of at most three characters, after an empty one."""

    def token(self, event: Event, text: str) -> list[str]:
        send = super().token
        return [frame for piece in ("", *re.findall(r".{1,3}", text, re.DOTALL)) for frame in send(event, piece)]


@variation("extra-events")
class ExtraEvents(AxonDialect):
    """A stream also has progress events, pings that are not JSON, and more fields on each token."""

    def opening(self) -> list[str]:
        return [self.frame("axon.start", {"started": True}), "event: ping\ndata: tick\n\n"]

    def token(self, event: Event, text: str) -> list[str]:
        fields = {**self.origin(event), "token": text, "sequence": self.count, "usage": {"characters": len(text)}}
        return [self.frame("axon.progress", {"step": event.step}), self.frame("axon.token", fields)]


@variation("value-in-own-event")
class ValueInOwnEvent(AxonDialect):
    """The value and the provenance come in events of their own, before the closing one."""

    def closing(self, summary: Json) -> list[str]:
        rest = dict(summary)
        value = {"value": rest.pop("result", None)}
        names = ("provenance_chain", "blame_attribution", "epistemic_envelopes")
        provenance = {name: rest.pop(name) for name in names if name in rest}
        return [self.frame("axon.result", value), self.frame("axon.audit", provenance), *super().closing(rest)]


@variation("other-branch-key")
class OtherBranchKey(AxonDialect):
    """The branch key is a number, in a nested field of another name."""

    lanes: dict[str, int] | None = None

    def branch(self, event: Event) -> Json:
        self.lanes = self.lanes or {"": 0}
        return {"origin": {"lane": self.lanes.setdefault(event.branch, len(self.lanes))}}
