"""Small builders that many tests share."""

import sys

PROBE = "tool Probe { provider: http runtime: probe parameters: { v: String } }\n"


def case_text(source, front=""):
    return f"/*---\n{front}\n---*/\n{source}\n"


def write_case(folder, name, source, front=""):
    path = folder / f"{name}.axon"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(case_text(source, front), encoding="utf-8")
    return path


def statuses(result, clause):
    """A result's verdicts on one clause, by mode."""
    return {verdict.mode: verdict.status for verdict in result.verdicts if verdict.clause == clause}


def build_of(folder, mutant):
    """An executable: the reference with one seeded fault or, for "", with none."""
    module = f"conformance.reference.mutants {mutant}" if mutant else "conformance.reference"
    path = folder / (mutant or "sound")
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m {module} "$@"\n')
    path.chmod(0o755)
    return path


def acme_runner(folder, mutant=None):
    """The options for one runtime, "acme", whose builds differ."""
    (folder / "acme.toml").write_text('name = "acme"\ndatabase = "sqlite"\n[env]\nPYTHONPATH = "{site}"\n')
    binary = () if mutant is None else ("--binary", build_of(folder, mutant))
    return "--runner", folder / "acme.toml", *binary
