"""Questions about a case's program that its `Facts` do not answer.

They are asked only where a run has left the usual path, so most trials are judged without parsing.
Of a program that cannot be read, each answers as of an empty one.
"""

from functools import lru_cache

from conformance.language import ParseError, parse, tree
from conformance.model.case import Case

_NOT_TEXT = ("Int", "Float", "Bool")


@lru_cache(maxsize=4)
def _program(source: str) -> tree.Program:
    try:
        return parse(source)
    except ParseError:
        return tree.Program(())


def binds_an_anchor(case: Case) -> bool:
    """An anchor binds a flow only through `run ... constrained_by`."""
    return any(run.flow == case.flow and run.anchors for run in _program(case.source).all(tree.Run))


def describes_a_persona(case: Case) -> bool:
    for persona in _program(case.source).all(tree.Persona):
        if any(setting.name == "description" for setting in persona.settings):
            return True
    return False


def has_an_epistemic_tool(case: Case) -> bool:
    for tool in _program(case.source).all(tree.Tool):
        if any(effect.startswith("epistemic:") for effect in tool.effects):
            return True
    return False


def quotes_a_number_or_bool(source: str) -> bool:
    """Whether a call gives a quoted string for an `Int`, `Float` or `Bool` parameter.

    The dispatch law has a literal coerced, and tool.md has a mismatch refused. A runtime may do either.
    """
    program = _program(source)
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


def stores_of_corpus(case: Case, name: str) -> list[str]:
    corpus = _program(case.source).find(tree.StoreCorpus, name)
    if corpus is None:
        return []
    return [source.store for source in (corpus.documents, corpus.relations) if source]


def document_tables(case: Case) -> list[tree.Projection]:
    """For each corpus over stores, its table of documents with the columns for id and title."""
    return [corpus.documents for corpus in _program(case.source).all(tree.StoreCorpus) if corpus.documents]
