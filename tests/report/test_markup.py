import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conformance.report import markup
from conformance.report.text import inert, inert_lines
from tests.report.judged import HOSTILE

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"`|\\*_[]()<>&#@:~!-+=.$ \n\t\x00\x1b\ud800a1", "```", "&amp;", "1. ", "<b>", "www.", "http://"]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.just(HOSTILE)


def inline(markdown):
    return [token.children for token in PARSER.parse(markdown) if token.type == "inline"]


@given(AWKWARD)
def test_prose_renders_as_itself(words):
    tokens = PARSER.parse(markup.text(words))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    children = [child for group in inline(markup.text(words)) for child in group]
    assert {child.type for child in children} <= {"text"}
    assert "".join(child.content for child in children).replace("\u200b", "") == inert(words).strip()


@given(AWKWARD.filter(str.strip))
def test_a_code_span_stays_in_its_cell(words):
    *_, first, second = inline(markup.table(("a", "b"), [(markup.code(words), "end")]))
    assert [(child.type, child.content) for child in first] == [("code_inline", inert(words))]
    assert [child.content for child in second] == ["end"]


@given(AWKWARD)
def test_nothing_closes_a_block(words):
    (token,) = PARSER.parse(markup.block(words))
    assert token.content == "\n".join(inert_lines(words)) + "\n"


@pytest.mark.parametrize("words", ["@name", "see #12", ":tada:"])
def test_github_finds_no_mention_reference_or_emoji(words):
    assert not re.search(r"@\w|#\d|:\w+:", PARSER.renderInline(markup.text(words)))
