"""The mocks of `repro.py` read a request as the spies do, or the script would show what the suite never saw."""

import json
from contextlib import ExitStack
from urllib.request import Request, urlopen

import pytest

from conformance.bench.mcp_wire import arguments_of
from conformance.bench.model_wire import read_request
from conformance.repro.script.mocks import Calls, Mock
from conformance.repro.script.showing import aspects_of

EMPTY = {"status": 200, "headers": {}, "framing": "length", "writes": [b"{}"]}
WORLD = {"long_texts": {}, "mcp": {"probe": {"ping": EMPTY}}, "model": [{"whole": EMPTY}], "tools": [{"mcp": EMPTY}]}


def seen_of(role, body):
    calls = Calls(WORLD)
    with ExitStack() as stack:
        mock = stack.enter_context(Mock(role, 0, calls))
        stack.callback(mock.shutdown)
        urlopen(Request(f"{mock.url}/probe", json.dumps(body).encode())).close()
    return aspects_of({}, calls, {}, {"markers": []})


@pytest.mark.parametrize("params", [{"name": "Probe"}, {"name": "Probe", "arguments": {"v": 1}}, {"name": "a", "v": 1}])
def test_the_arguments_of_an_mcp_call(params):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    assert seen_of("tools", call)["tools"] == [{"tool": "probe", "arguments": arguments_of(call)}]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_the_system_prompt(role):
    request = {"messages": [{"role": role, "content": "Be brief."}, {"role": "user", "content": "Hi"}]}
    seen = seen_of("model", request)
    assert (seen["system"], seen["turns"]) == ([read_request(request).system], [[["user", "Hi"]]])
