"""The pytest plugin: the bench as a fixture in a user's own tests.

pytest loads this in every project on the machine, so without `--axon-runner` it imports and does nothing.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.bench.bench import Bench


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("axon-conformance", "the fixture axon_bench")
    group.addoption("--axon-runner", metavar="NAME|PATH", help="A built-in runner, or the path of a runner.toml.")
    group.addoption("--axon-binary", metavar="PATH", help="The runtime's executable, in place of the runner's command.")
    group.addoption("--axon-database-url", metavar="DSN", help="A PostgreSQL server, or `temporary`.")
    group.addoption("--axon-mode", action="append", metavar="MODE", help="A mode, or `all`. Default: json and sse.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("axon_runner"):
        from conformance.model.errors import InputError

        try:
            config.stash[_TARGET] = _target(config)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
    elif any(config.getoption(f"axon_{name}") for name in ("binary", "database_url", "mode")):
        # Every test of the runtime would be skipped, and the run would pass.
        raise pytest.UsageError("The --axon options need --axon-runner. For axon-lang, add --axon-runner=axon-lang.")


_TARGET = pytest.StashKey["Target"]()


def _target(config: pytest.Config) -> "Target":
    from conformance.adapters import Target
    from conformance.adapters.manifest import built_in, load_manifest
    from conformance.bench.addresses import TEMPORARY, database_settings
    from conformance.model.errors import InputError, suggest
    from conformance.model.modes import CORE_MODES, MODES, in_order

    runner, binary = config.getoption("axon_runner"), config.getoption("axon_binary")
    declared = load_manifest(runner).modes
    modes = config.getoption("axon_mode") or CORE_MODES
    for mode in modes:
        if mode not in (*MODES, "all"):
            raise InputError(f'--axon-mode: "{mode}" is unknown.', suggest(mode, (*MODES, "all")))
        if mode not in (*declared, "all"):
            raise InputError(f'--axon-mode: the runner does not declare "{mode}".', f"It has: {', '.join(declared)}.")
    database = config.getoption("axon_database_url")
    if database and database != TEMPORARY:
        database_settings(database, "--axon-database-url")
    # A test may change the working folder before the bench is built.
    here = config.invocation_params.dir
    if runner.partition(":")[0] not in built_in():
        runner = str(here / runner)
    if binary and (here / binary).is_file():
        binary = str(here / binary)
    if "all" in modes:
        modes = declared
    return Target(runner, binary, database_url=database, modes=in_order(modes))


@pytest.fixture(scope="session")
def axon_bench(pytestconfig: pytest.Config) -> Iterator["Bench"]:
    """The runtime chosen with --axon-runner on the conformance bench, its wiring checked. Skips without one."""
    if _TARGET not in pytestconfig.stash:
        pytest.skip("give --axon-runner to run this")
    from conformance.bench.bench import Bench, Setup
    from conformance.bench.doctor import examine
    from conformance.model.errors import ConformanceError

    try:
        bench = Bench(Setup(pytestconfig.stash[_TARGET]))
    except ConformanceError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with bench:
        for stage in examine(bench, database=True):
            # A database that was asked for has to work. Without one, only the cases with tables are blocked.
            if stage.failed and (stage.name != "database" or bench.setup.target.database_url):
                pytest.fail(f"{stage.name}: {stage.detail}", pytrace=False)
        yield bench
