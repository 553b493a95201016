"""Questions about a case's program that its `Facts` do not answer.

They are asked only for some clauses and some runs, so most trials are judged without parsing.
Of a program that cannot be read, each answers as of an empty one.
"""

from functools import lru_cache

from conformance.language import ParseError, parse, scope, tree
from conformance.model.case import Case

_NAMELESS = (tree.Return, tree.If, tree.For, tree.Par, tree.Break, tree.Continue)
_NOT_TEXT = ("Int", "Float", "Bool")


@lru_cache(maxsize=4)
def parsed(source: str) -> tree.Program:
    try:
        return parse(source)
    except ParseError:
        return tree.Program(())


def binds_an_anchor(case: Case) -> bool:
    """An anchor binds a flow only through `run ... constrained_by`."""
    return any(run.flow == case.flow and run.anchors for run in parsed(case.source).all(tree.Run))


def describes_a_persona(case: Case) -> bool:
    for persona in parsed(case.source).all(tree.Persona):
        if any(setting.name == "description" for setting in persona.settings):
            return True
    return False


def has_an_epistemic_tool(case: Case) -> bool:
    for tool in parsed(case.source).all(tree.Tool):
        if any(effect.startswith("epistemic:") for effect in tool.effects):
            return True
    return False


def quotes_a_number_or_bool(source: str) -> bool:
    """Whether a call gives a quoted string for an `Int`, `Float` or `Bool` parameter.

    The dispatch law has a literal coerced, and tool.md has a mismatch refused. A runtime may do either.
    """
    program = parsed(source)
    for flow in program.all(tree.Flow):
        for node in tree.walk(flow.body):
            if isinstance(node, tree.Use) and _quotes_a_number_or_bool(node, program):
                return True
    return False


def _quotes_a_number_or_bool(use: tree.Use, program: tree.Program) -> bool:
    tool = program.find(tree.Tool, use.tool)
    if tool is None:
        return False
    quoted = {argument.name for argument in use.arguments if isinstance(argument.value, tree.Text)}
    return any(parameter.name in quoted and parameter.type.name in _NOT_TEXT for parameter in tool.parameters)


def words_for_nodes(case: Case) -> set[str]:
    """All that a diagnostic could call a node of the flow by: its keyword, what it binds and what it mentions."""
    program = parsed(case.source)
    flow = program.find(tree.Flow, case.flow)
    if flow is None:
        return set()
    # A request that is turned away for an argument has reached no node.
    words = {parameter.name for parameter in flow.parameters}
    for declaration in scope.reached(program, [flow]):
        if declaration is not flow:
            words.add(tree.declared_name(declaration))
        for block in tree.blocks(declaration):
            for node in tree.walk(block):
                words |= _words_for_node(node)
    if words & {"if", "for"}:
        words |= {"loop", "condition"}
    # `if` and `for` stand in most sentences.
    return words - {"", "if", "for"}


def _words_for_node(node: tree.Statement) -> set[str]:
    words = {*scope.mentions(node), scope.name_bound(node) or ""}
    # A handler goes by its operation, and a stream's arm by its event.
    words |= {getattr(node, "operation", ""), getattr(node, "event", "")}
    if isinstance(node, tree.StreamArm):
        words.add(node.name)
    if isinstance(node, tree.Step):
        words.update(field for field in ("reason", "navigate") if getattr(node, field))
    if node.construct.capability or isinstance(node, _NAMELESS):
        words.add(node.construct.keyword)
    return words


def stores_of_corpus(case: Case, name: str) -> list[str]:
    corpus = parsed(case.source).find(tree.StoreCorpus, name)
    if corpus is None:
        return []
    return [source.store for source in (corpus.documents, corpus.relations) if source]


def document_tables(case: Case) -> list[tree.Projection]:
    """For each corpus over stores, its table of documents with the columns for id and title."""
    return [corpus.documents for corpus in parsed(case.source).all(tree.StoreCorpus) if corpus.documents]
