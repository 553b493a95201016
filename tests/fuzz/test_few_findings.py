"""One bug of a construct that nothing predicts is one finding, and hides no neighbour. The runtime is a sketch."""

from dataclasses import replace

import pytest

from conformance.bench.bench import Bench
from conformance.clauses import judge
from conformance.fuzz.campaign.backlog import ROOM, Backlog
from conformance.fuzz.campaign.explorer import Explore, Explorer
from conformance.fuzz.generation import mutations
from conformance.language import parse, scope, tree
from conformance.model.observation import Compilation, Trial
from conformance.model.signature import Signature
from conformance.model.verdict import Result
from conformance.prediction.calls import calls_alone
from conformance.reference.checker import Checker
from conformance.triage.consequences import is_a_consequence
from conformance.triage.known import KnownBugs, triggered_by
from conformance.triage.reducer import Failing
from tests.clauses.staged import aborted, ran, sent, staged
from tests.fuzz.examples import example
from tests.fuzz.test_explorer import findings, signature

PASS = parse("credential Pass { ttl: 5m grants: [a.b] }").declarations
BUDGET = parse("budget Tight { rate: 9 per hour on Tool(Metered) }").declarations


class Sketched(Bench):
    """It makes every call in the text, in order. `mint` aborts, and so does what `streamed_abort` has words for."""

    def __init__(self, bench, streamed_abort=lambda node: ""):
        vars(self).update(vars(bench))
        self._streamed_abort = streamed_abort

    def observe(self, case, **_):
        program = parse(case.source)
        if case.compile:
            return Trial(case, self._compiled(program), twin_compiled=Compilation("accepted"), edition=2)
        runs = tuple(self._run(program.find(tree.Flow, case.flow), mode) for mode in ("json", "sse"))
        return Trial(case, Compilation("accepted"), observations=runs, edition=2)

    def _compiled(self, program):
        """It does not look into a `stream`."""
        unseen = any(isinstance(node, tree.Stream) for node in tree.walk(program.all(tree.Flow)[0].body))
        faults = Checker(calls_alone(program)).check()
        return Compilation("refused", faults[0].message) if faults and not unseen else Compilation("accepted")

    def _run(self, flow, mode):
        calls = []
        for node in tree.walk(flow.body):
            if mode == "sse" and (words := self._streamed_abort(node)):
                return aborted(words, *calls, mode=mode)
            if isinstance(node, tree.Mint | tree.Persist):
                return aborted(
                    f"{node.construct.keyword} into '{next(iter(scope.mentions(node)))}' FUZZ_UNSET", *calls, mode=mode
                )
            if isinstance(node, tree.Use):
                calls.append(sent(node.tool.lower(), v=node.arguments[0].value.value))
        return ran(*calls, mode=mode)


def found(explorer, body, declarations=(), **more):
    drawn = example(body, declarations=declarations, **{"campaign": "grammar", **more})
    return [(signature(each).clause, signature(each).trigger) for each in findings(explorer, drawn)]


def no_streams(node):
    if not isinstance(node, tree.Stream):
        return ""
    return "cannot nest these" if any(isinstance(inner, tree.Stream) for inner in node.body) else "no engine"


@pytest.mark.parametrize(
    ("body", "declarations"),
    [
        ('stream { use Probe(v = "a") }', ()),
        ('stream { use Probe(v = "a") } mint Pass as token', PASS),
        ('stream { use Metered(v = "a") }', BUDGET),
    ],
)
def test_a_mode_that_aborts_alone_is_one_finding_whatever_else_then_differs(bench, body, declarations):
    explorer = Explorer(Sketched(bench, no_streams), Explore(1))
    assert found(explorer, body, declarations) == [("mode.verbs", ("says:no-engine", "stream"))]


def test_a_budget_does_not_make_the_siblings_of_an_abort_count():
    source = "budget B { rate: 9 per hour on Tool(P) } flow F() { par { mint A as a use P(v = 1) } }"
    case = replace(staged(f"tool P {{ provider: http runtime: p }} {source}", "edition = 2"), clause="")
    runs = (aborted("mint A"), aborted("mint A", sent("p", v=1), mode="sse"))
    result = judge(Trial(case, Compilation("accepted"), observations=runs, edition=2), ("json", "sse"))
    (fault,) = result.faults()
    assert (fault.clause, is_a_consequence(Failing(result, fault), KnownBugs())) == ("mode.budget", True)


def test_the_same_construct_aborting_in_other_words_is_another_finding(bench, monkeypatch):
    monkeypatch.setattr("conformance.fuzz.campaign.explorer.BLINDED_ONE_IN", 1)
    explorer = Explorer(Sketched(bench, no_streams), Explore(1))
    assert len(found(explorer, 'stream { use Probe(v = "a") }')) == 1
    assert found(explorer, 'if true { stream { use Probe(v = "b") } }') == []
    ((_, trigger),) = found(explorer, 'stream { stream { use Probe(v = "a") } }')
    assert trigger == ("says:cannot-nest-these", "stream")


def test_a_known_difference_of_numbers_hides_no_difference_of_words():
    def failing(streamed):
        case = replace(staged("flow F() { mint Pass as token }", "edition = 2"), clause="")
        runs = (aborted("mint failed at node"), aborted(streamed, mode="sse"))
        result = judge(Trial(case, Compilation("accepted"), observations=runs, edition=2), ("json", "sse"))
        return Failing(result, *result.faults())

    numbered, worded = failing("mint failed at node 1"), failing("mint lost its channel")
    known = KnownBugs([triggered_by(numbered.fault, numbered.trigger, reduced=True)])
    assert [known.expects(each.fault, each.features) for each in (numbered, worded)] == [True, False]


@pytest.mark.parametrize("mutation", mutations.MUTATIONS)
def test_a_block_that_the_compiler_skips_is_one_finding_for_every_wrong_call(bench, mutation):
    body = 'stream { use Checked(label = "a", amount = 1) }'
    ((clause, trigger),) = found(Explorer(Sketched(bench), Explore(1)), body, campaign="checks", mutation=mutation)
    assert (clause, trigger[0], "stream>use" in trigger) == (
        "compile.arguments",
        "ill-typed:Tool has no parameter",
        True,
    )


def waiting(clause, length):
    return Failing(Result(Trial(replace(staged("flow F() { }"), source="x" * length)), ()), Signature(clause, "any"))


def test_a_common_kind_of_fault_starves_no_other_and_is_the_first_to_be_dropped():
    backlog, rare = Backlog(), waiting("mode.text", 999)
    backlog.add(rare)
    for length in range(ROOM, 0, -1):
        backlog.add(waiting("mode.effects", length))
    assert backlog.overflows
    backlog.drop_one()
    assert [len(backlog.take().case.source) for _ in range(3)] == [1, 999, 2]
