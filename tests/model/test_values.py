import pytest

from conformance.model import codec
from conformance.model.observation import Reply
from conformance.model.values import NOT_REPORTED, loads, reread, same


@pytest.mark.parametrize(
    "text", ["NaN", "[Infinity]", "1e999", '{"a":1,"a":2}', "[" * 200 + "]" * 200, "[" * 10**5, b"\xff"]
)
def test_foreign_json_is_read_strictly(text):
    with pytest.raises(ValueError):
        loads(text)


def test_a_lone_surrogate_is_spelt_out_and_a_pair_is_kept():
    assert loads('{"\\ud800": "\\ud83d\\ude00"}') == {"\\ud800": "😀"}


def test_equality_knows_types():
    assert same({"a": 5, "b": [1]}, {"b": (1,), "a": 5.0})
    assert not same(1, True)
    assert not same("5", 5)
    assert not same(2**63 - 1, float(2**63))


def test_a_result_is_read_as_json_where_it_spells_json():
    assert [reread(text) for text in ("1.50", "null", "007", "")] == [1.5, None, "007", ""]


@pytest.mark.parametrize("value", [NOT_REPORTED, None, "", "not reported", False, 0])
def test_not_reported_stays_its_own_value_in_a_log(value):
    back = codec.decode(Reply, loads(codec.line(codec.encode(Reply("completed", value=value))))).value
    assert (back, type(back)) == (value, type(value))


def test_a_result_keeps_every_digit_of_an_int_and_may_round_what_is_longer():
    assert same(reread("[90071992547409939007199254740993]"), reread([9.007199254740994e31]))
    assert not same(reread("9007199254740993"), reread(9007199254740992.0))
