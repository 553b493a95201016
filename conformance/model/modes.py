"""The ways in which a client can ask a runtime for a flow's output."""

from typing import Final

CORE_MODES: Final = ("json", "sse")
"""The modes that a certificate is about. Every other mode is certified apart."""

MODES: Final = {
    "json": "a declared endpoint with one buffered reply",
    "sse": "a declared endpoint that streams in the axon dialect",
    "openai": "a declared endpoint that streams in the openai dialect",
    "anthropic": "a declared endpoint that streams in the anthropic dialect",
    "rpc": "POST /v1/execute",
    "rpcsse": "POST /v1/execute/sse",
    "poll": "POST /v1/execute/stream, then polling",
    "cli": "axon run, for programs with no tool and no argument",
}

STREAMED: Final = frozenset({"sse", "openai", "anthropic", "rpcsse"})

COMPILE: Final = "compile"
"""Stands where a mode would in a verdict on the compiler."""

CAPABILITIES: Final = (
    "hibernate",
    "budget",
    "resource",
    "capability",
    "dataspace",
    "pix",
    "stream",
    "compute",
    "lambda",
    "reason",
    "quant",
)
"""Constructs outside the laws' own list, which a runner may leave out."""


def in_order(modes: "set[str] | list[str] | tuple[str, ...]") -> tuple[str, ...]:
    return tuple(mode for mode in (*MODES, COMPILE) if mode in modes)
