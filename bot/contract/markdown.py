"""Which lines of a Markdown text are its writer's own words, and which are quoted, code or hidden.

This is one pass over the lines, following CommonMark's block rules as far as they decide that question. A full
parser takes several times the readers' whole time budget on a long list.
"""

import re
from typing import Literal, NamedTuple

from bot.contract.text import clean

# `lazy` continues a quote without a `>`. `fence` is a fence's opening or closing line, and `code` is what it holds.
Kind = Literal["plain", "quote", "lazy", "fence", "code", "indented", "hidden"]


class Line(NamedTuple):
    number: int
    text: str
    kind: Kind


_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?! )| |$)")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_ENDS_PARAGRAPH = re.compile(r"#{1,6}(?: |$)|(?:-[ ]*){3,}$|(?:\*[ ]*){3,}$|(?:_[ ]*){3,}$")
_HTML_BLOCK = re.compile(r"<!--|</?(?:details|summary|div|p|table|blockquote|pre|h[1-6]|hr|ul|ol)\b", re.IGNORECASE)
_HTML_WRAPPER = re.compile(r"<(blockquote|pre)[ >]", re.IGNORECASE)
_CODE_OR_COMMENT = re.compile(r"(?<!`)(`{1,3})(?!`).{1,500}?(?<!`)\1(?!`)|<!--")
_MAX_LIST_DEPTH = 32


def plain_lines(text: str) -> list[tuple[int, str]]:
    """The numbered lines outside quotes, fences, indented code and HTML comments. Blank lines are kept."""
    return [(line.number, line.text) for line in scan(text) if line.kind == "plain"]


def scan(text: str) -> list[Line]:
    """Every line with its kind. HTML comments are cut out of plain lines."""
    return _Scanner(clean(text).split("\n")).run()


class _Scanner:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._list_indents: list[int] = []  # where the content of each open list item starts
        self._paragraph: Literal["plain", "quote"] | None = None
        self._fence = ""
        self._fence_indent = 0
        self._in_comment = False
        self._no_comment_end_before = 0
        self._wrapper = ""  # an open <blockquote> or <pre>

    def run(self) -> list[Line]:
        return [self._line(index + 1, text) for index, text in enumerate(self._lines)]

    def _line(self, number: int, text: str) -> Line:
        if self._in_comment:
            _, closed, rest = text.partition("-->")
            self._in_comment = not closed
            return self._plain(number, rest) if rest.strip() else Line(number, text, "hidden")
        if self._wrapper:
            return self._wrapped(number, text)
        spaced = text.expandtabs(4) if "\t" in text else text
        content = spaced.lstrip(" ")
        indent = len(spaced) - len(content)
        if self._fence:
            if not content or indent >= self._fence_indent:
                closes = content.startswith(self._fence) and not content.rstrip().strip(self._fence[0])
                if closes and indent < self._fence_indent + 4:
                    self._fence = ""
                    return Line(number, text, "fence")
                return Line(number, text, "code")
            self._fence = ""  # it ends with the list item that held it
        if not content:
            self._paragraph = None
            return Line(number, text, "plain")
        return self._block(number, text, content, indent)

    def _block(self, number: int, text: str, content: str, indent: int) -> Line:
        indents = self._list_indents
        depth = len(indents)
        while depth and indents[depth - 1] > indent:
            depth -= 1
        too_deep = indent >= (indents[depth - 1] if depth else 0) + 4
        if self._paragraph and (too_deep or not _starts_block(content)):
            return Line(number, text, "lazy") if self._paragraph == "quote" else self._plain(number, text)
        del indents[depth:]
        self._paragraph = None
        if too_deep:
            return Line(number, text, "indented")
        if _ENDS_PARAGRAPH.match(content):
            return self._plain(number, text)
        while len(indents) < _MAX_LIST_DEPTH and (bullet := _BULLET.match(content)):
            indent += bullet.end() + (not bullet[0].endswith(" "))
            indents.append(indent)
            content = content[bullet.end() :]
        if content.startswith(">"):
            quoted = content.lstrip("> ")
            if quoted and not _ENDS_PARAGRAPH.match(quoted) and not _FENCE.match(quoted):
                self._paragraph = "quote"
            return Line(number, text, "quote")
        if fence := _FENCE.match(content):
            self._fence, self._fence_indent = fence[0], indents[-1] if indents else 0
            return Line(number, text, "fence")
        if wrapper := _HTML_WRAPPER.match(content):
            self._wrapper = wrapper[1].lower()
            return self._wrapped(number, text)
        if content.startswith("    "):
            return Line(number, text, "indented")
        if content and not content.startswith("<!--"):
            self._paragraph = "plain"
        return self._plain(number, text)

    def _wrapped(self, number: int, text: str) -> Line:
        kind: Kind = "indented" if self._wrapper == "pre" else "quote"
        if f"</{self._wrapper}>" in text.lower():
            self._wrapper = ""
        return Line(number, text, kind)

    def _plain(self, number: int, text: str) -> Line:
        if "<!--" not in text:
            return Line(number, text, "plain")
        kept, start, position = [], 0, 0
        while found := _CODE_OR_COMMENT.search(text, position):
            position = found.end()
            if found[0] != "<!--":
                continue
            end = text.find("-->", found.start() + 2)
            if end < 0 and not (text.lstrip().startswith("<") or self._comment_ends_in_paragraph(number)):
                break
            kept.append(text[start : found.start()])
            self._in_comment = end < 0
            start = position = len(text) if end < 0 else end + 3
        visible = "".join(kept) + text[start:]
        return Line(number, visible, "plain") if visible.strip() else Line(number, text, "hidden")

    def _comment_ends_in_paragraph(self, number: int) -> bool:
        """A `<!--` in the middle of a sentence is only text unless its paragraph closes it."""
        index = max(number, self._no_comment_end_before)
        while index < len(self._lines) and self._lines[index].strip():
            if "-->" in self._lines[index]:
                return True
            index += 1
        self._no_comment_end_before = index
        return False


def _starts_block(content: str) -> bool:
    if content[0].isalpha():
        return False
    return content[0] == ">" or any(rule.match(content) for rule in (_BULLET, _FENCE, _ENDS_PARAGRAPH, _HTML_BLOCK))
