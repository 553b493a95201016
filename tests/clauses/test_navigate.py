import pytest

from conformance.clauses import judge
from conformance.clauses.hits import hits
from conformance.model.observation import Compilation, Trial
from tests.clauses.staged import aborted, asked, ran, sent, staged, verdict, verdicts
from tests.support import PROBE, statuses

GRAPH = "corpus G { documents: [root, leaf, twig] relations: [cite(root, leaf, 0.9)] }"
WALK = PROBE + 'flow F() { navigate G { query: "leaf" output: hits } use Probe(v = hits) }'
WITHIN = 'walks = [{ within = ["root", "leaf", "twig"], seed = "root", budget = 2 }]'


def probed(*values, mode="json"):
    return ran(*(sent("probe", v=value) for value in values), mode=mode)


@pytest.mark.parametrize(
    "value",
    [
        "root\nroot, revised",
        "root; root, revised",
        "[root, root, revised]",
        "1. root (0.9)\n2. root, revised (0.25)",
        '["root", "root, revised"]',
        ["root", "root, revised"],
        '[{"id": 7, "title": "root"}, {"id": 8, "title": "root, revised"}]',
        '{"warnings": [], "hits": ["root", "root, revised"], "count": 2}',
    ],
)
def test_titles_are_read_from_any_encoding(value):
    assert hits(value, ["root", "root, revised"]) == ["root", "root, revised"]


@pytest.mark.parametrize("value", ["", " \n", "[]", "{}", "null", None, [], '{"hits": [], "count": 0}'])
def test_nothing_has_many_spellings(value):
    assert hits(value, []) == []


def test_a_word_that_only_starts_like_a_title_is_not_that_title():
    assert hits("rooted\nuproot", ["root"]) == ["rooted", "uproot"]


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("root", "pass"),
        ("root\ntwig", "pass"),
        ("", "fail"),
        ("leaf\nroot", "pass"),
        ("leaf", "fail"),
        ("root\nleaf\ntwig", "fail"),
        ("root\nghost", "fail"),
        ('["root", {"title": "ghost"}]', "fail"),
    ],
)
def test_any_walk_within_the_bounds_is_grounded(value, status):
    assert verdict("navigate.grounded", staged(GRAPH + WALK, WITHIN), probed(value)) == status


def test_a_walk_that_never_reaches_the_probe_fails_its_own_case():
    case = staged(GRAPH + WALK, f'clause = "navigate.grounded"\n{WITHIN}')
    assert verdict("navigate.grounded", case, ran()) == "fail"


@pytest.mark.parametrize(
    ("value", "control", "status"),
    [("", "root", "pass"), ("root", "root", "fail"), ("", "", "blocked")],
)
def test_emptiness_counts_only_beside_a_twin_that_yields_hits(value, control, status):
    case = staged(GRAPH + WALK, 'clause = "navigate.empty"\nwalks = [{ within = [] }]')
    trial = Trial(case, Compilation("accepted"), observations=(probed(value),), twin_observations=(probed(control),))
    assert statuses(judge(trial, ["json"]), "navigate.empty") == {"json": status}


def test_the_mode_that_asked_the_model_is_blamed_alone():
    case = staged(GRAPH + WALK, WITHIN)
    runs = ran(asked("navigate G"), sent("probe", v="made up")), probed("root", mode="sse")
    assert verdicts("navigate.no_model", case, *runs) == {"json": "fail", "sse": "pass"}
    result = judge(Trial(case, Compilation("accepted"), observations=runs), ["json", "sse"])
    assert {failure.mode for failure in result.failures} == {"json"}


def test_a_repeated_walk_has_to_repeat_even_if_the_modes_agree():
    front = 'clause = "navigate.deterministic"\nwalks = [{ within = ["root", "leaf"] }, { within = ["root", "leaf"] }]'
    runs = probed("root", "root\nleaf"), probed("root", "root\nleaf", mode="sse")
    assert verdicts("navigate.deterministic", staged(GRAPH + WALK, front), *runs) == {"json": "fail", "sse": "fail"}


@pytest.mark.parametrize(
    ("run", "status"),
    [(probed(""), "pass"), (aborted("no graph"), "pass"), (ran(asked("leaf")), "fail"), (probed("ghost"), "fail")],
)
def test_without_a_graph_a_walk_is_empty_or_fails(run, status):
    case = staged("corpus G { documents: [root] }" + WALK, 'walks = [{ within = ["root"] }]')
    assert verdict("navigate.no_source", case, run) == status
