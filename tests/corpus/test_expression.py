import pytest

from conformance.corpus.expression import matcher
from conformance.model.errors import InputError

TEXTS = ["use/typed", "use/mcp", "par/Order", "notes"]


@pytest.mark.parametrize(
    ("expression", "chosen"),
    [
        ("USE/t", ["use/typed"]),
        ("order or use and not mcp", ["use/typed", "par/Order"]),
        ("(order or use)and not(mcp or par)", ["use/typed"]),
        ("not not notes", ["notes"]),
    ],
)
def test_words_are_joined_as_in_pytest(expression, chosen):
    assert list(filter(matcher(expression), TEXTS)) == chosen


@pytest.mark.parametrize(
    ("expression", "column"), [("use mcp", 5), ("use and", 8), ("(use", 5), ("or use", 1), ("use*", 4), ("(" * 999, 52)]
)
def test_a_fault_is_placed(expression, column):
    with pytest.raises(InputError, match=f"-k: column {column}: "):
        matcher(expression)
