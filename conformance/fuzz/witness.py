"""From a reduced failure to a case that stands alone, under the clause that it is really about."""

from dataclasses import dataclass, replace
from typing import Final

from conformance.clauses import judge
from conformance.fuzz import catalogue
from conformance.fuzz.steering import Rule
from conformance.fuzz.symptoms import MISPREDICTED, REFUSED, mispredicted
from conformance.fuzz.trials import Tried
from conformance.model.case import Case, CompileExpectation, Twin
from conformance.model.verdict import Result

UNREDUCED: Final = "-unreduced"
"""Ends the name of a finding whose reduction was cut short."""

_SHOULD: Final = {
    "values.compare": {"if:names"},
    "values.stores": {"filter:decimal", "retrieve"},
    "values.bindings": {"let:field", "expression"},
    "values.memory": {"remember", "recall"},
    "values.control": {"if", "for"},
}
"""What no law covers. A witness that needs any of it is never filed under a must."""

_WRITES: Final = {"persist", "mutate", "purge"}


@dataclass(frozen=True)
class Found:
    """What a worker tells the controller of a finding."""

    rule: Rule
    clause: str
    result: Result
    recheck: Result | None = None


def clause_for(traits: frozenset[str], aspect: str) -> str:
    """The clause that a reduced program breaks when every mode departs from its golden in this aspect."""
    if aspect == "personas":
        return "mode.persona"
    if "abort" in traits and aspect in ("tools", "prompts", "rows"):
        return "failure.floor" if aspect == "rows" and traits & {"persist:floor", "mutate:floor"} else "failure.stops"
    if should := next((clause for clause, marks in _SHOULD.items() if traits & marks), None):
        return should
    if "text:non-ascii" in traits and aspect in ("tools", "prompts", "rows"):
        return "values.unicode"
    if traits & _WRITES:
        return "values.stores"
    if traits & {"let", "return", "navigate"} or aspect not in ("tools", "prompts"):
        return "values.bindings"
    for trait, clause in (("par", "par.join"), ("read:use", "use.result"), ("list", "use.lists")):
        if trait in traits:
            return clause
    if aspect == "tools" and "read:step" in traits:
        return "use.references"
    typed = any(trait.startswith("type:") for trait in traits)
    return "use.typed" if aspect == "tools" and (typed or not traits & {"template", "parameter"}) else "values.bindings"


def about_a_call(tried: Tried) -> bool:
    """Whether a refusal breaks the dispatch law. Any other may be of a construct that a release lacks."""
    features = set(tried.assembled.case.facts.features)
    constructs = {feature for feature in features if feature.isalpha()}
    allowed = {"use", "step", "parameter", "list"}
    return "use" in constructs and constructs <= allowed and not features & {"use:undispatched", "use:legacy"}


def witness(tried: Tried, rule: Rule, modes: tuple[str, ...]) -> Found:
    case, symptom, clause = tried.assembled.case, rule.symptom, rule.symptom.clause
    if symptom == MISPREDICTED:
        aspect = mispredicted(tried.result.trial) or ""
        sure = rule.minimal and aspect not in tried.borrowed
        # The laws fix no walk, so one that changes is held against the runtime's own habit.
        clause = (
            "navigate.walk" if aspect == "hits" else clause_for(tried.traits, aspect) if sure else "values.bindings"
        )
        case = replace(case, clause=clause, pins=(aspect,))
    elif symptom == REFUSED:
        expectation = CompileExpectation("accepted")
        case = Case("", case.source, clause, flow=case.flow, compile=expectation, facts=case.facts)
    elif clause != "navigate.deterministic" or len(case.walks) == 1:
        # That clause takes the walks of its own cases for one walk, repeated.
        case = _with_twin(replace(case, clause=clause))
    result = judge(replace(tried.result.trial, case=case), modes)
    failures = [verdict for verdict in result.failures if verdict.clause == clause]
    exact = symptom.message if symptom != MISPREDICTED else ""
    if not failures or (exact and all(verdict.message != exact for verdict in failures)):
        # A clause may ask other things of the cases that name it, and then this one must not.
        case, result = tried.assembled.case, tried.result
        failures = [verdict for verdict in result.failures if verdict.clause == clause]
    message = exact or failures[0].message
    change = f", after the change `{tried.example.relation}`" if tried.borrowed else ""
    case = replace(
        case,
        id=f"{clause}-{rule.digest}{'' if rule.minimal else UNREDUCED}",
        about=f"Found by fuzzing: {message}{change}. It takes: {', '.join(rule.trigger) or 'any program'}.",
    )
    verdicts = tuple(verdict for verdict in failures if verdict.message == message)
    return Found(rule, clause, Result(replace(result.trial, case=case), verdicts))


def _with_twin(case: Case) -> Case:
    """The control that the corpus asks of these two clauses."""
    if case.clause == "navigate.no_source":
        edge = "relations: [cite(alpha_root, beta_leaf, 0.5)]"
        return replace(case, twin=Twin(("corpus Flat {", f"corpus Flat {{ {edge}")))
    if case.clause == "navigate.empty" and not case.facts.has("purge", "navigate:where"):
        row = {"id": "d0", "title": catalogue.TITLES[0], "tenant": "t1"}
        return replace(case, twin=Twin(rows={catalogue.DOCS: (row,)}))
    return case
