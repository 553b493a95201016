"""Adapters that were written for 0.1.0 still drive a run. The files in tests/data are that release's, unchanged."""

import os
import shutil
from pathlib import Path

import pytest

from conformance.report.log import read_run
from tests.support import PROBE, write_case

HERE = Path(__file__).parent
FROZEN = HERE.parent / "data" / "0.1.0" / "adapters"


@pytest.mark.parametrize("adapter", ["javascript", "python"])
def test_it_certifies(cli, tmp_path, adapter):
    if adapter == "javascript" and not shutil.which("node"):
        pytest.skip("the JavaScript adapter needs Node 20")
    flow = 'flow F(q: String) -> String { step A { ask: "a" } use Probe(v = q) return q }'
    write_case(tmp_path / "cases", "call", PROBE + flow, 'args = { q = "año" }\nmodel = [{ tokens = ["x", "y"] }]')
    env = os.environ | {"PYTHONPATH": str(HERE)}
    done = cli("certify", "--runner", FROZEN / adapter, "--cases", "cases", "--out", "out", "--json", env=env)
    assert (done.code, done.json["status"]) == (0, "passed"), done.err
    buffered, streamed = read_run(tmp_path / "out").results["call"].trial.observations
    for run in (buffered, streamed):
        assert (run.reply.value, run.tool_calls[0].body) == ("año", {"v": "año"})
    assert [token.text for token in streamed.reply.tokens] == ["x", "y"]
