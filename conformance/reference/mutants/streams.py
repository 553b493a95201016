"""Faults in reading the model's stream that users of other runtimes, gateways and SDKs have reported."""

import codecs
import http.client
from collections.abc import Iterable, Iterator

from conformance.reference.clients import HttpModel
from conformance.reference.mutants.declaration import mutant
from conformance.reference.mutants.delivery import ANY_DELIVERY
from conformance.reference.ports import Json
from conformance.reference.values import dump, load

LAST_FRAME = dump({"choices": [{"delta": {}, "finish_reason": "stop"}]})
"""What a reader acts on when it wrongly believes that the stream has ended."""


@mutant("done-found-inside-text", "mode.text", *ANY_DELIVERY)
class DoneFoundInsideText(HttpModel):
    """Any frame that holds `[DONE]` ends the answer, even where the model itself has said it.

    Reported at github.com/BerriAI/litellm/issues/31562
    """

    def frames(self, response: http.client.HTTPResponse) -> Iterator[str]:
        for data in super().frames(response):
            if "[DONE]" in data:
                yield LAST_FRAME
                return
            yield data


@mutant("data-prefix-removed-throughout", "mode.text", *ANY_DELIVERY)
class DataPrefixRemovedThroughout(HttpModel):
    """`data: ` is removed wherever it stands in a line, and so from the model's text too.

    Reported at github.com/karpathy/nanochat/pull/575
    """

    def data_of(self, line: str) -> str | None:
        data = super().data_of(line)
        return data and data.replace("data: ", "")


@mutant("unicode-separators-end-lines", "mode.text", *ANY_DELIVERY)
class UnicodeSeparatorsEndLines(HttpModel):
    """U+2028, U+2029 and U+0085 end a line of the stream, and so cut a frame in two.

    Reported at github.com/langgenius/dify/pull/39008
    """

    def lines(self, texts: Iterable[str]) -> Iterator[str]:
        for line in super().lines(texts):
            yield from line.splitlines() or [""]


@mutant("stream-read-as-latin-1", "mode.text", *ANY_DELIVERY, "size.text", alters="step")
class StreamReadAsLatin1(HttpModel):
    """A stream whose content type names no charset is decoded as Latin-1.

    Reported at github.com/aixplain/aiXplain/pull/923
    """

    def texts(self, response: http.client.HTTPResponse) -> Iterator[str]:
        unnamed = "latin-1" if self.is_stream(response) else "utf-8"
        return codecs.iterdecode(self.unpacked(response), response.headers.get_content_charset(unnamed), "replace")


@mutant("comment-read-as-a-frame", *ANY_DELIVERY)
class CommentReadAsAFrame(HttpModel):
    """A comment that keeps the connection open is parsed as JSON, which aborts the step.

    Reported at github.com/deepnoodle-ai/dive/pull/206
    """

    def data_of(self, line: str) -> str | None:
        return line if line.startswith(":") else super().data_of(line)


@mutant("text-beside-no-calls-dropped", *ANY_DELIVERY)
class TextBesideNoCallsDropped(HttpModel):
    """A frame with `"tool_calls": []` is taken for part of a tool call, and its text is not read.

    Reported at github.com/microsoft/vscode/pull/330038
    """

    def choices(self, data: str) -> list[Json]:
        choices = super().choices(data)
        for choice in choices:
            if "tool_calls" in choice.get("delta", {}):
                choice["delta"].pop("content", None)
        return choices


@mutant("usage-ends-the-stream", *ANY_DELIVERY)
class UsageEndsTheStream(HttpModel):
    """The first frame that holds the usage is taken for the last.

    Reported at github.com/AtomaAI/atoma-node/pull/686
    """

    def frames(self, response: http.client.HTTPResponse) -> Iterator[str]:
        for data in super().frames(response):
            yield data
            if data.startswith("{") and load(data).get("usage"):
                yield LAST_FRAME
                return


@mutant("long-line-ends-the-stream", "size.text")
class LongLineEndsTheStream(HttpModel):
    """A line of more than 64 KiB stops the reader, and that is taken for the end of the answer.

    Reported at github.com/writer/cerebro/issues/307
    """

    def frames(self, response: http.client.HTTPResponse) -> Iterator[str]:
        for data in super().frames(response):
            if len(data.encode()) > 65_536:
                yield LAST_FRAME
                return
            yield data
