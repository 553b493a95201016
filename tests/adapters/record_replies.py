"""Records what a real axon-lang answers, for test_wire.py: python -m tests.adapters.record_replies BINARY"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

from conformance.adapters import Target
from conformance.adapters.client import Client
from conformance.bench.bench import Bench, Setup
from conformance.corpus.reader import parse_case
from tests.support import PROBE, case_text

RECORDED = Path(__file__).parent.parent / "data" / "axon-lang-4.5.0" / "replies.json"
MODES = ("json", "sse", "openai", "anthropic", "rpc", "rpcsse", "poll")
PROGRAMS = {
    "success": case_text(
        PROBE + 'flow F() -> String { step A { ask: "a" } use Probe(v = "x") return Probe_result }',
        'model = [{ tokens = ["año ", "two"] }]\ntools = [{ reply = "1.50" }]',
    ),
    "abort": case_text('flow F() -> String { step A { ask: "a" } }', 'model = [{ fail = 503, reply = "planted" }]'),
    "refused": 'flow F() -> String { use Missing(v = "x") }',
}


def record(binary):
    exchanges, request = [], Client.request

    def recorded(client, method, url, *arguments, **options):
        response = request(client, method, url, *arguments, **options)
        path = "/" + url.split("/", 3)[3].partition("?")[0]
        exchanges.append(
            {"path": path, "status": response.status, "stream": response.streamed, "body": response.body.decode()}
        )
        return response

    replies = {}
    with Bench(Setup(Target("axon-lang", binary, modes=MODES))) as bench:
        bench.observe(parse_case(PROGRAMS["success"], "warm-up"))
        for name, text in PROGRAMS.items():
            with patch.object(Client, "request", recorded):
                bench.observe(parse_case(text, name))
            replies[name], exchanges[:] = list(exchanges), []
    RECORDED.parent.mkdir(exist_ok=True)
    RECORDED.write_text(json.dumps(replies, indent=1) + "\n")


if __name__ == "__main__":
    record(sys.argv[1])
