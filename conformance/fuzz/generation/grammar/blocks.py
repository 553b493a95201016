"""Drawing the nodes that hold others, and the nodes that have a meaning only inside one of them."""

from dataclasses import replace

from conformance.fuzz.generation.builder import Binding
from conformance.fuzz.generation.catalogue import TYPES
from conformance.fuzz.generation.grammar.analysis import channel
from conformance.fuzz.generation.grammar.cognition import step_with, streaming_tool
from conformance.fuzz.generation.grammar.composer import FAILING_MODEL, Composer, Fill, Spot, statements
from conformance.fuzz.generation.grammar.kinds import HOLDERS, KINDS, holder, kind
from conformance.language import capabilities, scope, tree
from conformance.language.lexer import quote


def _given(name: str) -> Binding:
    return Binding(tree.Reference(name), "text")


@holder("if", needs=("if",))
def _if(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    condition = tree.Reference(composer.supplied(True, TYPES["bool"])) if composer.one_in(2) else tree.Bool(True)
    return (tree.If(condition, fill(spot.inside("if"))),)


@holder("else", needs=("if",))
def _else(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    condition = tree.Reference(composer.supplied(False, TYPES["bool"]))
    return (tree.If(condition, statements("let untaken = 1"), fill(spot.inside("else"))),)


@holder("for", needs=("for",))
def _for(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    items = composer.supplied(["amber", composer.text(data=True) if composer.one_in(2) else "cedar"], TYPES["texts"])
    item = composer.fresh("x")
    inside = replace(spot.inside("for", _given(item)), loops=spot.loops + 1)
    return (tree.For(item, tree.Reference(items), fill(inside)),)


def _branch(block: tree.Block) -> tree.Statement:
    return block[0] if len(block) == 1 else tree.If(tree.Bool(True), block)


@holder("par", needs=("par",))
def _par(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    inside = replace(spot.inside("par"), in_par=True)
    branches = [_branch(fill(inside))]
    # How far its siblings get, when a branch leaves, is a matter of timing.
    if not any(node.construct.jump is tree.Jump.FLOW for node in tree.walk(branches)):
        sibling = replace(spot.inside("par"), in_par=True)
        asks = "step" in composer.features and "quant" not in spot.around and composer.one_in(2)
        block = KINDS["step" if asks else "use"].make(composer, sibling)
        branches.insert(composer.below(2), _branch((*sibling.before, *block)))
    return (tree.Par(tuple(branches)),)


@holder("stream", needs=("stream",))
def _stream(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    return (tree.Stream(fill(spot.inside("stream"))),)


def _effect(composer: Composer) -> tuple[str, str]:
    effect, operation = composer.fresh("Note"), composer.fresh("Say")
    composer.declare(f"effect {effect} {{ {operation}(t: String) -> String }}")
    return effect, operation


def _ending(composer: Composer, spot: Spot) -> tree.Block:
    ending = composer.pick(("resume()", "resume()", "resume({})", "resume({})", "abort({})", ""))
    return statements(ending.format(composer.atom(spot)) if "{}" in ending else ending)


@holder("handle", needs=("effect",))
def _region(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    effect, operation = _effect(composer)
    said = _given(composer.fresh("t"))
    handler = tree.Handler(operation, (said.reference.name,), (*composer.mark(said), tree.Resume()))
    inside = replace(spot.inside("handle"), operations=(*spot.operations, (effect, operation)))
    return (tree.Handle((effect,), (handler,), fill(inside)),)


@holder("handler", needs=("effect",))
def _handler(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    # Inside another region it takes the same operation, so that it has somewhere to forward it.
    effect, operation = spot.operations[-1] if spot.operations else _effect(composer)
    said = _given(composer.fresh("t"))
    inside = replace(spot.inside("handler", said), handling=(effect, operation))
    body = fill(inside)
    if not _ends_its_handler(body):
        ending = _ending(composer, inside)
        body = (*body, *inside.before, *ending)
    region = replace(spot.inside("handle"), operations=(*spot.operations, (effect, operation)))
    performs = [
        node for _ in range(composer.pick((1, 1, 2))) for node in (*perform(composer, region), *composer.mark())
    ]
    handler = tree.Handler(operation, (said.reference.name,), body)
    return (tree.Handle((effect,), (handler,), (*region.before, *performs)),)


def _ends_its_handler(block: tree.Block) -> bool:
    for node in block:
        if node.construct.jump is tree.Jump.HANDLER:
            return True
        if not isinstance(node, tree.Handler) and any(map(_ends_its_handler, tree.blocks(node))):
            return True
    return False


@kind(tree.Perform, within="handle")
def perform(composer: Composer, spot: Spot) -> tree.Block:
    effect, operation = spot.operations[-1]
    qualifier = f"{effect}." if composer.one_in(3) else ""
    return composer.made(spot, f"perform {qualifier}{operation}({composer.atom(spot)})")


@kind(tree.Resume, within="handler")
def resume(composer: Composer, spot: Spot) -> tree.Block:
    return statements(f"resume({composer.atom(spot) if composer.one_in(2) else ''})")


@kind(tree.Abort, within="handler")
def abort(composer: Composer, spot: Spot) -> tree.Block:
    return statements(f"abort({composer.atom(spot)})")


@kind(tree.Forward, within="handler")
def forward(composer: Composer, spot: Spot) -> tree.Block:
    assert spot.handling
    return statements(f"forward {'.'.join(spot.handling)}({composer.atom(spot)})")


@kind(tree.Break, needs=("jumps",), within="for")
def break_(composer: Composer, spot: Spot) -> tree.Block:
    return (tree.Break(),)


@kind(tree.Continue, needs=("jumps",), within="for")
def continue_(composer: Composer, spot: Spot) -> tree.Block:
    return (tree.Continue(),)


@holder("listen", needs=("listen", "channel"))
def _listen(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    bell, event = channel(composer), composer.fresh("event")
    emit = tree.Emit(bell, tree.Reference(composer.subject(spot)))
    return (emit, tree.Listen(tree.Word(bell), event, fill(spot.inside("listen", _given(event)))))


@holder("quant", needs=("quant",))
def _quant(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    observable = composer.fresh("Spin")
    composer.declare(f'observable {observable} {{ qubits: 1 term: 1.0 * "{composer.pick("ZX")}" }}')
    (quant,) = statements(f"quant(observable: {observable}, encoding: {composer.pick(('angle', 'amplitude'))}) {{ }}")
    inside = spot.inside("quant")
    body = fill(inside)
    if not any(isinstance(node, tree.Yield) for node in tree.walk(body)):
        body = (*body, *yield_(composer, inside))
    return (tree.with_blocks(quant, [body]),)


@kind(tree.Yield)
def yield_(composer: Composer, spot: Spot) -> tree.Block:
    state = composer.supplied(composer.pick(("[1.0]", "[1.0]", "[0.6, 0.8]", "[]", composer.text(data=True))))
    spot.bind("expectation", "float")
    return statements(f"yield {state}")


@holder("warden", needs=("warden",))
def _warden(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    name, target = composer.fresh("Mine"), composer.subject(spot)
    allowed = "elsewhere" if composer.one_in(8) else target
    composer.declare(f'scope {name} {{ targets: ["{allowed}"] depth: static_artifact approver: "audit.lead" }}')
    return (tree.Warden(tree.Reference(target), name, fill(spot.inside("warden"))),)


def _as_a_flow(composer: Composer, spot: Spot, body: tree.Block) -> tree.Flow:
    """The block as a flow of its own, which has a parameter for each name that the block reads from outside."""
    flow = tree.Flow(composer.fresh("Part"), (), TYPES["text"], body)
    types = {name.reference.name: TYPES.get(name.kind, TYPES["text"]) for name in spot.names}
    types |= {parameter.name: parameter.type for parameter in composer.parameters}
    parameters = (tree.Parameter(name, types.get(name, TYPES["text"])) for name in sorted(scope.unbound_names(flow)))
    return replace(flow, parameters=tuple(parameters))


@holder("run", needs=(capabilities.SUBFLOW,))
def _run(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    flow = _as_a_flow(composer, spot, fill(spot.inside("run")))
    composer.declarations.append(flow)
    return (tree.RunFlow(flow.name, tuple(tree.Argument("", tree.Reference(each.name)) for each in flow.parameters)),)


@holder("apply:flow", needs=("step", capabilities.SUBFLOW))
def _apply_flow(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    given = composer.subject(spot)
    flow = _as_a_flow(composer, spot, fill(spot.inside("apply:flow", _given(given))))
    # It is given one value, so it has to make the others itself.
    others = [parameter.name for parameter in flow.parameters if parameter.name != given]
    lets = statements(" ".join(f"let {name} = {_literal(composer.args.get(name, 'a'))}" for name in others))
    body = (*lets, *flow.body, tree.Return(tree.Reference(given)))
    composer.declarations.append(replace(flow, parameters=(tree.Parameter(given, TYPES["text"]),), body=body))
    return (
        tree.Step(
            spot.bind(composer.fresh("S"), "text", step=True).reference.name, None, flow.name, tree.Reference(given)
        ),
    )


def _literal(value: object) -> str:
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return quote(value if isinstance(value, str) else "a")


@holder("step", needs=("step", "step_body"), holds_forms=True)
def _step(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    inside = spot.inside("step")
    forms = fill(inside)
    bound = inside.names[len(spot.names) :]
    step = step_with(composer, spot)
    ask = " ".join([step.ask or "", *(name.placeholder for name in bound)])
    spot.names += bound
    return (replace(step, ask=ask, forms=forms),)


def _arms(composer: Composer, spot: Spot, fill: Fill) -> tree.StreamWithArms:
    arms: list[tree.Statement] = []
    for event in composer.pick((("on_chunk",), ("on_complete",), tuple(tree.STREAM_EVENTS))):
        inside = spot.inside("arm", _given(tree.STREAM_EVENTS[event]))
        forms = () if arms else fill(inside)
        shown = inside.names[len(spot.names) :]
        ask = " ".join([composer.tag("ask"), *(name.placeholder for name in shown)])
        arms.append(tree.StreamArm(event, ask, forms=forms))
    return tree.StreamWithArms(tuple(arms), TYPES["text"])


@holder("arm", needs=("step", "step_body", "stream_arms"), holds_forms=True)
def _arm(composer: Composer, spot: Spot, fill: Fill) -> tree.Block:
    arms = _arms(composer, spot, fill)
    streams = capabilities.STREAMING_TOOL in composer.features and composer.one_in(2)
    step = step_with(composer, spot, f"apply: {streaming_tool(composer)}" if streams else "")
    return (replace(step, forms=(arms,)),)


def _something(composer: Composer) -> Fill:
    """For a block that is drawn for its own sake: a probe, and a step if the model is to fail."""

    def fill(spot: Spot) -> tree.Block:
        probe = composer.mark(*spot.names[-1:]) or statements('use Probe(v = "a")')
        if FAILING_MODEL not in composer.conditions or "step" not in composer.features or "quant" in spot.around:
            return probe
        step = step_with(composer, spot)
        return (*spot.before, *probe, step)

    return fill


def _as_a_kind(node: type[tree.Statement], block: str, name: str = "") -> None:
    def make(composer: Composer, spot: Spot) -> tree.Block:
        return HOLDERS[block].wrap(composer, spot, _something(composer))

    kind(node, name, needs=HOLDERS[block].needs)(make)


_as_a_kind(tree.If, "if")
_as_a_kind(tree.For, "for")
_as_a_kind(tree.Par, "par")
_as_a_kind(tree.Stream, "stream")
_as_a_kind(tree.Handle, "handler")
_as_a_kind(tree.Listen, "listen")
_as_a_kind(tree.Quant, "quant")
_as_a_kind(tree.Warden, "warden")
_as_a_kind(tree.RunFlow, "run")
_as_a_kind(tree.Step, "apply:flow", "apply:flow")


@kind(tree.StreamWithArms, "stream_arms", within="step")
def stream_arms(composer: Composer, spot: Spot) -> tree.Block:
    return (_arms(composer, spot, lambda inside: ()),)
