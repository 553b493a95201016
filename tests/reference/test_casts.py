"""The reference reads text as a column's type just as a real PostgreSQL does."""

import json

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.adapters import Target
from conformance.bench.bench import Bench, Setup
from conformance.corpus.reader import parse_case
from conformance.reference import casts
from conformance.reference.ports import Failure
from tests.support import case_text


def joined(*parts):
    """Text made of one choice from each part. A part is a strategy, or its choices between bars."""
    choices = [st.sampled_from(part.split("|")) if isinstance(part, str) else part for part in parts]
    return st.tuples(*choices).map("".join)


def run_of(pieces, most):
    return st.lists(st.sampled_from(pieces.split("|")), max_size=most).map("".join)


# Left out: what only later releases of PostgreSQL read, such as 1_000, and the limits that `casts` states.
SIGN = "||-|+|--"
INTEGERS = joined(
    SIGN, "|0|007|32767|32768|2147483647|2147483648|9223372036854775807|9223372036854775808|٣|1 2", "|||.0|e1"
)
DECIMALS = st.one_of(
    joined(
        SIGN,
        "|0|1|99|16777217|3.4028235|123456789012345678901",
        "||.|.0|.1|.995|.50|,5",
        "|||e|e2|E-2|e38|e-45|e-46|e+309|e-324|e00001|e-20000|e200000",
    ),
    joined(SIGN, "nan|NaN|inf|Infinity|infinit|abc"),
)
FLOATS = DECIMALS | joined(SIGN, "0x10|0X1.8p1|0x|0x1p2000|0x1p-2000")
DAYS = joined("2020|1999|0001|0000|9998", "-01-02|-1-2|-02-29|-12-31|-13-01|-04-31|/01/02|0102|-W01-1|-01")
CLOCKS = joined("0|03|23|24|25", ":00|:4|:59|:60", "|:00|:5|:59|:60|:61|:00.|:00.5|:59.9999996|:01.1234564|:00,5")
ZONES = "|||Z|z| UTC|+01|-5|+0530| -08:00|+15:59|+16|+01:60|+01:02:03"
WORDS = st.sampled_from(["", "epoch", "infinity", "-Infinity", "allballs", "today", "yesterday", "soon", "5", "12.5"])
MOMENTS = st.one_of(
    WORDS, DAYS, joined(DAYS, "T|t| |  ", CLOCKS, ZONES), joined("2020-01-02|20200102", "T03|T0304|T030405|T030405Z")
)
DOCUMENTS = st.one_of(
    run_of('[|]|{|}|"a"|:|,|1|null| ', 5),
    joined(
        "|\f| ",
        '1.50|-0|01|1e2|NaN|true|True|"\\u0000"|"\\ud800"|"\\ud83d\\ude00"|"\t"|{"a":1,"a":2}|{"\\u0000":1}|"\\\\u0000"',
    ),
)
TEXTS = {
    "smallint": INTEGERS,
    "int": INTEGERS,
    "bigint": INTEGERS,
    "real": FLOATS,
    "double precision": FLOATS,
    "numeric": DECIMALS,
    "numeric(4,2)": DECIMALS,
    "boolean": joined("|t|TRUE|tr|truee|y|ye|n|o|on|of|OFF|1|0|01|2"),
    "uuid": joined(
        "||{|urn:uuid:",
        "A0EEBC99|a0ee-bc99|a0e-ebc99|+0eebc99|a0ee_c99",
        "-|-||--",
        "9c0b-4ef8-bb6d-6bb9bd380a11|9c0b4ef8bb6d6bb9bd380a11|9c0b",
        "|||}|-",
    ),
    "json": DOCUMENTS,
    "jsonb": DOCUMENTS,
    "bytea": joined("|\\x|\\X", run_of("a|ff|0|00|é| |\n|\\|\\\\|\\101|\\400|\\18|g", 4)),
    "date": MOMENTS,
    "timestamp": MOMENTS,
    "timestamptz": MOMENTS,
    "time": st.one_of(WORDS, DAYS, joined("||T|2020-01-02 |2020-13-02 ", CLOCKS, ZONES), joined("0304|030405|2500")),
}


@pytest.fixture(scope="module")
def ask(postgres_url):
    """The one value of a query, or None if PostgreSQL refuses its input."""
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("set timezone = 'UTC'")

        def value(query, *texts):
            try:
                return connection.execute(f"select {query}", texts).fetchone()[0]
            except psycopg.DataError:
                return None

        yield value


def ours(text, declared):
    try:
        return casts.cast(text, "c", declared)
    except Failure:
        return None


@pytest.mark.parametrize("declared", TEXTS)
@settings(max_examples=150)
@given(data=st.data())
def test_a_cast_agrees_with_postgresql(ask, declared, data):
    typed = f"%s::text::{declared}"
    accepted = []
    for text in data.draw(st.lists(joined("||| ", TEXTS[declared], "|||\n"), min_size=2, max_size=2)):
        value, theirs = ours(text, declared), ask(f"{typed}::text", text)
        assert (value is None) == (theirs is None), (text, value, theirs)
        if theirs is not None and declared.startswith("json"):
            assert casts.as_json(value, declared) == json.loads(theirs)
        elif theirs is not None:
            assert ask(f"{typed} = {typed}", text, casts.cell(value)), "it would store another value"
            assert ours(theirs, declared) == value, "it would read another value back"
            accepted.append(text)
    if len(accepted) == 2:
        first, second = accepted
        assert (ours(first, declared) < ours(second, declared)) == ask(f"{typed} < {typed}", first, second)


FLOW = r"""
axonstore odd { backend: postgresql connection: "env:DSN" }
flow F() -> String {
    persist into odd { at: "24:00" data: "007" score: "NaN" }
    persist into odd { at: "9:30" data: "é" score: 1 }
    persist into odd { at: "1:00" data: "" score: "-inf" }
    retrieve odd { where: "at > '09:00'" order_by: "score" as: found }
    return found
}"""


@pytest.mark.parametrize("server", ["sqlite", "postgresql"])
def test_times_bytes_and_nan_are_stored_filtered_and_read_back(request, server):
    url = request.getfixturevalue("postgres_url") if server == "postgresql" else None
    case = parse_case(case_text(FLOW, 'tables.odd.columns = { at = "time", data = "bytea", score = "double" }'), "odd")
    with Bench(Setup(Target(database_url=url, modes=("json",)))) as bench:
        (run,) = bench.observe(case).observations
    assert run.reply.value["rows"] == [
        {"at": "09:30:00", "data": "w6k=", "score": 1},
        {"at": "24:00:00", "data": "MDA3", "score": None},
    ]
    stored = [(row["at"], row["data"]) for row in run.rows["odd"]]
    assert stored == [("24:00:00", "303037"), ("09:30:00", "c3a9"), ("01:00:00", "")]
