"""Renaming a value reaches every place that binds or reads it, and nothing else of that spelling."""

import pytest

from conformance.language import parse, tree
from conformance.language.substitution import names_chosen, renamed


def flow(body, parameter="p"):
    (declared,) = parse(f"flow F({parameter}: String) {{ {body} }}").declarations
    return declared


@pytest.mark.parametrize(
    "template",
    [
        'let NAME = p use T(name = NAME, other = "name ${NAME.name} ${names}")',
        'for NAME in p { persist into name { name: "${NAME}" } if NAME.name == p.name { return NAME } }',
        'step NAME { ask: "name" } step B { given: NAME.output ask: "${NAME}" }',
        "handle E { Say(NAME) -> { resume(NAME) } } in { perform Say(p) }",
        "retrieve s { where: \"name = '${p}'\" as: NAME } weave { sources: [NAME, p] target: NAME }",
    ],
)
def test_only_the_value_is_renamed(template):
    before, after = (flow(template.replace("NAME", name)) for name in ("name", "fresh"))
    assert "name" in names_chosen(before.body)
    assert renamed(before, {"name": "fresh"}) == after


def test_a_parameter_is_renamed_with_its_reads():
    assert renamed(flow("return p"), {"p": "q"}) == flow("return q", "q")


def test_a_node_is_frozen_and_takes_each_of_its_attributes_once():
    with pytest.raises(AttributeError):
        tree.Emit("Bell", tree.Reference("x")).channel = "Other"
    for values, named in [((), {}), (("a", "b", "c"), {}), (("a", "b"), {"channel": "c"}), (("a", "b"), {"x": 1})]:
        with pytest.raises(TypeError, match="channel, value"):
            tree.Emit(*values, **named)
