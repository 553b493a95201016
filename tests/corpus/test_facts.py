"""Facts and features, above all beside what the parser does not know."""

from dataclasses import replace

import pytest

from conformance.corpus.facts import facts_of
from conformance.corpus.fine_features import case_features
from conformance.corpus.reader import parse_case
from tests.support import PROBE, case_text

CALL = 'use Probe(v = "a")'


def facts(body, declarations=""):
    return facts_of(f"{PROBE}flow F() {{ {body} }}\n{declarations}", "F")


@pytest.mark.parametrize(
    "unused",
    [
        "intent Ask { given: Text }",
        "teleport T { to: Mars }",
        "flow Other() { reason { } par { } }",
        "tool Spare { provider: http secret: a.b } run F(x: 1) on_failure: retry(times: 2)",
        "axonendpoint E { execute: F route: a }",
    ],
)
def test_an_unknown_declaration_that_is_not_used_changes_nothing(unused):
    plain, beside = facts(f"{CALL} return 1"), facts(f"{CALL} return 1", unused)
    assert (plain.parsed, plain.cognitive, len(plain.sites)) == (True, False, 1)
    assert replace(beside, tools={"Probe": beside.tools["Probe"]}) == plain


@pytest.mark.parametrize(
    ("body", "declarations", "unknown"),
    [
        ("teleport { }", "", "`teleport` on line 2"),
        ('purge s { wher: "a" }', "", "`wher` on line 2"),
        ('navigate Book { query: "a" }', "pix Book [1]", "`pix Book` on line 3"),
        ("use Cached()", "tool Cached { provider: http secret: a.b }", "`secret` on line 3"),
        ("run Other()", "flow Other() { teleport }", "`teleport` on line 3"),
        ("", 'daemon D { listen "cron:* * * * *" as tick { run F() } }', "`daemon D` on line 3"),
    ],
)
def test_an_unknown_node_that_may_run_leaves_open_only_what_it_could_change(body, declarations, unknown):
    found = facts(f"{CALL} {body} return 1", declarations)
    assert (found.parsed, found.cognitive, found.sites, found.unknown) == (False, None, (), (unknown,))
    assert (found.returns, found.has("use"), found.tools["Probe"].slug) == (True, True, "probe")


def test_a_step_is_cognitive_whatever_stands_beside_it():
    assert facts("probe x stream { step S { } }").cognitive is True


def test_a_steps_forms_run_before_its_own_request():
    found = facts(f'step S {{ ask: "b" par {{ {CALL} {CALL} }} }}')
    assert [(site.kind, site.lanes) for site in found.sites] == [
        ("tool", ((0, 0),)),
        ("tool", ((0, 1),)),
        ("model", ()),
    ]


def test_a_cache_may_spare_any_call():
    assert [site.certain for site in facts(CALL, "cache Memo { default: true }").sites] == [False]


def test_a_par_in_a_flow_that_unknown_text_names_still_counts():
    other = "flow Other() { par { } }"
    assert (facts("run Other()", other).has("par"), facts("probe x", other).has("par")) == (True, False)


@pytest.mark.parametrize(
    ("body", "declarations", "cognitive"),
    [
        ("stream { ingest q into D { format: csv } } shield G on q -> safe", "shield G { }", False),
        ("handle E { Say() -> { resume() } } in { run Other() }", f"flow Other() {{ {CALL} }}", False),
        ('let Book = "# a" navigate Book { query: "a" }', "pix Book { }", False),
        ("quant { refine q }", "", True),
        ('handle E { Say() -> { forge X(seed: "a") -> T { } } } in { }', "", True),
        ("step S { Scout(q) }", "agent Scout { }", True),
        ("run Other()", "flow Other() { step S { } }", None),
        ("step S { apply: Other }", "flow Other() { }", None),
        ("shield G on q -> safe", "shield G { strategy: dual_llm }", None),
        ("compute C on q -> r", "compute C { shield: G }", None),
        ('navigate Book { query: "a" }', "pix Book { }", None),
    ],
)
def test_whether_a_flow_is_cognitive_follows_from_all_that_it_may_run(body, declarations, cognitive):
    found = facts(body, declarations)
    assert (found.parsed, found.cognitive) == (True, cognitive)


def test_only_a_law_makes_a_call_certain():
    body = f"stream {{ {CALL} }} handle E {{ Say() -> {{ {CALL} }} }} in {{ {CALL} }} run Other() "
    body += f"step S {{ use_tool Probe with v: 1 }} {CALL}"
    found = [site for site in facts(body, f"flow Other() {{ {CALL} }}").sites if site.kind == "tool"]
    assert [site.certain for site in found] == [False, False, False, True, True, False]
    assert [site.floats for site in found] == [False, True, False, False, False, True]


def test_a_flow_that_may_be_parked_elsewhere_is_certain_of_nothing():
    assert not any(site.certain for site in facts(f"run Other() {CALL}", "flow Other() { hibernate e }").sites)


def test_an_agent_may_call_the_model_and_its_tools_any_number_of_times():
    *of_the_agent, of_the_step = facts('step S { Scout(q) ask: "b" }', "agent Scout { tools: [Probe] }").sites
    assert [(site.kind, site.own_words, bool(site.loops)) for site in of_the_agent] == [
        ("model", True, True),
        ("tool", True, True),
    ]
    assert (of_the_step.own_words, of_the_step.certain) == (False, True)


def test_a_case_of_edition_1_is_judged_by_no_more_than_it_was():
    case = parse_case(case_text(f"{PROBE}flow F() {{ stream {{ {CALL} }} }}"), "c")
    assert (case.facts.parsed, case.facts.cognitive, case.needs) == (False, None, ())


def test_a_case_has_the_features_of_its_program_and_of_its_world():
    source = (
        PROBE
        + """axonstore s { backend: postgresql connection: "env:DSN" }
    flow F(q: String) { retrieve s { where: "a = 'x or y' and n <> 1" order_by: "description" as: r }
    if r.length > -1 { use Probe(v = "${r}, b") } else { reason { } } }"""
    )
    case = parse_case(case_text(source, 'args = { q = "" }\nmodel = [{ reply = "é", delay_ms = 1 }]'), "c")
    assert case_features(case) - set(case.facts.features) == {
        *("argument:empty", "model-reply:non-ascii", "barrier:delay", "filter:and", "filter:!=", "read:retrieve"),
        *("member:length", "operator:>", "number:negative", "else", "template", "text:comma"),
    }
    assert {"if>reason", "parameter"} < case_features(case)
