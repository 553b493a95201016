"""Telling which of a plain program's personas and anchors a system prompt shows.

A spy looks for words of the declaration in the prompt. A short word such as `law` cannot serve, since a runtime's own
prose may hold it in one mode and not in another. So a declaration is given a long word that only it has.
"""

from conformance.corpus.features import CHECKED_ANCHORS
from conformance.corpus.markers import long_words
from conformance.language import tree
from conformance.language.extents import fields_in
from conformance.language.lexer import quote
from conformance.language.parser import ParsedSource, parse_source
from conformance.language.rewrite import Rewrite


def marked(source: str) -> str:
    """The guarded program, with a word such as `conformance_persona_1` in each persona and each short-named anchor."""
    parsed = parse_source(source)
    rewrite = Rewrite(parsed.tokens)
    for number, persona in enumerate(parsed.program.all(tree.Persona), 1):
        _add_domain(parsed, rewrite, persona, quote(f"conformance_persona_{number}"))
    for number, anchor in enumerate(parsed.program.all(tree.Anchor), 1):
        # An anchor's rules come from closed catalogues, so only its name can carry the word.
        if anchor.name not in (*long_words(parsed, anchor), *CHECKED_ANCHORS):
            _rename(parsed, rewrite, anchor, f"conformance_anchor_{number}")
    return rewrite.text()


def _add_domain(parsed: ParsedSource, rewrite: Rewrite, persona: tree.Persona, item: str) -> None:
    tokens = parsed.tokens
    body = parsed.body(persona)
    assert body is not None, "a persona has braces in its syntax"
    domains = [field.value for field in fields_in(tokens, body) if field.key == "domain"]
    if not domains:
        rewrite.append(body.start - 1, f"domain: [{item}] ")
    elif tokens.bare(domains[-1].start) == "[":
        last = tokens.after(domains[-1].start) - 2
        comma = "" if tokens.bare(last) in ("[", ",") else ", "
        rewrite.append(last, comma + item)


def _rename(parsed: ParsedSource, rewrite: Rewrite, anchor: tree.Anchor, name: str) -> None:
    """Unless something but a `run` may refer to it, where we could not tell the anchor from a namesake."""
    tokens = parsed.tokens
    places = [parsed.span(anchor).start + 1]
    for declaration in parsed.program.all(tree.Declaration):
        if declaration.construct.keyword == "run":
            places += [index for index in parsed.span(declaration) if tokens.bare(index) == anchor.name]
        elif any(anchor.name in part.words for part in tree.opaque_parts(declaration)):
            return
    for index in places:
        rewrite.replace_token(index, name)
