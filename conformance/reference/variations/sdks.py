"""The official OpenAI and MCP SDKs as the runtime's clients, with their defaults.

They are imported only when this variation runs, since the suite itself does not need them.
"""

import asyncio
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from conformance.language import tree
from conformance.reference.clients import HttpModel, HttpTools
from conformance.reference.ports import Failure, Json, ToolRequest, variable
from conformance.reference.variations.declaration import variation


def _words(error: BaseException) -> str:
    """What an SDK says of a failure, as a runtime that knows no better passes it on."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


@cache
def _openai_client(host: str, key: str) -> Any:
    from openai import OpenAI

    return OpenAI(base_url=f"{host.rstrip('/')}/v1", api_key=key)


async def _call_mcp_tool(url: str, name: str, arguments: Json) -> Any:
    from mcp import Client

    async with Client(url) as client:
        listing = await client.list_tools()
        if name not in {tool.name for tool in listing.tools}:
            raise LookupError(f"the server does not list the tool {name}")
        return await client.call_tool(name, arguments)


class SdkTools(HttpTools):
    def call(self, tool: tree.Tool, arguments: Json) -> str:
        if tool.provider != "mcp":
            return super().call(tool, arguments)
        try:
            result = asyncio.run(_call_mcp_tool(self.url(tool), tool.name, arguments))
        except Exception as error:
            raise Failure(_words(error)) from None
        text = "".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise Failure(text)
        return text


# OpenAI's SDK takes a lone `retry:` line for an event, and fails to read its empty data as JSON.
# It also keeps a byte order mark, and so loses the stream's first line.
@variation("official-sdks", also=(SdkTools,), packages=("openai", "mcp"), stumbles_on=("retry-field", "bom"))
class SdkModel(HttpModel):
    """The model and MCP tools are called through the official SDKs, which discover, list and retry as they see fit."""

    def reply(self, messages: Sequence[Json], tools: Sequence[Json]) -> Iterator[str | ToolRequest]:
        if self.backend not in ("ollama", "auto"):
            yield from super().reply(messages, tools)
            return
        client = _openai_client(variable("OLLAMA_HOST", self.environ), self.environ.get("OLLAMA_API_KEY") or "none")
        requests: dict[int, ToolRequest] = {}
        finished = False
        try:
            stream = client.chat.completions.create(
                **self.body(messages, tools), stream_options={"include_usage": True}
            )
            for chunk in stream:
                for choice in chunk.choices:
                    finished = finished or bool(choice.finish_reason)
                    if choice.delta is None:
                        continue
                    yield choice.delta.content or ""
                    for call in choice.delta.tool_calls or ():
                        self.gather(call.model_dump(), requests)
        except Exception as error:
            raise Failure(_words(error)) from None
        # The SDK ends its stream in silence when the server does.
        self.check_finished(finished)
        yield from requests.values()
