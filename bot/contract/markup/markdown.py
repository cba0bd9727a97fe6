"""Which lines of a Markdown text are its writer's own words, and which are quoted, code or hidden."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from bot.contract.regex import regex
from bot.contract.text import clean

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# `lazy` continues a quote without a `>`. `fence` is a fence's opening or closing line, and `code` is what it holds.
Kind = Literal["plain", "quote", "lazy", "fence", "code", "indented", "hidden"]


class MarkdownLine(NamedTuple):
    number: int
    text: str
    kind: Kind


_HTML_BLOCK = regex(r"</?(?:details|summary|div|p|table|blockquote|pre|h[1-6]|hr|ul|ol)\b|<.*<!--|<!--", re.I)
_WRAPPER = regex(r"<(blockquote|pre)[ >].*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)
_CODE_OR_COMMENT = regex(r"(?<!`)(`{1,3})(?!`).{1,500}?(?<!`)\1(?!`)|<!(?=--)(?s:.*?)(-->|\Z)")
_LINE_WITH_COMMENTS = regex(rf"(?:{_CODE_OR_COMMENT.pattern}|.)*")
_SIMPLE_LINES = regex(r"(?:(?:[-*+]|#{1,6}) (?:\*\*|`)?[A-Za-z][^<\n]*\n+(?=(?:[-*+]|#{1,6}) ))+")
_MARKS = (">", "<", "```", "~~~", "    ", "\t")  # without one of these, every line is plain
_IN_QUOTE: dict[str, Kind] = {">": "quote", "": "plain"}
_CUT = "\0"  # stands where a comment was; `clean` lets none through
_MAX_NESTING = 64
_LAZY_TRIES_PER_LINE = 4


def plain_lines(text: str) -> list[tuple[int, str]]:
    """The numbered lines outside quotes, fences, indented code and HTML comments. Blank lines are kept."""
    return [(line.number, line.text) for line in scan(text) if line.kind == "plain"]


def scan(text: str) -> list[MarkdownLine]:
    """Every line with its kind. HTML comments are cut out of plain lines."""
    source = clean(text)
    texts = source.split("\n")
    kinds: list[Kind] = ["plain"] * len(texts)
    tokens: list[Token] = []
    if any(mark in source for mark in _MARKS):
        limits = {"lazy_tries": _LAZY_TRIES_PER_LINE * len(texts) + 1000}
        _parser().block.parse(source + "\n", _parser(), limits, tokens)
    for token in tokens:
        if not token.map or kinds[token.map[0]] != "plain":
            continue
        start, end = token.map
        own = texts[start:end] if token.type in ("blockquote_open", "code_block", "inline", "html") else []
        match token.type:
            case "blockquote_open":
                kinds[start:end] = [_IN_QUOTE.get(row.lstrip(" \t")[:1], "lazy") for row in own]
                kinds[start] = "quote"
            case "fence":
                kinds[start:end] = ["fence"] * (end - start)
                length = token.content.count("\n")
                kinds[start + 1 : start + 1 + length] = ["code"] * length
            case "code_block":
                kinds[start:end] = ["indented" if row.strip() else "plain" for row in own]
            case "blockquote" | "pre":
                kinds[start:end] = ["indented" if token.type == "pre" else "quote"] * (end - start)
            case "inline" | "html" if "<!--" in (joined := "\n".join(own)):
                for index, rest in enumerate(_cut_comments(joined, is_html=token.type == "html"), start):
                    if rest.replace(_CUT, "").strip():
                        texts[index] = rest.replace(_CUT, "")
                    elif _CUT in rest:
                        kinds[index] = "hidden"
    return [MarkdownLine(index + 1, text, kinds[index]) for index, text in enumerate(texts)]


def _cut_comments(text: str, *, is_html: bool) -> list[str]:
    """A `<!--` in the middle of a sentence is only text unless its paragraph closes it."""

    def cut(found: re.Match[str]) -> str:
        is_comment = not found[1] and (found[2] or is_html)
        return _CUT + f"\n{_CUT}" * found[0].count("\n") if is_comment else found[0]

    return _CODE_OR_COMMENT.sub(cut, text).split("\n")


def _html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """In place of CommonMark's rule, which would take a fence or a quote right below `<summary>` for HTML."""
    start, stop = state.bMarks[line] + state.tShift[line], state.eMarks[line]
    if not _HTML_BLOCK.match(state.src, start, stop) or state.is_code_block(line):
        return False
    if silent:
        return True
    if found := _WRAPPER.match(state.src, start, state.eMarks[end - 1]):
        return _take(state, found[1].lower(), line, found[0].count("\n") + 1)
    if state.blkIndent and state.src.rfind("-->") < start:
        return False  # An unclosed comment must not hide what follows its list.
    found = _LINE_WITH_COMMENTS.match(state.src, start, state.eMarks[end - 1])
    return found is not None and "<!--" in found[0] and _take(state, "html", line, found[0].count("\n") + 1)


def _bounds(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """The parser drops the rest of a text that nests too deeply, and can take quadratic time over lazy lines."""
    if silent:
        state.env["lazy_tries"] -= 1
        return bool(state.env["lazy_tries"] < 0)
    return state.level > _MAX_NESTING and _take(state, "pre", line, 1)


def _skip(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Headings and one-line bullets hold no quote or code, and are where the parser spends most of its time."""
    found = None if state.level else _SIMPLE_LINES.match(state.src, state.bMarks[line])
    return found is not None and _take(state, "skipped", line, found[0].count("\n"))


def _take(state: StateBlock, name: str, line: int, count: int) -> bool:
    state.line = line + count
    state.push(name, "", 0).map = [line, state.line]
    return True


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"maxNesting": 2 * _MAX_NESTING})
    parser.enable(["code", "fence", "blockquote", "hr", "list", "heading"])
    parser.block.ruler.before("code", "bounds", _bounds, {"alt": ["blockquote"]})
    parser.block.ruler.before("heading", "html", _html, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("list", "skip", _skip)
    return parser
