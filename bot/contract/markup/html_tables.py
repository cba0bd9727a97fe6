"""A table of terms written in HTML, as pasting from a document leaves it."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import groupby
from typing import NamedTuple

from bot.contract.markup.markdown import MarkdownLine
from bot.contract.regex import regex
from bot.contract.text import clean, words

_OPENING = regex(r"`[^`]*`|(?P<tag><table\b)", re.IGNORECASE)
_CLOSING = regex(r"</table>", re.IGNORECASE)
_BREAKS = words("p div li br pre td th tr table thead tbody tfoot caption")
_TAGS = _BREAKS | words("code a b strong em i u span font o:p ul ol h1 h2 h3 h4 h5 h6 col colgroup")
# Any other `<` is text, such as `<base SHA>`. The parser is slow on unclosed tags, and raises on a very long number.
_ATTRIBUTE = r"""\s*+[\w:.-]++(?:\s*+=\s*+(?:"[^<>"]*"|'[^<>']*'|(?!=)[^\s<>"']++))?"""
_NOT_MARKUP = regex(rf"<(?!/?(?:{'|'.join(_TAGS)})(?=[\s/>])(?:{_ATTRIBUTE})*+\s*/?>)|&(?=#\d{{8}})", re.I)

_FENCED = "\ue000"  # marks a line of code, which may be a label's value but is never a term
_LONGEST_LABEL = 50
_MOST_SPANS = 4

_Test = Callable[[str], object]


class _Row(NamedTuple):
    line: int
    cells: list[list[str]]  # each cell's lines
    is_titles: bool


def with_markdown_rows(lines: Sequence[MarkdownLine], is_label: _Test, is_term: _Test) -> list[MarkdownLine]:
    """Rewrites as Markdown each table that has a label, or a whole term, in a cell."""
    result: list[MarkdownLine] = []
    start = None
    for line in lines:
        is_markup = line.kind == "plain" and "<" in line.text
        if is_markup and (opening := next((mark for mark in _OPENING.finditer(line.text) if mark["tag"]), None)):
            start = len(result), opening.start()
        result.append(line)
        if start and is_markup and _CLOSING.search(line.text):
            result[start[0] :] = _rewritten(result[start[0] :], start[1], is_label, is_term)
            start = None
    return result


def _rewritten(lines: Sequence[MarkdownLine], column: int, is_label: _Test, is_term: _Test) -> Sequence[MarkdownLine]:
    first, last = lines[0], lines[-1]
    *tables, after = _CLOSING.split("\n".join(map(_shown, lines))[column:])
    rows = list(_rows("<br>".join(tables), first.number))
    if not any(_opens_terms(text, is_label, is_term) for row in rows for cell in row.cells for text in cell):
        return lines
    table = _markdown(rows, is_label, is_term)
    return [first._replace(text=first.text[:column]), *table, last._replace(text=""), last._replace(text=after)]


def _shown(line: MarkdownLine) -> str:
    if line.kind == "code":
        return f"{_FENCED}{html.escape(line.text.strip())}"
    return line.text if line.kind in ("plain", "indented") else ""


def _opens_terms(text: str, is_label: _Test, is_term: _Test) -> bool:
    return not text.startswith(_FENCED) and bool(is_label(text) or is_term(text))


@dataclass
class _Cell:
    tag: str
    attributes: dict[str, str | None] = field(default_factory=dict)
    text: str = ""


class _Parser(HTMLParser):
    """Each row's line and cells. The first cell holds what stands in the row outside any cell."""

    def __init__(self, table: str) -> None:
        super().__init__()
        self.rows = [(1, [_Cell("tr")])]
        self.feed(_NOT_MARKUP.sub(lambda found: html.escape(found[0]), table))
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr":
            self.rows.append((self.getpos()[0], []))
        if tag in ("tr", "td", "th"):
            self.rows[-1][1].append(_Cell(tag, dict(attrs)))
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self.handle_data("\n" if tag in _BREAKS else "`" if tag == "code" else "")

    def handle_data(self, data: str) -> None:
        self.rows[-1][1][-1].text += data


def _rows(table: str, first_line: int) -> Iterator[_Row]:
    spanning: dict[int, list[str]] = {}
    width = 0
    for line, (stray, *row) in _Parser(table).rows:
        cells = [_lines_of(cell) for cell in row]
        if cells and len(cells) + len(spanning) == width and not any("colspan" in cell.attributes for cell in row):
            for index, repeated in spanning.items():
                cells.insert(index, repeated)
        else:
            # Only a label needs repeating, and repeating more would let a small body grow without bound.
            spanning = {
                index: cells[index] if index == 0 and len("<br>".join(cells[0])) < _LONGEST_LABEL else []
                for index, cell in enumerate(row[:_MOST_SPANS])
                if cell.attributes.get("rowspan") not in (None, "", "0", "1")
            }
            width = len(cells)
        yield _Row(first_line + line - 1, cells or [_lines_of(stray)], all(cell.tag == "th" for cell in row))


def _markdown(rows: Sequence[_Row], is_label: _Test, is_term: _Test) -> list[MarkdownLine]:
    """A cell that holds terms of its own goes below the table, where it cannot be taken for a value."""
    table: list[MarkdownLine] = []
    below: list[MarkdownLine] = []
    titles: list[str] = []
    for row in rows:
        if len(row.cells) == 1:
            table += _as_text(row.line, row.cells[0], is_label)
            continue
        cells = ["<br>".join(cell).replace(_FENCED, "").replace("|", "\\|") for cell in row.cells]
        labels = [len(cell) == 1 and is_label(cell[0]) for cell in row.cells]
        for index, cell in enumerate(row.cells):
            is_value = (index > 0 and labels[index - 1]) or any(map(is_label, titles[index : index + 1]))
            is_data = labels[index] or (bool(titles) and len(cell) == 1)
            if not (is_value or is_data) and any(_opens_terms(text, is_label, is_term) for text in cell):
                below += [MarkdownLine(row.line, "***", "plain"), *_as_text(row.line, cell, is_label)]
                cells[index] = ""
        if any(cells):
            table.append(MarkdownLine(row.line, f"| {' | '.join(cells)} |", "plain"))
        if row.is_titles or all(labels):
            table.append(MarkdownLine(row.line + 1, "|---|", "plain"))
            titles = cells
    return table + below


def _as_text(number: int, cell: Sequence[str], is_label: _Test) -> Iterator[MarkdownLine]:
    fence = MarkdownLine(number, "```", "fence")
    for is_code, texts in groupby(cell, lambda text: text.startswith(_FENCED)):
        if is_code:
            yield from (fence, *(MarkdownLine(number, text.removeprefix(_FENCED), "code") for text in texts), fence)
        else:
            yield from (
                MarkdownLine(number, f"{text.strip('#*_: ')}:" if is_label(text) else text, "plain") for text in texts
            )


def _lines_of(cell: _Cell) -> list[str]:
    return list(filter(None, (" ".join(part.split()) for part in clean(cell.text).split("\n"))))
