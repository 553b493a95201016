from dataclasses import replace

import pytest

from conformance.model.endpoint import Exchange
from conformance.model.observation import Reply
from tests.clauses.staged import ran, sent, staged, verdict, verdicts

PROGRAM = """
cors Web { allow_origins: ["https://app.example", "https://*.shop.example"] }
cors Open { allow_origins: ["*"] }
tool Probe { provider: http runtime: probe parameters: { v: String } }
flow Main() { use Probe(v = "slow") use Probe(v = "next") }
"""


def from_a_page(policy, origin):
    fields = f"cors: {policy}" if policy else ""
    request = f'request.headers = {{ Origin = "{origin}" }}'
    return staged(PROGRAM, f'clause = "manual.cors"\n[endpoint]\nfields = "{fields}"\n{request}')


def allowing(origin, preflight=None):
    def headers(value):
        return {"access-control-allow-origin": value} if value else {}

    exchange = Exchange(200, headers(origin), headers(origin if preflight is None else preflight))
    return ran(reply=Reply("completed", http=exchange))


@pytest.mark.parametrize(
    ("policy", "origin", "allowed", "status"),
    [
        ("Web", "https://app.example", "https://app.example", "pass"),
        ("Web", "https://app.example", "", "fail"),
        ("Web", "https://app.example", "*", "fail"),
        ("Web", "https://eu.shop.example", "https://eu.shop.example", "pass"),
        ("Web", "https://a.eu.shop.example", "https://a.eu.shop.example", "fail"),
        ("Web", "https://other.example", "", "pass"),
        ("Web", "https://other.example", "https://app.example", "pass"),
        ("Web", "https://other.example", "https://other.example", "fail"),
        ("Open", "https://other.example", "*", "pass"),
        ("Open", "https://other.example", "https://other.example", "pass"),
        ("", "https://app.example", "", "pass"),
        ("", "https://app.example", "*", "fail"),
    ],
)
def test_only_the_origins_of_the_policy_are_let_in(policy, origin, allowed, status):
    assert verdict("manual.cors", from_a_page(policy, origin), allowing(allowed)) == status


def test_a_preflight_is_held_to_the_policy_too():
    assert verdict("manual.cors", from_a_page("", "https://app.example"), allowing("", preflight="*")) == "fail"


def test_an_adapter_that_shows_no_headers_passes_nothing():
    assert verdict("manual.cors", from_a_page("", "https://app.example"), ran()) == "blocked"


TIMED = staged(PROGRAM, 'clause = "manual.endpoint_timeout"\n[endpoint]\nfields = "timeout: 250ms"')
SLOW = replace(sent("probe", v="slow"), started=1, ended=501)
NEXT = replace(sent("probe", v="next"), started=502, ended=503)
GAVE_UP = Reply("failed", "too late")


def test_a_call_after_the_timeout_breaks_the_promise():
    assert verdict("manual.endpoint_timeout", TIMED, ran(SLOW, NEXT)) == "fail"
    assert verdict("manual.endpoint_timeout", TIMED, ran(SLOW, reply=GAVE_UP)) == "pass"


def test_a_timeout_that_only_one_transport_keeps_breaks_the_mode_law():
    found = verdicts("mode.endpoint", TIMED, ran(SLOW, reply=GAVE_UP), ran(SLOW, NEXT, mode="sse"))
    assert found == {"json": "fail", "sse": "fail"}


def test_a_slow_machine_on_which_one_run_never_starts_breaks_no_law():
    runs = (ran(reply=GAVE_UP), ran(SLOW, reply=GAVE_UP, mode="sse"))
    assert verdicts("mode.endpoint", TIMED, *runs) == {"json": "pass", "sse": "pass"}
    assert verdicts("mode.effects", TIMED, *runs) == {}


def test_the_same_effects_with_another_ending_break_only_a_should():
    case = staged(PROGRAM, 'clause = "manual.endpoint_alike"\n[endpoint]')
    runs = (ran(SLOW, reply=Reply("failed", "wrong type")), ran(SLOW, mode="sse"))
    assert verdicts("manual.endpoint_alike", case, *runs) == {"json": "fail", "sse": "fail"}
    assert verdicts("mode.endpoint", case, *runs) == {"json": "pass", "sse": "pass"}
    assert verdicts("mode.verbs", case, *runs) == {}
