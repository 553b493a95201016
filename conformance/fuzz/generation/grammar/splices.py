"""Examples from existing programs, after LangFuzz: one is taken as it is, and then changed in a few places.

A fragment comes from another program, or is newly drawn. The names that it reads are bound to those that can be read
where it lands, so that it works on its host's values. Smaller changes touch one literal, one field or one name.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final, TypeVar

from conformance.corpus.value_classes import ODD_NAMES
from conformance.fuzz.example import Example, program_of
from conformance.fuzz.generation.builder import Binding, Choose
from conformance.fuzz.generation.catalogue import TYPES, probe
from conformance.fuzz.generation.grammar.composer import FAILING_MODEL, LONG, NON_ASCII, statements
from conformance.fuzz.generation.grammar.conditions import CONDITIONS
from conformance.fuzz.generation.grammar.kinds import kind_of
from conformance.fuzz.generation.grammar.outlines import Grammar, drawn, related
from conformance.fuzz.generation.grammar.pool import Pool
from conformance.fuzz.generation.grammar.splicer import Splicer, seams_of
from conformance.fuzz.generation.grammar.tweaks import spoilt, tweaked
from conformance.fuzz.generation.mutations import swapped
from conformance.language import parse, scope, tree
from conformance.language.printer import render_statement
from conformance.language.substitution import renamed, with_reads
from conformance.model.case import Case, Script
from conformance.prediction import Invalid
from conformance.prediction.names import free_to_rename
from conformance.reference.values import as_text
from conformance.triage.fields import with_simpler_fields
from conformance.triage.moves import with_item

Node = TypeVar("Node", bound=tree.Node)

_DONORS_FOR_A_FIELD: Final = 3
_WIRING: Final = ("provider", "runtime", "connection", "backend", "resource", "endpoint", "source", "parameters")
"""The fields that say where a call goes, and what it takes."""

# Whole statements.


def _add_a_node(splicer: Splicer) -> None:
    seam = splicer.any_seam()
    spot = seam.spot()
    if bound := scope.name_bound(seam.node):
        spot.bind(bound, "text")
    splicer.put(seam, seam.node, *splicer.new_node(spot))


def _wrap(splicer: Splicer) -> None:
    seam = splicer.any_seam()
    holders = [each for each in splicer.grammar.holders if not each.holds_forms and each.name != "apply:flow"]
    if not holders:
        return
    spot = seam.spot()
    made = splicer.composer.pick(holders).wrap(splicer.composer, spot, lambda inside: (seam.node,))
    # What the node binds would end with the block, so the node also stays where it was.
    kept = (seam.node,) if scope.name_bound(seam.node) else ()
    splicer.put(seam, *kept, *spot.before, *made)


def _delete(splicer: Splicer) -> None:
    seam = splicer.any_seam()
    if bound := scope.name_bound(seam.node):
        splicer.put(seam, tree.Let(bound, tree.Text(splicer.composer.text())))
    else:
        splicer.put(seam)


def _repeat(splicer: Splicer) -> None:
    seam = splicer.any_seam()
    splicer.put(seam, seam.node, tree.If(tree.Bool(True), (seam.node,)))


def _graft(splicer: Splicer) -> None:
    """A statement of another program, with the declarations, the scripts and the tables that it needs."""
    composer, donor, seam = splicer.composer, splicer.donor(), splicer.any_seam()
    fragment = composer.pick(seams_of(donor)).node
    lets = []
    for name in sorted(scope.unbound_names(tree.Flow("F", body=(fragment,))).difference(seam.names)):
        value = tree.Reference(composer.pick(seam.names)) if seam.names else tree.Text(composer.text())
        lets.append(tree.Let(name, value))
    splicer.put(seam, seam.node, tree.If(tree.Bool(True), (*lets, fragment)))
    splicer.declare(scope.reached(tree.Program(donor.declarations), [fragment]))
    host = splicer.example
    splicer.change(
        model=(*(script for script in donor.model if script.when), *host.model),
        tools=(*host.tools, *(script for script in donor.tools if script.tool)),
        tables=donor.tables | host.tables,
        plain=host.plain or donor.plain,
    )


# The world.


def _edit_a_text(splicer: Splicer, edit: Callable[[str], str]) -> None:
    """An argument, a reply of the model, or the tools' reply."""
    composer, example = splicer.composer, splicer.example
    names = [name for name, value in composer.args.items() if isinstance(value, str)]
    if names and composer.one_in(2):
        name = composer.pick(names)
        composer.args[name] = edit(composer.args[name])
    elif example.model and not composer.one_in(4):
        index = composer.below(len(example.model))
        script = example.model[index]
        splicer.change(model=with_item(example.model, index, replace(script, reply=edit(script.text), tokens=None)))
    else:
        splicer.change(tools=(*example.tools, Script(reply=edit(composer.text(data=True)))))


def _replace_a_text(splicer: Splicer) -> None:
    composer = splicer.composer
    composer.conditions = composer.pick(((), (NON_ASCII,), (LONG,), (LONG, NON_ASCII)))
    _edit_a_text(splicer, lambda old: composer.text(data=True))


def _spoil_a_text(splicer: Splicer) -> None:
    _edit_a_text(splicer, lambda old: spoilt(old, splicer.composer))


def _fail(splicer: Splicer) -> None:
    composer = splicer.composer
    if composer.one_in(2):
        CONDITIONS[FAILING_MODEL].set_up(composer)
    elif tools := [each for each in splicer.example.declarations if isinstance(each, tree.Tool)]:
        tool = composer.pick(tools)
        composer.tools.append(Script(tool=tool.runtime or tool.name, fail=500, reply=composer.text(data=True)))


# One literal or field.


def _tweak_a_statement(splicer: Splicer) -> None:
    seam = splicer.seam_of_a_construct()
    source = tweaked(render_statement(seam.node), splicer.composer)
    # A `break` can be read only inside a loop.
    (loop,) = statements(f"for x in xs {{ {source} }}")
    splicer.put(seam, *tree.blocks(loop)[0])


def _tweak_a_declaration(splicer: Splicer) -> None:
    declarations = splicer.example.declarations
    indexes = [index for index, each in enumerate(declarations) if not isinstance(each, tree.Tool) or each.timeout]
    if not indexes:
        return
    index = splicer.composer.pick(indexes)
    holds_no_address = declarations[index].construct.reach is tree.Reach.OURS
    source = tweaked(render_statement(declarations[index]), splicer.composer, texts=holds_no_address)
    splicer.change(declarations=with_item(declarations, index, *parse(source).declarations))


def _lend_a_field(splicer: Splicer) -> None:
    """A node gets a field that another of its construct has, in another program, with what that field names."""
    own = [*splicer.example.declarations, *(seam.node for seam in seams_of(splicer.example))]
    for _ in range(_DONORS_FOR_A_FIELD):
        with suppress(Invalid):
            donor = splicer.donor()
            lenders = [*donor.declarations, *tree.walk(donor.body)]
            loans = [(node, lent) for node in own for lender in lenders for lent in _with_a_field_of(lender, node)]
            if loans:
                _take_the_loan(splicer, donor, *splicer.composer.pick(loans))
                return


def _take_the_loan(splicer: Splicer, donor: Example, node: tree.Node, lent: tree.Node) -> None:
    new = set(scope.mentions(lent)).difference(scope.mentions(node))
    named = [each for each in donor.declarations if tree.declared_name(each) in new]
    splicer.declare(scope.reached(tree.Program(donor.declarations), named))
    splicer.change(declarations=tuple(lent if each is node else each for each in splicer.example.declarations))
    if isinstance(node, tree.Statement) and isinstance(lent, tree.Statement):
        splicer.change(body=swapped(splicer.example.body, node, lent))


def _with_a_field_of(lender: tree.Node, node: Node) -> Iterator[Node]:
    """Only a field that the node has left out. Its name, its arguments and its blocks stay its own."""
    if type(lender) is not type(node) or isinstance(node, tree.Use | tree.Flow):
        return
    for attribute, shape in node.construct.shapes.items():
        is_wanted = getattr(node, attribute) in (None, ()) and getattr(lender, attribute) not in (None, ())
        if is_wanted and not shape.holds and attribute not in _WIRING:
            yield replace(node, **{attribute: getattr(lender, attribute)})


def _drop_a_field(splicer: Splicer) -> None:
    seam = splicer.seam_of_a_construct()
    if seam.node.construct.capability and (simpler := list(with_simpler_fields(seam.node))):
        splicer.put(seam, splicer.composer.pick(simpler))


# Changes that must not matter. Each names the twin that takes it back.


def _add_dead_code(splicer: Splicer) -> None:
    seam = splicer.any_seam()
    dead = splicer.new_node(seam.spot().inside("if"))
    never = tree.Reference(splicer.composer.supplied(False, TYPES["bool"]))
    splicer.put(seam, tree.If(never, dead), seam.node)
    splicer.change(relation="prune")


def _show_what_was_read(splicer: Splicer) -> None:
    seam = splicer.seam_of_a_construct()
    read = {name for node in tree.contents(seam.node) for name in scope.names_read(node)}
    splicer.put(seam, seam.node, *(probe(tree.Reference(name)) for name in seam.names if name in read))
    splicer.change(relation="fill-in")


def _read_a_steps_output(splicer: Splicer) -> None:
    """A value that a construct is given by name comes as a step's output instead."""
    seam, composer = splicer.seam_of_a_construct(), splicer.composer
    reads = [each for each in scope.expressions(seam.node) if isinstance(each, tree.Reference)]
    if not reads or "step" not in composer.features or isinstance(seam.node, tree.Remember):
        return
    old, step = composer.pick(reads), tree.Step(composer.fresh("S"), composer.tag("ask"))
    composer.answer(step.ask or "", as_text(composer.args.get(old.name, composer.text(data=True))))
    output = tree.Reference(step.name, ("output",))
    splicer.put(seam, step, with_reads(seam.node, lambda read: output if read == old else read))
    splicer.change(relation="bare-step")


def _give_odd_names(splicer: Splicer) -> None:
    """To a few values of the flow, and to bystanders that are bound before its first node and shown after its last."""
    composer, program = splicer.composer, program_of(splicer.example)
    flow = program.find(tree.Flow, splicer.example.flow)
    assert flow is not None
    taken = {*re.findall(r"\w+", render_statement(flow)), *composer.args}
    odd = [name for name in ODD_NAMES if name not in taken and composer.one_in(4)]
    own = sorted(free_to_rename(program, flow))
    new = {composer.pick(own): odd.pop(composer.below(len(odd))) for _ in range(min(2, len(own), len(odd)))}
    lets = [tree.Let(name, tree.Text(composer.tag("kept"))) for name in odd]
    shown = composer.mark(*(Binding(tree.Reference(name), "text") for name in odd))
    splicer.change(body=(*lets, *renamed(flow, new).body, *shown), relation="plain-names")


def _declare_backwards(splicer: Splicer) -> None:
    splicer.change(backwards=True, relation="declare-first")


def _add_a_decoy(splicer: Splicer) -> None:
    """The declarations of another node like one of the flow's, without the node."""
    seam, composer = splicer.seam_of_a_construct(), splicer.composer
    program = program_of(splicer.example)
    names = {kind_of(program, node) for node in tree.walk([seam.node])}
    kinds = [kind.name for kind in splicer.grammar.kinds if kind.name in names]
    if not kinds:
        return
    before = len(composer.declarations)
    drawn(composer, seam.spot(), [composer.pick(kinds)])
    if composer.one_in(2):
        splicer.declare(composer.declarations[before:], first=True)
    splicer.change(relation="drop-unused")


_CHANGES: Final[tuple[Callable[[Splicer], None], ...]] = (
    *(_graft, _graft, _add_a_node, _add_a_node, _wrap, _wrap, _repeat, _delete),
    *(_replace_a_text, _replace_a_text, _spoil_a_text, _spoil_a_text, _spoil_a_text, _fail),
    *(_tweak_a_statement, _tweak_a_declaration) * 3,
    *(_lend_a_field, _lend_a_field, _lend_a_field, _drop_a_field),
    *(_add_dead_code, _show_what_was_read, _read_a_steps_output, _give_odd_names),
    *(_declare_backwards, _add_a_decoy),
)
"""Some are there more than once, and so are drawn more often."""


def spliced(grammar: Grammar, pool: Pool, seeds: Sequence[Case], choose: Choose) -> Example:
    """One of the `seeds` changed, or with none a program of the pool. Raises `Invalid`."""
    splicer = Splicer(grammar, pool, seeds, choose)
    for _ in range(splicer.composer.pick((1, 2, 3))):
        if splicer.example.body:
            splicer.composer.pick(_CHANGES)(splicer)
    return related(splicer.finished(), splicer.composer)
