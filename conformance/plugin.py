"""The pytest plugin: scenario files as tests, and the bench as a fixture in a user's own.

pytest loads this in every project on the machine, so without `--axon-runner` it imports and does nothing.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from conformance.adapters import Target
    from conformance.bench.bench import Bench
    from conformance.programs.pytest_items import Runtimes

_NEED_A_RUNNER = ("binary", "database_url", "mode", "baseline", "skip_clause")
_RUNTIMES = pytest.StashKey["Runtimes"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("axon-conformance", "AXON scenarios, and the fixture axon_bench")
    group.addoption("--axon-runner", metavar="NAME|PATH", help="A built-in runner, or the path of a runner.toml.")
    group.addoption("--axon-binary", metavar="PATH", help="The runtime's executable, in place of the runner's command.")
    group.addoption("--axon-database-url", metavar="DSN", help="A PostgreSQL server, or `temporary`.")
    group.addoption("--axon-mode", action="append", metavar="MODE", help="A mode, or `all`. Default: json and sse.")
    group.addoption(
        "--axon-baseline",
        metavar="FILE|shipped|none",
        help="Known bugs of the runtime, which fail no scenario. Default: the runner's own list for the release.",
    )
    group.addoption("--axon-skip-clause", action="append", metavar="ID", help="A clause that fails no scenario.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("axon_runner"):
        from conformance.model.errors import InputError

        try:
            config.stash[_RUNTIMES] = _runtimes(config)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        config.add_cleanup(config.stash[_RUNTIMES].close)
    elif any(config.getoption(f"axon_{name}") for name in _NEED_A_RUNNER):
        # Every test of the runtime would be skipped, and the run would pass.
        raise pytest.UsageError("The --axon options need --axon-runner. For axon-lang, add --axon-runner=axon-lang.")


def _runtimes(config: pytest.Config) -> "Runtimes":
    from conformance.programs.pytest_items import NO_BASELINE, Runtimes
    from conformance.programs.results.known import SHIPPED
    from conformance.programs.results.sieve import skipped_clauses
    from conformance.report.baseline import read_baseline

    baseline = config.getoption("axon_baseline") or SHIPPED
    if baseline not in (SHIPPED, NO_BASELINE):
        baseline = str(config.invocation_params.dir / baseline)
        # A wrong path would otherwise show only once a scenario fails.
        read_baseline(Path(baseline))
    skipped = skipped_clauses((), config.getoption("axon_skip_clause") or (), "--axon-")
    return Runtimes(_target(config), baseline, skipped)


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


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if _RUNTIMES not in parent.config.stash:
        return None
    from conformance.programs.pytest_items import ScenarioFile
    from conformance.programs.scenarios.file import is_scenario_file

    if not is_scenario_file(file_path):
        return None
    return ScenarioFile.from_parent(parent, path=file_path, runtimes=parent.config.stash[_RUNTIMES])


@pytest.fixture(scope="session")
def axon_bench(pytestconfig: pytest.Config) -> "Bench":
    """The runtime chosen with --axon-runner on the conformance bench, its wiring checked. Skips without one."""
    if _RUNTIMES not in pytestconfig.stash:
        pytest.skip("give --axon-runner to run this")
    from conformance.model.errors import ConformanceError

    runtimes = pytestconfig.stash[_RUNTIMES]
    try:
        return runtimes.bench(runtimes.target)
    except ConformanceError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
