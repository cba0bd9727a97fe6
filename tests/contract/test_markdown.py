import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.contract.markup.markdown import plain_lines

LINES = [
    "a",
    "",
    "> a",
    ">",
    "- a",
    "1. a",
    "  a",
    "    a",
    "      a",
    "```",
    "  ```",
    "~~~",
    "````",
    "# a",
    "- > a",
    "---",
]


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("> no\nno\n\nyes", ["yes"]),
        ("> no\n- yes", ["- yes"]),
        ("- > no", []),
        ("````\n```\nno\n````\nyes", ["yes"]),
        ("```\nno", []),
        ("- ```\n  no\nyes", ["yes"]),
        ("``` `yes` ```", ["``` `yes` ```"]),
        ("    no\n\tno\nyes\n    yes", ["yes", "yes"]),
        ("- yes\n\n    yes", ["- yes", "yes"]),
        ("<!-- no\n\nno -->\nyes<!-- no --> too", ["yes too"]),
        ("<!-- no\n\nno", []),
        ("yes `<!--`\nyes -->", ["yes `<!--`", "yes -->"]),
        ("yes <!--\n\nyes", ["yes <!--", "yes"]),
        ("<blockquote>\n\nno\n</blockquote>\n<pre>no</pre>\nyes", ["yes"]),
    ],
)
def test_plain_lines(text, visible):
    assert [line.strip() for _, line in plain_lines(text) if line.strip()] == visible


def test_lines_keep_their_numbers():
    assert plain_lines("\ufeff> a\r\n\r\nb\u2028c\rd") == [(2, ""), (3, "b\u2028c"), (4, "d")]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(LINES), max_size=8))
def test_what_commonmark_quotes_or_shows_as_code_is_never_plain(lines):
    text = "\n".join(lines)
    blocks = (token for token in MarkdownIt().parse(text) if token.type in ("blockquote_open", "fence", "code_block"))
    hidden = {index + 1 for token in blocks for index in range(*token.map)}
    assert not {number for number, line in plain_lines(text) if "a" in line} & hidden


def test_what_follows_very_deep_nesting_is_still_read():
    assert plain_lines("- " * 200 + "no\n\n> no\n\nyes") == [(2, ""), (4, ""), (5, "yes")]


def test_an_unclosed_comment_in_a_list_hides_nothing_below():
    assert plain_lines("- <!-- a\n\nyes")[-1] == (3, "yes")
