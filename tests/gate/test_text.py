"""Other people's text stays text, as a Markdown parser sees it."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.report import text

PIECES = [*'`*_[]()<>!#\\"“~|&;:.@/ \n\r\u202e', "word", "www", "com", "https://", "GH-1", "✅", "<!--", "```"]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
PARSER = MarkdownIt().enable("strikethrough")


def inline_tokens(markdown):
    blocks = PARSER.parse(f"Before {markdown} after")
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    return blocks[1].children


@settings(derandomize=True, deadline=None, max_examples=400)
@given(HOSTILE)
@example('"a" "`b" @maya')
@example("wordGH-1")
def test_prose_and_code_let_no_markup_mention_or_link_through(words):
    for shown in (text.prose(words), text.code(words)):
        tokens = inline_tokens(shown)
        assert {token.type for token in tokens} <= {"text", "code_inline"}
        live = " ".join(token.content for token in tokens if token.type == "text")
        assert not re.search(r"[@#<✅\u202e]|\w[.:]/*\w|GH-1", live)


@settings(derandomize=True, deadline=None)
@given(HOSTILE)
def test_a_fence_cannot_be_closed_from_inside(words):
    assert [block.type for block in PARSER.parse(text.fenced(words))] == ["fence"]


def test_a_cut_counts_bytes_and_offers_no_half_command():
    long = "Next:\n" + text.fenced("/checkpoint allow " + "\n".join(["é" * 50] * 100))
    cut = text.within_bytes(long, 1000)
    assert len(cut.encode()) <= 1000 and cut.startswith("Next:") and "/checkpoint" not in cut
