"""The ways in which a client can ask a runtime for a flow's output.

Logs and observations name a mode by a string. What follows from that name is declared here, once.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Final


@dataclass(frozen=True)
class Mode:
    name: str
    description: str
    core: bool = False
    """Whether a certificate is about it. Every other mode is certified apart."""
    streams: bool = False
    """Whether its reply is an event stream, which the client reads while the flow runs."""
    polls: bool = False
    """Whether the client fetches the tokens afterwards, and rebuilds each step's text from them."""
    served: bool = True
    """Whether a server runs the flow. A command shows little beyond its effects, and has a wiring of its own."""
    takes_arguments: bool = True
    runs_tools: bool = True
    is_an_endpoint: bool = False
    """Whether the request goes to an endpoint that the program declares."""


MODES: Final[dict[str, Mode]] = {
    mode.name: mode
    for mode in (
        Mode("json", "a declared endpoint with one buffered reply", core=True, is_an_endpoint=True),
        Mode(
            "sse", "a declared endpoint that streams in the axon dialect", core=True, streams=True, is_an_endpoint=True
        ),
        Mode("openai", "a declared endpoint that streams in the openai dialect", streams=True, is_an_endpoint=True),
        Mode(
            "anthropic", "a declared endpoint that streams in the anthropic dialect", streams=True, is_an_endpoint=True
        ),
        Mode("rpc", "POST /v1/execute"),
        Mode("rpcsse", "POST /v1/execute/sse", streams=True),
        Mode("poll", "POST /v1/execute/stream, then polling", polls=True),
        Mode("cli", "axon run", served=False, takes_arguments=False, runs_tools=False),
    )
}

CORE_MODES: Final = tuple(mode.name for mode in MODES.values() if mode.core)

COMPILE: Final = "compile"
"""Stands where a mode would in a verdict on the compiler."""


def in_order(modes: Collection[str]) -> tuple[str, ...]:
    return tuple(mode for mode in (*MODES, COMPILE) if mode in modes)
