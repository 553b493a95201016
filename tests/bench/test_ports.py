"""Workers choose ports at the same time, and no server of one may get the port that another is waiting on."""

import socket
from contextlib import closing
from itertools import chain

import pytest

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.cluster import Cluster
from conformance.bench.spies import Spies
from conformance.model.case import Case
from conformance.system import scratch


@pytest.fixture
def taken(monkeypatch):
    """A port that another worker has reserved, and that the system offers before every other."""
    with scratch.reserved_port() as port:
        offered = []
        free_port = scratch.free_port
        offers = chain.from_iterable((port, free_port()) for _ in range(100))

        def offer():
            offered.append(next(offers))
            return offered[-1]

        monkeypatch.setattr(scratch, "free_port", offer)
        yield port, offered


def test_a_reserved_port_can_be_listened_on_without_any_socket_option():
    with scratch.reserved_port() as port, socket.socket() as server:
        server.bind(("127.0.0.1", port))
        server.listen()
        assert server.getsockname()[1] == port


def test_the_spies_keep_off_a_reserved_port(taken):
    port, offered = taken
    with closing(Spies()) as spies:
        urls = [spies.model_url, spies.tools_url, spies.proxy_url]
    assert urls == [f"http://127.0.0.1:{other}" for other in offered if other != port]


def test_a_runtime_keeps_off_a_reserved_port(taken):
    port, offered = taken
    with Bench(Setup(Target("reference"))) as bench:
        bench.runtime.prepare(Case("", ""), "", fresh=True)
        assert bench.adapter.url == f"http://127.0.0.1:{offered[-1]}"
    assert offered[-2] == port


def test_postgresql_keeps_off_a_reserved_port(postgres_url, taken):
    port, offered = taken
    with closing(Cluster()) as cluster:
        assert f":{offered[-1]}/" in cluster.url
    assert offered[0] == port
