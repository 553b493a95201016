import pytest

from conformance.adapters.routes import request_for
from conformance.bench.player import program_of
from conformance.corpus.reader import parse_case
from conformance.corpus.writer import render_case
from conformance.model.errors import InputError
from tests.support import case_text

FLOW = "flow Main(shelf: Text, limit: Int, q: String) { let x = q }"
ARGS = 'args = { shelf = "a/ñ", limit = 12, q = "kettle" }\n'


def with_endpoint(lines):
    return parse_case(case_text(FLOW, f"{ARGS}[endpoint]\n{lines}"), "own", "own.axon")


def test_each_argument_goes_to_one_place():
    case = with_endpoint('method = "PUT"\npath = "/shelves/{shelf}"\nrequest.query = ["limit"]')
    request = request_for(program_of(case), "sse")
    assert request.method == "PUT"
    assert request.path.endswith("/shelves/a%2F%C3%B1?limit=12")
    assert request.body == {"q": "kettle"}


def test_it_needs_what_it_uses_and_survives_being_written():
    case = with_endpoint('fields = "cors: Web"\nrequest.then_replay = true')
    assert (case.edition, case.needs) == (2, ("endpoint", "cors", "replay"))
    assert parse_case(render_case(case), case.id) == case


def test_a_plain_one_survives_being_written():
    case = with_endpoint("")
    assert parse_case(render_case(case), case.id).endpoint == case.endpoint is not None


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('path = "shelves"', "made of segments"),
        ('path = "/a\\" backend: openai"', "made of segments"),
        ('path = "/{shlef}"', 'no argument "shlef". Did you mean "shelf"?'),
        ('request.query = ["limt"]', 'no argument "limt"'),
        ('fields = "backend: openai"', "`backend:` does not belong"),
        ('fields = "timout: 5s"', "no field `timout`"),
        ('fields = "} flow Other() {"', "not the fields of one endpoint"),
        ('request.headers = { Host = "elsewhere" }', "Host is the client's"),
        ('request.headers = { "X Y" = "a" }', "not the name of a header"),
        ('request.headers = { Origin = "a\\r\\nB: c" }', "printable ASCII"),
    ],
)
def test_a_wrong_endpoint_is_refused_with_its_place_and_cause(lines, cause):
    with pytest.raises(InputError, match=r"own\.axon:\d+") as refusal:
        with_endpoint(lines)
    assert cause in str(refusal.value)
