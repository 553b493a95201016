"""Cases that expect nothing, and that the laws alone judge.

The reference implements only part of the language, and beyond the laws' own constructs what it does is one legal way
among many. So such a case has no golden. Its modes are compared, and it may have a plainer program for a twin.
"""

from collections import Counter
from dataclasses import replace
from typing import Final

from conformance.language import capabilities, render, scope, tree
from conformance.model.case import Case, Twin
from conformance.model.editions import FIRST_EDITION
from conformance.prediction import Invalid
from conformance.prediction.names import name_written
from conformance.prediction.plainer_programs import PLAINER_PROGRAMS
from conformance.prediction.sketch import Sketch
from conformance.prediction.steadiness import unsteadiness

_BRIEF: Final = tuple(tree.Setting("store", tree.Word(word)) for word in ("session", "ephemeral"))
"""The memories that end with their run."""


def expects_nothing(case: Case) -> bool:
    """Whether this is a case of a later edition that has no expectation, and no barrier or clause to keep true."""
    if case.edition == FIRST_EDITION or case.compile or case.requests:
        return False
    if case.golden or case.abort or case.walks or any(script.holds for script in (*case.model, *case.tools)):
        return False
    return case.twin is None or case.twin.relation in PLAINER_PROGRAMS


def is_beyond_prediction(program: tree.Program) -> bool:
    return not set(capabilities.needed(program)) <= set(capabilities.OF_THE_FIRST_EDITION)


def remembers(sketch: Sketch) -> bool:
    """Whether a correct runtime may carry something from one mode's run to the next, so that each needs a new one."""
    program = sketch.program
    learns = any(getattr(declared, "adaptive", None) for declared in program.all(tree.Declaration))
    lasts = any(set(_BRIEF).isdisjoint(memory.settings) for memory in program.all(tree.Memory))
    agents_recall = any(agent.memory for agent in program.all(tree.Agent))
    return learns or lasts or agents_recall or sketch.case.facts.has("store:memory")


def require_steady(sketch: Sketch, *, since: Sketch | None = None) -> None:
    """Raises `Invalid` if a correct runtime may run the case in two ways, unless that was so before the edit."""
    reasons = unsteadiness(sketch.case, sketch.program)
    if since:
        reasons -= unsteadiness(since.case, since.program)
    if reasons:
        raise Invalid(min(reasons))


def relations_that_fit(sketch: Sketch) -> list[str]:
    if _shadows_a_name(sketch):
        return []
    return [name for name, plainer in PLAINER_PROGRAMS.items() if plainer(sketch) != sketch.program]


def with_plainer_twin(sketch: Sketch, relation: str) -> Case:
    """The case with the rewritten program for its twin, or with none if the relation does not fit it."""
    case = replace(sketch.case, twin=None)
    plainer = PLAINER_PROGRAMS[relation](sketch)
    if plainer == sketch.program or _shadows_a_name(sketch):
        return case
    alike = ["outcome", "tools", "rows"]
    # A runtime's own prose may tell where a node stands.
    if case.facts.parsed and not any(site.own_words for site in case.facts.sites):
        alike.append("prompts")
    return replace(case, twin=Twin((case.source, render(plainer)), alike=tuple(alike), relation=relation))


def _shadows_a_name(sketch: Sketch) -> bool:
    """Whether two blocks bind one name. No page says whether a block has a scope, so then none may be moved."""
    holders = (*sketch.program.all(tree.Flow), *sketch.statements())
    blocks = [block for node in holders for block in tree.blocks(node)]
    binders = Counter(parameter.name for parameter in sketch.flow.parameters)
    for block in blocks:
        binders.update({name for node in block if (name := name_written(node))})
    telling = {name for node in sketch.statements() for name in scope.names_read(node)}
    telling |= {node.name for node in sketch.statements() if type(node) is tree.Step}
    return any(binders[name] > 1 for name in telling)
