import pytest

from conformance.adapters.manifest import load_manifest
from conformance.language import parse
from conformance.language.capabilities import CAPABILITIES, needed
from conformance.reference.checker import Checker
from tests.language import fragments


@pytest.mark.parametrize(
    ("source", "capabilities"),
    [
        ("tool T { } flow F() { step S { apply: T } par { use T() } }", ""),
        ("tool T { effects: <stream:fail> } flow F() { step S { apply: T } }", "streaming_tool"),
        ("flow G() { } flow F() { step S { apply: G } }", "subflow"),
        ('flow F() { step S { now: "UTC" use_tool T } }', "now step_body use_tool"),
        ("flow F() { hibernate Bell }", "hibernate"),
        ("flow F() { hibernate Bell } flow G(q: String) { emit Bell(q) }", "channel hibernate waking"),
        ('know { axonstore s { capability: "a.b" } dataspace D { } }', "capability dataspace know"),
    ],
)
def test_what_a_program_needs(source, capabilities):
    assert needed(parse(source)) == tuple(capabilities.split())


def test_axon_lang_declares_every_capability():
    assert sorted(load_manifest("axon-lang").capabilities) == list(CAPABILITIES)


def test_the_reference_refuses_what_its_runner_does_not_declare():
    declared = set(load_manifest("reference").capabilities)
    sources = [f"flow F(q: String) {{ {body} }}" for body in fragments.STATEMENTS]
    sources += [f"flow F(q: String) {{ step S {{ {form} }} }}" for form in fragments.FORMS]
    for source in (*sources, *fragments.DECLARATIONS):
        program = parse(source)
        if set(needed(program)) - declared:
            assert [each for each in Checker(program).check() if not each.warning], source
