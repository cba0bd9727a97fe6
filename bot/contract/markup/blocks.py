"""Scanned lines, gathered into what the entry reader works on: plain lines, table rows and whole blocks of code."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bot.contract.markup.label_syntax import BULLET, PLAIN_LABEL
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.regex import regex

RULE = regex(r"[-=_*]{3,}")
_TABLE_RULE = regex(r"(?=.*\|)[\s|:]*+-[-\s|:]*")
_CELL_BORDER = regex(r"(?<!\\)\|")


class Code(NamedTuple):
    """A fenced or indented block."""

    language: str
    lines: list[MarkdownLine]

    def as_plain_lines(self) -> list[MarkdownLine]:
        margin = min((indent_of(line.text) for line in self.lines if line.text.strip()), default=0)
        return [MarkdownLine(line.number, line.text.expandtabs(4)[margin:], "plain") for line in self.lines]


class TableRow(NamedTuple):
    number: int
    cells: list[str]
    is_header: bool


def indent_of(text: str) -> int:
    text = text.expandtabs(4)
    return len(text) - len(text.lstrip())


def blocks(lines: Sequence[MarkdownLine]) -> Iterator[MarkdownLine | TableRow | Code]:
    """A quote counts as a blank line, and an underlined heading is rewritten with `#`."""
    language = ""
    for kind, group in groupby(lines, lambda line: line.kind):
        own = list(group)
        if kind == "plain":
            yield from _lines_and_rows(own)
        elif kind == "fence":
            language = re.split("[`~]", own[-1].text)[-1].strip().lower()
        elif kind in ("code", "indented"):
            yield Code(language if kind == "code" else "", own)
        elif kind != "hidden":
            yield MarkdownLine(own[0].number, "", "plain")


def _lines_and_rows(lines: list[MarkdownLine]) -> Iterator[MarkdownLine | TableRow]:
    texts = ["", *(line.text.strip() for line in lines), ""]
    in_table = False
    for line, above, text, below in zip(lines, texts, texts[1:], texts[2:], strict=False):
        is_header = "|" in text and _TABLE_RULE.fullmatch(below) is not None
        in_table = "|" in text and (in_table or is_header or text[0] == "|")
        if in_table:
            cells = [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(text.strip("|"))]
            yield from () if _TABLE_RULE.fullmatch(text) else [TableRow(line.number, cells, is_header)]
        elif below[:3] in ("===", "---") and RULE.fullmatch(below) and not above and not BULLET.match(text):
            marks = "# " if below[0] == "=" else "## "
            yield line._replace(text=marks + text) if PLAIN_LABEL.fullmatch(text) else line
        else:
            yield line
