"""Facts about a program, from our own parser. A runtime's compiler is not trusted for them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count, pairwise, takewhile

from conformance.corpus.features import DISPATCHED, features, streams
from conformance.language import tree
from conformance.language.errors import ParseError
from conformance.language.lexer import Token, tokens
from conformance.language.parser import parse
from conformance.model.facts import Facts, Site, ToolFacts


@lru_cache(maxsize=1)
def lexed(source: str) -> list[Token]:
    """The tokens of a program, or none if it is not AXON."""
    try:
        return tokens(source)
    except ParseError:
        return []


def declared(words: list[Token], keyword: str) -> dict[str, list[Token]]:
    """The declarations of one kind, by name, each with the tokens up to its first closing brace."""
    return {
        words[index + 1].text: list(takewhile(lambda t: (t.kind, t.text) != ("symbol", "}"), words[index + 2 :]))
        for index, word in enumerate(words[:-2])
        if (word.kind, word.text) == ("keyword", keyword) and words[index + 1].kind == "name"
    }


def _markers(name: str, body: list[Token]) -> tuple[str, ...]:
    """Planted `mark_` words if there are any; else what is too long to stand in a prompt by chance."""
    values = [word.text for word, after in zip(body, [*body[1:], None], strict=False) if not after or after.text != ":"]
    planted = [mark for value in values for mark in re.findall(r"mark_\w+", value)]
    return tuple(dict.fromkeys(planted or [text for text in (name, *values) if len(text) >= 8 and text.isascii()]))


def _lexical(words: list[Token]) -> Facts:
    """What can be told of any program, in our fragment or not."""
    found = {name for name in ("budget", "resource", "cache", "persona", "anchor") if declared(words, name)}
    pairs = {(word.text, after.text) for word, after in pairwise(words) if word.kind != "string"}
    found |= {
        name for name, after in pairs if name == "hibernate" or (name, after) in (("par", "{"), ("capability", ":"))
    }
    return Facts(
        features=tuple(sorted(found)),
        personas={name: _markers(name, body) for name, body in declared(words, "persona").items()},
        anchors={name: _markers(name, body) for name, body in declared(words, "anchor").items()},
    )


def facts_of(source: str, flow: str, program: tree.Program | None = None) -> Facts:
    """Pass `program` where the tree is at hand, to save parsing it again."""
    facts = _lexical(lexed(source))
    try:
        program = program or parse(source)
    except ParseError:
        return replace(facts, statements=source.count("\n"))
    entry = program.find(tree.Flow, flow)
    if entry is None:
        return facts
    found = features(program, entry) | set(facts.features) - {"par", "hibernate"}
    # These may go to the model without being cognitive; each has a clause of its own.
    doubtful = found & {"navigate:flat", "use:undispatched", "apply:stream"}
    sites = tuple(_Sites(program, found).of(entry.body, Site("model", "", certain=True)))
    return replace(
        facts,
        parsed=True,
        cognitive=True if any(site.kind == "model" for site in sites) else None if doubtful else False,
        returns=_returns(entry.body),
        features=tuple(sorted(found)),
        sites=sites,
        tools={tool.name: _tool(tool) for tool in program.all(tree.Tool)},
        statements=sum(1 for _ in tree.walk(entry.body)),
    )


def slug(tool: tree.Tool) -> str:
    return (tool.runtime or tool.name).strip("/")


def _tool(tool: tree.Tool) -> ToolFacts:
    types = {parameter.name: parameter.type.name for parameter in tool.parameters}
    return ToolFacts(slug(tool), tool.provider or "", tuple(types), streams(tool), types)


def _returns(block: tree.Block) -> bool:
    return any(
        isinstance(node, tree.Return)
        or (isinstance(node, tree.If) and _returns(node.then) and _returns(node.otherwise))
        for node in block
    )


def _fragments(*templates: str) -> tuple[str, ...]:
    """The words of a template that no bug in interpolation, encoding or coercion is likely to touch."""
    literal = re.sub(r"\$\{[^}]*\}?|\$\w+", " ", " ".join(templates))
    return tuple(dict.fromkeys(re.findall(r"[A-Za-z][A-Za-z0-9_]*", literal)))


class _Sites:
    def __init__(self, program: tree.Program, found: set[str]) -> None:
        self._program = program
        self._numbers = count()
        self._may_have_ended = "budget" in found

    def of(self, block: tree.Block, here: Site) -> Iterator[Site]:
        for node in block:
            yield from self._node(node, replace(here, certain=here.certain and not self._may_have_ended))

    def _node(self, node: tree.Statement, here: Site) -> Iterator[Site]:
        match node:
            case tree.Step():
                tool = self._program.find(tree.Tool, node.apply)
                site = replace(here, name=node.name, fragments=_fragments(node.ask or ""), applies=node.apply or "")
                if tool and streams(tool):
                    # Either the tool or the model may answer for it.
                    yield replace(site, kind="tool", slug=slug(tool), certain=False, applies="")
                else:
                    yield site
            case tree.Use():
                tool = self._program.find(tree.Tool, node.tool)
                if tool and tool.provider in DISPATCHED:
                    texts = (a.value.value for a in node.arguments if isinstance(a.value, tree.Text))
                    yield replace(here, kind="tool", name=node.tool, slug=slug(tool), fragments=_fragments(*texts))
            case tree.If():
                yield from self.of((*node.then, *node.otherwise), replace(here, certain=False))
            case tree.For():
                yield from self.of(node.body, replace(here, certain=False, loops=(*here.loops, next(self._numbers))))
            case tree.Par():
                par = next(self._numbers)
                ends = any(isinstance(inner, tree.Return | tree.Hibernate) for inner in tree.walk(node.branches))
                self._may_have_ended |= ends
                for number, branch in enumerate(node.branches):
                    yield from self.of((branch,), replace(here, lanes=(*here.lanes, (par, number))))
            case tree.Return() | tree.Hibernate():
                self._may_have_ended = True
