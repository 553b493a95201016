"""Facts about a program, from our own parser. A runtime's compiler is not trusted for them.

A node that we do not know makes unknown what it could change, and nothing else. It could call the model or a tool, so
`cognitive` is no longer false and there is no list of sites: a clause takes a call that fits no site for a fault.
The features, the tools, the markers and `returns` hold all the same.

Edition 1 knew few constructs. In its cases the others stay unknown, so that no more clauses judge them than did then.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from conformance.clauses.comparison import names
from conformance.corpus.features import CHECKED_ANCHORS, flow_features
from conformance.corpus.markers import field_values, long_words, markers
from conformance.corpus.sites import sites_of_flow, slug
from conformance.language import ParseError, parse, scope, tree
from conformance.language.capabilities import OF_THE_FIRST_EDITION
from conformance.language.parser import parse_source
from conformance.model.editions import FIRST_EDITION
from conformance.model.facts import Facts, Site, ToolFacts

_MAY_ASK_THE_MODEL: Final = frozenset(
    {
        "navigate:flat",
        "use:undispatched",
        "apply:stream",
        "apply:flow",
        "shield:judges",
        "compute:bodiless",
    }
)
"""These may go to the model without being cognitive."""
_IN_SYSTEM_PROMPT: Final = ("persona", "anchor", "context")


def facts_of(source: str, flow: str, program: tree.Program | None = None, *, edition: int | None = None) -> Facts:
    """Pass `program` where the tree is at hand, to save parsing it again, and `edition` for a case that has one."""
    try:
        program = program or parse(source)
    except ParseError:
        return Facts(statements=source.count("\n"))
    entry = program.find(tree.Flow, flow)
    features = flow_features(program, entry)
    facts = Facts(
        features=tuple(sorted(features)),
        personas=markers(parse_source(source), "persona") if "persona" in features else {},
        anchors=markers(parse_source(source), "anchor") if "anchor" in features else {},
    )
    if "context" in features and edition != FIRST_EDITION:
        facts = replace(facts, contexts=markers(parse_source(source), "context"))
    if entry is None:
        return replace(facts, unknown=tuple(map(_named, program.named(flow))))
    unknown = tuple(dict.fromkeys(map(_named, _unknown_nodes(program, entry, edition))))
    sites: tuple[Site, ...] = ()
    if not unknown:
        sites = sites_of_flow(program, entry, features)
    return replace(
        facts,
        parsed=not unknown,
        unknown=unknown,
        cognitive=_cognitive(program, entry, in_doubt=bool(unknown or features & _MAY_ASK_THE_MODEL)),
        returns=_returns(entry.body),
        sites=sites,
        tools={tool.name: _tool(tool) for tool in program.all(tree.Tool)},
        statements=sum(1 for _ in tree.walk(entry.body)),
    )


def plain_facts(source: str, flow: str) -> Facts:
    """Those of a user's own program, with only the markers that nothing else brings into a system prompt."""
    parsed = parse_source(source)
    shown = [found for found in parsed.program.all(tree.Declaration) if found.construct.keyword in _IN_SYSTEM_PROMPT]
    texts = {}
    for declaration in shown:
        name = tree.declared_name(declaration)
        texts[name] = " ".join([name, *field_values(parsed, declaration)])
    markers: dict[str, dict[str, tuple[str, ...]]] = {keyword: {} for keyword in _IN_SYSTEM_PROMPT}
    for declaration in shown:
        name = tree.declared_name(declaration)
        others = "\n".join(text for other, text in texts.items() if other != name)
        words = long_words(parsed, declaration)
        # `NoBias` is short, but no word of prose.
        if name in CHECKED_ANCHORS and name not in words:
            words = (name, *words)
        own = [word for word in words if not names(others, word)]
        markers[declaration.construct.keyword][name] = tuple(own)
    # A snapshot lists the markers that were shown, and those of earlier releases have none for a context.
    return replace(facts_of(source, flow), personas=markers["persona"], anchors=markers["anchor"], contexts={})


def _unknown_nodes(program: tree.Program, flow: tree.Flow, edition: int | None) -> Iterator[tree.Node]:
    """What may make or prevent a request in a way that the sites would not show."""
    for declaration in scope.reached(program, [flow], attached=False):
        # A type only describes a value.
        if declaration.construct.keyword == "type":
            continue
        yield from tree.opaque_parts(declaration)
        if edition == FIRST_EDITION:
            yield from filter(_is_new, tree.contents(declaration))
    for declaration in program.all(tree.Declaration):
        if declaration.construct.acts_alone:
            yield declaration


def _is_new(node: tree.Node) -> bool:
    return node.construct.capability not in ("", *OF_THE_FIRST_EDITION)


def _named(node: tree.Node) -> str:
    words = node.construct.keyword
    is_a_statement = isinstance(node, tree.Opaque) and node.place is not tree.Place.PROGRAM
    if isinstance(node, tree.Declaration) and not is_a_statement:
        words += f" {tree.declared_name(node)}"
    return f"`{words}` on line {node.line}"


def _cognitive(program: tree.Program, flow: tree.Flow, *, in_doubt: bool) -> bool | None:
    """Whether another flow or an agent runs at all is for no law to say, so a cognitive node there leaves it open."""
    if any(_asks_the_model(program, statement) for statement in tree.walk(flow.body)):
        return True
    for other in scope.may_run(program, flow)[1:]:
        if any(node.construct.effect is tree.Effect.MODEL for node in tree.contents(other)):
            return None
    return None if in_doubt else False


def _asks_the_model(program: tree.Program, statement: tree.Statement) -> bool:
    if isinstance(statement, tree.Step) and statement.apply:
        tool = program.find(tree.Tool, statement.apply)
        if (tool and tool.streams) or program.find(tree.Flow, statement.apply):
            return False
    return statement.construct.effect is tree.Effect.MODEL


def _tool(tool: tree.Tool) -> ToolFacts:
    types = {parameter.name: parameter.type.name for parameter in tool.parameters}
    return ToolFacts(slug(tool), tool.provider or "", tuple(types), tool.streams, types)


def _returns(block: tree.Block) -> bool:
    for node in block:
        if isinstance(node, tree.Return):
            return True
        if isinstance(node, tree.If) and _returns(node.then) and _returns(node.otherwise):
            return True
    return False
