import pytest

from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts
from tests.support import PROBE

GOLDEN = {"tools": [{"tool": "probe", "arguments": {"v": "año"}}], "prompts": ["say año"]}


@pytest.mark.parametrize(
    ("argument", "prompt", "status"),
    [
        ("año", "say año", "pass"),
        ("año", "Task: say año\nBe brief.", "pass"),
        ("aÃ±o", "say año", "fail"),
        ("an\u0303o", "say año", "fail"),
        ("año", "say a?o", "fail"),
    ],
)
def test_a_prompt_may_be_wrapped_but_no_text_may_be_recoded(argument, prompt, status):
    source = PROBE + 'flow F() { use Probe(v = "año") step S { ask: "say año" } }'
    case = staged(source, 'clause = "values.unicode"', GOLDEN)
    assert verdict("values.unicode", case, ran(sent("probe", v=argument), asked(prompt))) == status


def test_modes_that_are_wrong_alike_both_fail():
    golden = {"outcome": "completed", "rows": {"notes": [{"id": "a"}, {"id": "b"}]}}
    case = staged("flow F() { }", 'clause = "values.stores"', golden)
    emptied = [ran(rows={"notes": []}, mode=mode) for mode in ("json", "sse")]
    assert verdicts("values.stores", case, *emptied) == {"json": "fail", "sse": "fail"}
    assert verdict("values.stores", case, ran(rows={"notes": [{"id": "b"}, {"id": "a"}]})) == "pass"


def test_a_branch_that_is_not_taken_differs_from_an_abort():
    case = staged("flow F() { }", 'clause = "values.control"', {"outcome": "completed", "tools": []})
    assert verdict("values.control", case, ran()) == "pass"
    assert verdict("values.control", case, aborted("division by zero")) == "fail"
