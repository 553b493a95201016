"""Choosing the edition that a job runs."""

from collections.abc import Callable, Iterable, Mapping

from conformance.adapters.manifest import load_manifest
from conformance.model.case import Case
from conformance.model.editions import NEWEST_EDITION
from conformance.model.errors import InputError


def choose_edition(asked: int | None, stored: Mapping[str, int], runner: str, note: Callable[[str], None]) -> int:
    """The edition that was asked for; else that of the user's own files; else the newest that the runner can drive.

    `stored` has each baseline, snapshot folder or run to resume with its edition. Following them means that
    upgrading the suite never turns a green build red.
    """
    if asked is not None:
        return asked
    newest = load_manifest(runner).newest_edition
    if not stored:
        if newest < NEWEST_EDITION:
            note(f"The adapter speaks protocol 1, so edition {newest} runs. Edition {NEWEST_EDITION} takes protocol 2.")
        return newest
    name = min(stored, key=stored.__getitem__)
    if stored[name] < newest:
        note(f"{name} is of edition {stored[name]}, so that runs. To move on, give --edition {newest}.")
    return stored[name]


def cases_of(edition: int, cases: Iterable[Case]) -> list[Case]:
    """An edition has all the cases of the ones before it."""
    kept = [case for case in cases if case.edition <= edition]
    if not kept:
        raise InputError(f"None of these cases is in edition {edition}.", "Give a later --edition.", blocker="no_cases")
    return kept
