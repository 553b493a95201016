"""What can be said of a flow's names from its text alone: which are its author's own, and which keep their value."""

from collections.abc import Iterator

from conformance.corpus.value_classes import ODD_NAMES, text_classes
from conformance.language import scope, tree
from conformance.language.substitution import names_chosen


def name_written(node: tree.Statement) -> str | None:
    """A runtime may bind the better version of a value to the name that the value had."""
    improves = isinstance(node, tree.Refine | tree.Validate)
    has_no_other_name = not isinstance(node, tree.Probe) and scope.name_bound(node) is None
    target = getattr(node, "target", None)
    if isinstance(target, tree.Reference) and (improves or has_no_other_name):
        return target.name
    return scope.name_bound(node)


def free_to_rename(program: tree.Program, flow: tree.Flow) -> set[str]:
    """The flow's names for which any other would do. A request knows a parameter by name, and a `pix` its text."""
    names = {name for name in names_chosen(flow.body) if not program.named(name)}
    names -= {parameter.name for parameter in flow.parameters}
    for node in tree.walk(flow.body):
        names -= {node.construct.binds, *node.construct.provides, *_names_that_may_stay_in_a_text(node)}
        if tells_its_names(node):
            names.difference_update(scope.names_read(node))
        if isinstance(node, tree.Weave):
            names.difference_update(node.priority)
    return names


def _names_that_may_stay_in_a_text(node: tree.Statement) -> Iterator[str]:
    """No page says that `$name` is filled in, nor `${name}` outside a few kinds of text. A runtime may leave them."""
    for expression in scope.expressions(node):
        if not isinstance(expression, tree.Text):
            continue
        text = expression.value
        is_an_ask = isinstance(node, tree.Step) and text == node.ask
        if is_an_ask or isinstance(node, tree.Use | tree.Return | tree.StoreVerb | tree.Navigate):
            text = scope.PLACEHOLDER.sub("", text)
        yield from scope.placeholders(text)


def tells_its_names(node: tree.Statement) -> bool:
    """Whether the names that it reads may show in its result, or in another name."""
    return isinstance(node, tree.Grad | tree.Warden | tree.Trail | tree.ApplyLambda | tree.Declassify)


def odd_names(program: tree.Program, flow: tree.Flow) -> set[str]:
    """Those that are free to rename. A placeholder that misses its field may stay in the text, with the name in it."""
    names = free_to_rename(program, flow).intersection(ODD_NAMES)
    for node in tree.walk(flow.body):
        for expression in scope.expressions(node):
            if isinstance(expression, tree.Text):
                names -= {slot[1] for slot in scope.PLACEHOLDER.finditer(expression.value) if "." in slot[0]}
            elif isinstance(expression, tree.Reference) and expression.fields:
                names.discard(expression.name)
    return names


def plain_name(odd: str) -> str:
    return f"v{100 + ODD_NAMES.index(odd)}"


def constant_texts(flow: tree.Flow, args: dict[str, object]) -> dict[str, str]:
    """The parameters that nothing writes to, and whose value can be spelt as a literal with no doubt."""
    names = {*names_chosen(flow.body), *(parameter.name for parameter in flow.parameters)}
    written = {*names_chosen(flow.body), *map(name_written, tree.walk(flow.body))}
    texts = {name: value for name, value in args.items() if isinstance(value, str) and name not in written}
    return {name: text for name, text in texts.items() if not text_classes(text) and text not in names}
