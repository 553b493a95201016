"""What a worker draws its programs from: the grammar that its runner can be given, and the programs to splice."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Final

from conformance.corpus.reader import case_files, parse_case, read_case
from conformance.fuzz.campaign.novelty import Kept, is_a_behaviour
from conformance.fuzz.generation.grammar.pool import Pool
from conformance.model.case import STATEFUL, Case
from conformance.model.errors import InputError
from conformance.prediction import Invalid

_SHARED_BY_A_SERVER: Final = (*STATEFUL, "mint", "warden")


def usable(capabilities: Iterable[str], *, restartable: bool) -> Iterator[str]:
    """On a server that we cannot restart, what leaves something behind would meet its users' own programs."""
    return (name for name in capabilities if restartable or name not in _SHARED_BY_A_SERVER)


def pool_of(kept: Iterable[Kept]) -> Pool:
    pool = Pool()
    for name, path in case_files().items():
        pool.add("corpus", partial(read_case, path, name, goldens=False))
    for each in kept:
        keep(pool, each)
    return pool


def keep(pool: Pool, kept: Kept) -> None:
    """The programs that made the runtime go a new way are few beside those that showed a pair, and worth more."""
    if kept.text:
        group = "behaviours" if any(map(is_a_behaviour, kept.shows)) else "pairs"
        pool.add(group, partial(_kept_case, kept.text))


def _kept_case(text: str) -> Case:
    try:
        return parse_case(text, "kept")
    except InputError as error:
        raise Invalid(str(error)) from None
