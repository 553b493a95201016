import os
from contextlib import closing
from functools import partial

import pytest
from hypothesis import settings

from conformance.bench.bench import Bench, Setup
from conformance.bench.cluster import Cluster
from conformance.jobs.scheduler import cores
from conformance.model.errors import Unavailable
from tests.command_line import run_cli

settings.register_profile("suite", derandomize=True, database=None, deadline=None)
settings.load_profile("suite")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a process."""
    return cores() + 1


@pytest.fixture(scope="session", autouse=True)
def one_cache_for_all_campaigns(tmp_path_factory):
    """Hypothesis reads all the source of a checkout for constants, which takes each new campaign two seconds."""
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(tmp_path_factory.mktemp("hypothesis")))
        yield


@pytest.fixture
def cli(tmp_path):
    """`cli("certify", ...)`, run in the test's own folder."""
    return partial(run_cli, cwd=tmp_path)


@pytest.fixture(scope="session")
def bench():
    """The reference runtime on the bench, in `json` and `sse`."""
    with Bench(Setup()) as opened:
        yield opened


@pytest.fixture(scope="session")
def axon_binary():
    if not os.environ.get("AXON_BINARY"):
        pytest.skip("set AXON_BINARY to an axon-lang 4.5.0 executable to run this")
    return os.path.abspath(os.environ["AXON_BINARY"])  # noqa: PTH100 (a link keeps its name)


@pytest.fixture(scope="session")
def postgres_url():
    """A temporary PostgreSQL server."""
    try:
        cluster = Cluster()
    except Unavailable as error:
        pytest.skip(str(error))
    with closing(cluster):
        yield cluster.url
