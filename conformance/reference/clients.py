"""The model and the tools, over HTTP."""

import copy
import http.client
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, takewhile
from urllib.parse import quote, urlsplit

from conformance.language import tree
from conformance.reference.durations import seconds
from conformance.reference.ports import Failure, Json, Model, ToolRequest, resource_address, variable
from conformance.reference.responses import Response, ResponseReader
from conformance.reference.values import dump, load

MODEL_TIMEOUT = 120.0
TOOL_TIMEOUT = 30.0


@contextmanager
def post(
    who: str, url: str, body: Json, headers: Mapping[str, str], timeout: float
) -> Iterator[http.client.HTTPResponse]:
    """A 2xx response. Anything else, now or while it is read, is a `Failure` that names `who`."""
    try:
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise Failure(f"{who} has no http or https address")
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        with closing(kind(address.hostname, address.port, timeout=timeout)) as connection:
            connection.response_class = Response
            sent = {"Content-Type": "application/json", "Accept-Encoding": "gzip", **headers}
            connection.request("POST", address.path, json.dumps(body).encode(), sent)
            with connection.getresponse() as response:
                if not 200 <= response.status < 300:
                    detail = "".join(ResponseReader().texts(response))
                    raise Failure(f"{who} answered HTTP {response.status}: {detail}")
                yield response
    except TimeoutError:
        raise Failure(f"{who} timed out after {timeout:g}s") from None
    except (OSError, http.client.HTTPException, ValueError, zlib.error):
        # Whether a dropped connection shows as a reset or as a short read is down to timing.
        raise Failure(f"the connection to {who} failed or was cut") from None


class HttpModel(ResponseReader):
    """OpenAI's streamed chat completions, at `OLLAMA_HOST`."""

    def __init__(self, backend: str, environ: Mapping[str, str]) -> None:
        self.backend = backend
        self.environ = environ
        self.sampling: Json = {}

    def tuned(self, sampling: Json) -> Model:
        model = copy.copy(self)
        model.sampling = sampling
        return model

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        if self.backend == "stub":
            yield "(stub)"
            return
        if self.backend not in ("ollama", "auto"):
            raise Failure(f"backend '{self.backend}' is not supported; use ollama or stub")
        url = variable("OLLAMA_HOST", self.environ).rstrip("/") + "/v1/chat/completions"
        key = self.environ.get("OLLAMA_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        with post("the model", url, self.body(messages, tools), headers, MODEL_TIMEOUT) as response:
            yield from self.read(response)

    def body(self, messages: Sequence[Json], tools: Sequence[Json]) -> Json:
        body = {"model": "llama3.1:8b", "messages": messages, "max_tokens": 4096, "stream": True, **self.sampling}
        return {**body, "tools": tools} if tools else body

    def read(self, response: http.client.HTTPResponse) -> Iterator[str | ToolRequest]:
        requests: dict[int, ToolRequest] = {}
        yield from self.gathered(response, requests)
        yield from requests.values()

    def gathered(self, response: http.client.HTTPResponse, requests: dict[int, ToolRequest]) -> Iterator[str]:
        """The tokens of a stream. Its tool calls are put together in `requests` meanwhile."""
        finished = False
        for data in self.frames(response):
            try:
                for choice in self.choices(data):
                    delta = choice.get("delta") or {}
                    # Adding it to a string raises `TypeError` for content that is not text.
                    yield "" + (delta.get("content") or "")
                    for call in delta.get("tool_calls") or ():
                        self.gather(call, requests)
                    finished = finished or bool(choice.get("finish_reason"))
            except (ValueError, TypeError, AttributeError):
                raise Failure(f"the model sent a garbled frame: {data}") from None
        self.check_finished(finished)

    def frames(self, response: http.client.HTTPResponse) -> Iterator[str]:
        return takewhile(lambda data: data != "[DONE]", self.events(response))

    def choices(self, data: str) -> list[Json]:
        frame = load(data)
        if frame.get("error"):
            raise Failure(f"the model reported an error: {dump(frame['error'])}")
        return list(frame.get("choices") or ())[:1]

    def gather(self, call: Json, requests: dict[int, ToolRequest]) -> None:
        place, function = call.get("index", 0), call.get("function") or {}
        so_far = requests.get(place, ToolRequest(f"call_{place}", "", ""))
        requests[place] = ToolRequest(
            call.get("id") or so_far.id,
            function.get("name") or so_far.name,
            so_far.arguments + (function.get("arguments") or ""),
        )

    def check_finished(self, finished: bool) -> None:
        if not finished:
            raise Failure("the connection to the model failed or was cut")


class HttpTools(ResponseReader):
    def __init__(self, program: tree.Program, environ: Mapping[str, str]) -> None:
        self.program = program
        self.environ = environ

    def call(self, tool: tree.Tool, arguments: Json) -> str:
        if tool.provider == "mcp":
            return self.mcp_call(tool, arguments)
        return self.send(tool, arguments)

    def chunks(self, tool: tree.Tool, arguments: Json) -> Iterator[str]:
        """One for each event or each line of NDJSON. Any other answer is one chunk."""
        if tool.provider == "mcp":
            yield self.call(tool, arguments)
            return
        headers = {"X-Axon-Tool": quote(tool.name)}
        with post(f"tool '{tool.name}'", self.url(tool), arguments, headers, self.timeout(tool)) as response:
            if self.is_stream(response):
                yield from self.events(response)
            elif response.headers.get_content_type() == "application/x-ndjson":
                # The last line need not be ended.
                yield from filter(None, self.lines(chain(self.texts(response), "\n")))
            else:
                yield "".join(self.texts(response))

    def mcp_call(self, tool: tree.Tool, arguments: Json) -> str:
        return self.mcp_result(tool, self.send(tool, self.mcp_request(tool, arguments)))

    def send(self, tool: tree.Tool, body: Json) -> str:
        headers = {"X-Axon-Tool": quote(tool.name)}
        if tool.provider == "mcp":
            headers["Accept"] = "application/json, text/event-stream"
        with post(f"tool '{tool.name}'", self.url(tool), body, headers, self.timeout(tool)) as response:
            if tool.provider == "mcp" and self.is_stream(response):
                return next(filter(self.is_response, self.events(response)), "")
            return "".join(self.texts(response))

    def is_response(self, message: str) -> bool:
        """An MCP server's own requests and notifications have a method."""
        return "method" not in load(message)

    def url(self, tool: tree.Tool) -> str:
        if tool.resource and not self.environ.get("AXON_TOOL_BASE_URL"):
            base = resource_address(self.program, tool.resource, self.environ)
        else:
            base = variable("AXON_TOOL_BASE_URL", self.environ)
        return f"{base.rstrip('/')}/{quote((tool.runtime or tool.name).lstrip('/'))}"

    def timeout(self, tool: tree.Tool) -> float:
        declared = seconds(tool.timeout)
        return TOOL_TIMEOUT if declared is None else min(declared, 86400)

    def mcp_request(self, tool: tree.Tool, arguments: Json) -> Json:
        parameters = {"name": tool.name, "arguments": arguments}
        return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}

    def mcp_result(self, tool: tree.Tool, text: str) -> str:
        try:
            reply = load(text)
        except ValueError:
            reply = None
        match reply:
            case {"result": {"isError": True} as error} | {"error": dict(error)}:
                raise Failure(f"tool '{tool.name}' reported an error: {dump(error)}")
            case {"result": {"content": list(blocks)}} if blocks and all(map(_is_text_block, blocks)):
                return self.mcp_text(blocks)
            case {"result": result}:
                return dump(result)
        raise Failure(f"tool '{tool.name}' did not answer in JSON-RPC: {text}")

    def mcp_text(self, blocks: list[Json]) -> str:
        return "\n".join(block["text"] for block in blocks)


def _is_text_block(block: object) -> bool:
    return isinstance(block, dict) and isinstance(block.get("text"), str)
