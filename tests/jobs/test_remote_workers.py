"""Workers on other hosts: here, network namespaces with no view of the controller's files."""

import os
import shlex
import subprocess
import sys

import pytest

from conformance.report.log import read_run

RUNNER = ("--runner", "mutant:bool-sent-as-text")


@pytest.fixture
def remotes(tmp_path):
    """Two execnet specs. Each worker has a loopback of its own, and an empty folder in place of ours."""
    if subprocess.run(["sh", "-c", "unshare --net --mount ip link set lo up"], capture_output=True).returncode:
        pytest.skip("needs the right to make namespaces, and iproute2")
    hidden, python = tmp_path / "controller", tmp_path / "python"
    hidden.mkdir()
    inside = (
        f"ip link set lo up && mount -t tmpfs none {shlex.quote(str(hidden))} && cd / && "
        f'readlink /proc/self/ns/net >> {shlex.quote(str(tmp_path / "hosts"))} && exec "$0" "$@"'
    )
    python.write_text(f'#!/bin/sh\nexec unshare --net --mount sh -c {shlex.quote(inside)} {sys.executable} "$@"\n')
    python.chmod(0o755)
    yield ["--tx", f"popen//python={python}"] * 2
    hosts = set((tmp_path / "hosts").read_text().split())
    assert len(hosts - {os.readlink("/proc/self/ns/net")}) >= 2  # noqa: PTH115


def test_remote_workers_give_the_verdicts_of_a_local_run(cli, tmp_path, remotes, postgres_url):
    here, there = tmp_path / "local", tmp_path / "controller" / "out"
    selection = (*RUNNER, "-k", "use.typed or failure.floor", "--database-url", "temporary")
    assert cli("certify", *selection, "--out", here).code == 1
    assert cli("certify", *selection, "--out", there, *remotes).code == 1
    verdicts = [{name: result.verdicts for name, result in read_run(out).results.items()} for out in (here, there)]
    assert verdicts[0] == verdicts[1]
    assert list((there / "findings").iterdir())


def test_findings_come_back_from_remote_fuzzers(cli, tmp_path, remotes):
    out = tmp_path / "controller" / "out"
    campaign = ("--campaign", "provenance", "--examples", 40, "--seed", 1)
    done = cli("fuzz", "--runner", "mutant:lineage-never-sent", *campaign, "--out", out, *remotes, "--json")
    assert done.code == 1
    assert (out / done.json["findings"][0]["witness"]).is_file()


def test_a_worker_that_cannot_start_is_one_message(cli):
    done = cli("certify", "-k", "use.typed", "--tx", "popen//python=/bin/false")
    assert (done.code, done.err.count("\n")) == (3, 1)
