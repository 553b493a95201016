"""Drawing what the manual allows and few programs do: rare types of argument, builtins, and tables in memory."""

from conformance.fuzz.generation.builder import Binding, Builder, Position
from conformance.fuzz.generation.catalogue import SCRATCH, call, fields, literal, probe
from conformance.language import tree


def rare_call(builder: Builder, position: Position) -> tree.Block:
    kind = builder.pick(("optionals", "legacy", "number", "floats", "bools"))
    if kind == "legacy":
        return (tree.Use("Loose", on=tree.Text(builder.template(position))),)
    if kind == "optionals":
        kinds = {"v": "text", "n": "int"}
        given = builder.pick(("", "n", "v"))
        return (call("Lenient", **{name: builder.argument(position, kinds[name]) for name in given}),)
    return (probe(builder.argument(position, kind), kind),)


def _question_about_a_text(builder: Builder, name: Binding) -> tree.Expression:
    text = name.value if isinstance(name.value, str) else "a"
    form = builder.pick(("starts_with", "ends_with", "contains", "length", "is_empty", "=="))
    if form == "is_empty":
        return name.member(form)
    if form == "length":
        return tree.Binary("==", name.member(form), literal(len(text)))
    if form == "==":
        # Only in a larger expression is a comparison sure to go through a runtime's evaluator.
        return tree.Binary("and", tree.Binary(form, name.reference, literal(builder.text())), tree.Bool(True))
    part = text[-1:] if form == "ends_with" else text[:1]
    return tree.Member(name.reference, form, (tree.Text(part if part.isalnum() else "a"),))


def _question_about_a_list(builder: Builder, name: Binding) -> tree.Expression:
    items = name.value if isinstance(name.value, list) else []
    form = builder.pick(("contains", "count", "is_empty", "index"))
    if form == "is_empty" or not items:
        return name.member("is_empty")
    place = builder.below(len(items))
    sought = literal(items[place] if items[place].isalnum() else "a")
    if form == "contains":
        return tree.Member(name.reference, form, (sought,))
    if form == "count":
        return tree.Binary("==", name.member(form), literal(len(items)))
    return tree.Binary("==", tree.Index(name.reference, literal(place)), sought)


def _question_about_a_float(builder: Builder, name: Binding) -> tree.Expression:
    value = builder.value("float") if builder.one_in(3) else name.value
    spellings = (str(value), f"{value:.3f}", str(int(value)))
    return tree.Binary(builder.pick(("==", "!=", "<", ">=")), name.reference, tree.Number(builder.pick(spellings)))


def question(builder: Builder, position: Position) -> tree.Block:
    """A condition on a parameter of its own, whose declared type leaves one right answer."""
    asking = {"text": _question_about_a_text, "texts": _question_about_a_list, "float": _question_about_a_float}
    kind = builder.pick(("text", "text", "texts", "float"))
    name = builder.parameter(kind)
    name.read = True
    condition = asking[kind](builder, name)
    if builder.one_in(4):
        condition = tree.Unary("not", condition)
    holds, fails = (probe(tree.Text(builder.tag("tag"))) for _ in range(2))
    return (tree.If(condition, (holds,), (fails,)),)


def table_in_memory(builder: Builder, position: Position) -> tree.Block:
    """No spy sees such a table, so what is written is read again."""
    writes = [tree.Persist(SCRATCH, fields(id=builder.fresh("r"), body=builder.template(position)))]
    if builder.one_in(3):
        writes.append(tree.Persist(SCRATCH, fields(id=builder.fresh("r"), body=builder.template(position))))
    alias, row = builder.fresh("rows"), builder.fresh("row")
    showing = tree.For(row, tree.Reference(alias), (probe(tree.Text(f"${{{row}.body}}")),))
    return (*writes, tree.Retrieve(SCRATCH, None, alias, "id"), showing)
