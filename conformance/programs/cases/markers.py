"""Telling which of a plain program's personas and anchors a system prompt shows.

A spy looks for words of the declaration in the prompt. A short word such as `law` cannot serve, since a runtime's own
prose may hold it in one mode and not in another. So each declaration is given a long word that only it has.
"""

from dataclasses import replace
from typing import Final

from conformance.clauses.comparison import names
from conformance.corpus.facts import facts_of
from conformance.corpus.markers import field_values, long_words
from conformance.language import tree
from conformance.language.extents import fields_in
from conformance.language.lexer import quote
from conformance.language.parser import parse_source
from conformance.language.rewrite import Rewrite
from conformance.model.facts import Facts

_LIST_TO_MARK: Final = {"persona": "domain", "anchor": "reject"}
_IN_SYSTEM_PROMPT: Final = ("persona", "anchor", "context")


def marked(source: str) -> str:
    """The guarded program with a word such as `conformance_persona_1` at the end of a list in each of them."""
    parsed = parse_source(source)
    tokens = parsed.tokens
    rewrite = Rewrite(tokens)
    for number, declaration in enumerate(parsed.program.all(tree.Persona) + parsed.program.all(tree.Anchor), 1):
        keyword = declaration.construct.keyword
        key = _LIST_TO_MARK[keyword]
        word = f"conformance_{keyword}_{number}"
        item = quote(word) if keyword == "persona" else word
        body = parsed.body(declaration)
        assert body is not None, "both have braces in their syntax"
        given = [field.value for field in fields_in(tokens, body) if field.key == key]
        if not given:
            rewrite.append(body.start - 1, f"{key}: [{item}] ")
        elif tokens.bare(given[-1].start) == "[":
            last = tokens.after(given[-1].start) - 2
            comma = "" if tokens.bare(last) in ("[", ",") else ", "
            rewrite.append(last, comma + item)
    return rewrite.text()


def plain_facts(source: str, flow: str) -> Facts:
    """The facts, with only those markers that nothing else brings into a system prompt."""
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
        own = [word for word in long_words(parsed, declaration) if not names(others, word)]
        markers[declaration.construct.keyword][name] = tuple(own)
    return replace(facts_of(source, flow), personas=markers["persona"], anchors=markers["anchor"])
