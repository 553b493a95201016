from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conformance.language.filters import Filter, read_order, read_where


def test_and_binds_before_or_and_quoted_text_stays_text():
    where = read_where("a = 'x\\' or b = 1' AND n <> -2.5 or t >= now() - interval '2 days' and z != NULL")
    assert [[(each.column, each.sign, each.value) for each in group] for group in where.groups] == [
        [("a", "==", "x' or b = 1"), ("n", "!=", "-2.5")],
        [("t", ">=", None), ("z", "!=", None)],
    ]
    time, null = where.groups[1]
    assert (where.fault, time.from_now, time.is_null, null.is_null) == ("", timedelta(days=-2), False, True)
    assert str(Filter(((null,), (time,)))) == "z != NULL or t >= now() - interval '2 days'"


@pytest.mark.parametrize(
    ("text", "columns", "fault"),
    [
        ("", [], ""),
        ("n = ${x} and brand is 'a or b' or m = 1", ["n", "brand", "m"], "from character 1"),
        ("n = 1 and", ["n", ""], "from character 10"),
        ("n < null", ["n"], "only by = or !="),
        ("n = 'open and m = 1", ["n"], "from character 1"),
    ],
)
def test_the_columns_around_a_fault_are_still_read(text, columns, fault):
    where = read_where(text)
    assert [condition.column for condition in where.conditions] == columns
    assert (fault in where.fault, bool(where.fault)) == (True, bool(fault))


def test_an_ordering():
    assert read_order("a, description ,b DESC").keys == (("a", False), ("description", False), ("b", True))
    assert [bool(read_order(text).fault) for text in ("", "a asc", "a down", "a,", "a descending")] == [0, 0, 1, 1, 1]


@given(
    st.lists(st.sampled_from(["a", "=", "<", "1", "'", '"', "\\", " ", "and", "or", "null", "now()", "é"]), max_size=12)
)
def test_any_filter_is_read_and_a_sound_one_is_written_back(pieces):
    where = read_where("".join(pieces))
    assert where.fault or read_where(str(where)) == where
