"""A bench for the commands that run a few cases by themselves, with no log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from conformance.adapters import Identity, Target
from conformance.bench.bench import Bench, Setup
from conformance.bench.doctor import examine
from conformance.model.errors import SetupError


@contextmanager
def examined_bench(
    target: Target, identity: Identity | None, *, database: bool, note: Callable[[str], None] = lambda _: None
) -> Iterator[Bench]:
    """Raises `SetupError` unless the runtime can be driven, and reaches the database if that is needed."""
    with Bench(Setup(target, identity), note) as bench:
        for stage in examine(bench, database=database):
            if stage.failed:
                raise SetupError(f"{stage.name}: {stage.detail}", blocker=stage.blockers[0])
        yield bench
