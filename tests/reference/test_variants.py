"""The declarations of the mutants and the variations, and running one by name."""

import inspect
import subprocess
import sys

import pytest

from conformance.clauses import CERTIFIED_CLAUSES, CLAUSES
from conformance.model.modes import CORE_MODES, MODES
from conformance.reference.checker import Checker
from conformance.reference.mutants import MUTANTS, declaration
from conformance.reference.parts import Parts
from conformance.reference.variant import Variant, main
from conformance.reference.variations import VARIATIONS
from conformance.reference.wire import AxonDialect
from conformance.selftest.beyond import clauses_beyond_the_reference


def test_each_variant_is_described_and_overrides_handlers_that_exist():
    for variant in (*MUTANTS.values(), *VARIATIONS.values()):
        assert variant.description, variant.name
        assert set(variant.modes) <= set(MODES), variant.name
        for part, handler in variant.handlers.items():
            # A method that the reference has renamed would leave the override dead.
            own = [name for name, value in vars(handler).items() if inspect.isfunction(value)]
            assert own and all(hasattr(getattr(Parts, part), name) for name in own), variant.name


def test_no_declared_mutant_is_left_out_of_the_registry():
    assert set(MUTANTS) == set(declaration.DECLARED)


def test_mutants_name_real_clauses_and_each_clause_has_one():
    assert {clause for mutant in MUTANTS.values() for clause in mutant.clauses} <= set(CLAUSES)
    due = set(CERTIFIED_CLAUSES) - set(clauses_beyond_the_reference())
    assert {mutant.clauses[0] for mutant in MUTANTS.values()} == due


def test_the_fragment_has_no_gated_construct_and_no_optional_mode():
    for mutant in MUTANTS.values():
        if mutant.fragment:
            assert mutant.modes == CORE_MODES and not CLAUSES[mutant.clauses[0]].capability, mutant.name


def test_overrides_name_the_ways_into_a_variant():
    class Counting(AxonDialect):
        seen = 0

        def token(self, event, text):
            return []

    class NewRule(Checker):
        def rule_use_more(self, node):
            return iter(())

    assert Variant("a", Counting).overrides == {"axon.token"}
    assert Variant("b", NewRule).overrides == {"checker.__init__"}


@pytest.mark.parametrize(
    ("kind", "typo", "meant"),
    [("mutant", "json-par-seria", "json-par-serial"), ("variation", "hits-as-jso", "hits-as-json")],
)
def test_an_unknown_name_is_one_clear_error(cli, kind, typo, meant):
    done = cli("certify", "--runner", f"{kind}:{typo}")
    assert (done.code, done.err.strip()) == (2, f'There is no {kind} "{typo}". Did you mean "{meant}"?')
    command = [sys.executable, "-m", f"conformance.reference.{kind}s", typo, "version"]
    direct = subprocess.run(command, capture_output=True, text=True)
    assert direct.returncode == 2 and meant in direct.stderr


def test_two_variants_of_one_part_are_not_joined(capsys):
    assert main("variation", VARIATIONS, ["multiline-data+par-reversed+extra-events", "version"]) == 2
    assert "multiline-data and extra-events both replace the part `axon`" in capsys.readouterr().err


def test_a_variant_whose_packages_are_missing_says_how_to_get_them(capsys):
    variant = Variant("sdk", AxonDialect, packages=("json", "absent_sdk"))
    assert main("variation", {"sdk": variant}, ["sdk", "version"]) == 2
    assert capsys.readouterr().err.strip().endswith("Run: pip install absent_sdk")
