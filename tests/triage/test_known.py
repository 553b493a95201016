from dataclasses import replace

import pytest

from conformance.model.signature import Signature
from conformance.triage.known import KnownBugs

NAMED = Signature("failure.named", "unnamed", ("json", "sse"))
WRONG_LIST = Signature("use.lists", "departs-from-golden", ("json", "sse"), ("list:comma", "use"), reduced=True)


def test_a_known_bug_silences_a_combination_and_not_a_feature():
    known = KnownBugs([replace(NAMED, trigger=("abort", "if>persist")), WRONG_LIST])
    assert known.expects(NAMED, frozenset({"abort", "if>persist", "step"}))
    assert not known.expects(NAMED, frozenset({"abort", "persist"}))
    assert not known.expects(replace(NAMED, modes=("sse", "openai")), frozenset({"abort", "if>persist"}))
    assert not known.would_blind(frozenset({"abort", "if>persist", "list", "use"}))
    assert known.would_blind(frozenset({"list:comma", "use"}))


def test_a_wrong_value_is_the_same_bug_under_whichever_clause_a_larger_program_files_it():
    in_a_loop = replace(WRONG_LIST, clause="values.control")
    assert KnownBugs([WRONG_LIST]).expects(in_a_loop, frozenset({"for", "list:comma", "use"}))
    in_one_mode = Signature("mode.effects", "departs-from-golden", ("sse",))
    assert not KnownBugs([WRONG_LIST]).expects(in_one_mode, frozenset({"list:comma", "use"}))


@pytest.mark.parametrize("reduced", [True, False])
def test_only_an_unreduced_case_stands_for_a_smaller_trigger(reduced):
    known = KnownBugs([replace(NAMED, trigger=("abort", "let", "persist"), reduced=reduced)])
    assert known.knows(replace(NAMED, trigger=("abort", "persist"))) is not reduced


def test_a_failure_that_came_and_went_excuses_no_steady_one():
    known = KnownBugs([NAMED])
    assert known.knows(NAMED)
    assert not known.knows(replace(NAMED, trigger=("abort",)))
