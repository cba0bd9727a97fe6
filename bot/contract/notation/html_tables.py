"""A table of terms written in HTML, as pasting from a document leaves it."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bot.contract.markdown import Line
from bot.contract.text import clean

_OPENING = re.compile(r"\s*(?:<[^<>]*>\s*){0,9}<table\b", re.IGNORECASE)
_ROW = re.compile(r"<tr\b[^<>]*>", re.IGNORECASE)
_CELL = re.compile(r"<t[dh]\b[^<>]*>", re.IGNORECASE)
_CELL_END = re.compile(r"</t(?:[dhr]|able)>", re.IGNORECASE)
_CODE = re.compile(r"</?code(?: [^<>]*)?>", re.IGNORECASE)
_BREAK = re.compile(r"</?(?:p|div|li|br|pre)\b[^<>]*>|\n", re.IGNORECASE)
# `html.unescape` raises on a very long number.
_STYLING = re.compile(r"</?(?:a|b|strong|em|i|u|span|ul|ol|h[1-6])(?: [^<>]*)?>|&#\d{8,};?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    is_titles: bool


def with_markdown_rows(lines: Sequence[Line], is_label: Callable[[str], bool]) -> list[Line]:
    """Repeats as Markdown each table with a cell that `is_label`. Its own lines stay, as they may hold terms too."""
    result: list[Line] = []
    start = None
    for line in lines:
        is_markup = line.kind == "plain" and "<" in line.text
        if is_markup and _OPENING.match(line.text):
            start = len(result)
        result.append(line)
        if start is not None and is_markup and "</table>" in line.text.lower():
            rows = list(_rows(result[start:]))
            if any(is_label(cell) for row in rows for cell in row.cells):
                result[start:start] = _markdown(rows, is_label)
            start = None
    return result


def _rows(table: Sequence[Line]) -> Iterator[_Row]:
    shown = (line.text if line.kind in ("plain", "code", "indented") else "" for line in table)
    before, *rows = _ROW.split("\n".join(shown))
    number = table[0].number + before.count("\n")
    spanning: list[str] = []
    for row in rows:
        cells = [_text(cell) for cell in _CELL.split(row)[1:]]
        cells = [*spanning, *cells] if len(cells) == 1 and "colspan" not in row.lower() else cells
        spanning = cells[:1] if "rowspan" in row.lower() or cells[:1] == spanning else []
        yield _Row(number, cells, "<td" not in row.lower())
        number += row.count("\n")


def _markdown(rows: Sequence[_Row], is_label: Callable[[str], bool]) -> Iterator[Line]:
    for row in rows:
        yield Line(row.line, f"| {' | '.join(row.cells)} |", "plain")
        if len(row.cells) > 1 and (row.is_titles or all(map(is_label, row.cells))):
            yield Line(row.line + 1, "|---|", "plain")
    yield Line(rows[-1].line, "", "plain")


def _text(cell: str) -> str:
    parts = _BREAK.split(_STYLING.sub("", _CODE.sub("`", _CELL_END.split(cell)[0])))
    words = (" ".join(clean(html.unescape(part)).split()) for part in parts)
    return "<br>".join(filter(None, words)).replace("|", "\\|")
