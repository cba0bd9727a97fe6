"""A table of terms written in HTML, as pasting from a document leaves it."""

import html
import re
from collections.abc import Callable, Iterator, Sequence

from bot.contract.markdown import Line

_ROW = re.compile(r"<tr\b[^<>]*>", re.IGNORECASE)
_CELL = re.compile(r"<t[dh]\b[^<>]*>", re.IGNORECASE)
_CELL_END = re.compile(r"</t(?:[dhr]|able)>", re.IGNORECASE)
_STYLING = re.compile(r"</?(?:b|strong|em|i|u|span|p|div|ul|ol)\b[^<>]*>", re.IGNORECASE)


def as_markdown_tables(lines: Sequence[Line], is_term: Callable[[str], bool]) -> list[Line]:
    """Rewrites each table that has a cell for which `is_term` holds. A row keeps the number of its first line."""
    result: list[Line] = []
    start = None
    for line in lines:
        markup = line.text.lower() if line.kind == "plain" and "<" in line.text else ""
        if start is None and markup.lstrip().startswith("<table"):
            start = len(result)
        result.append(line)
        if start is not None and "</table>" in markup:
            rows = list(_rows(result[start:]))
            if any(is_term(cell) for _, cells, _ in rows for cell in cells):
                after = line.text[markup.rindex("</table>") + len("</table>") :]
                result[start:] = [*_markdown(rows), line._replace(text=""), line._replace(text=after.strip())]
            start = None
    return result


def _rows(table: Sequence[Line]) -> Iterator[tuple[int, list[str], bool]]:
    """Each row's line, its cells, and whether they are all titles."""
    shown = (line.text.strip() if line.kind in ("plain", "code", "indented") else "" for line in table)
    before, *rows = _ROW.split("\n".join(shown))
    number = table[0].number + before.count("\n")
    for row in rows:
        yield number, [_text(cell) for cell in _CELL.split(row)[1:]], "<td" not in row.lower()
        number += row.count("\n")


def _text(cell: str) -> str:
    content = _STYLING.sub("", _CELL_END.split(cell)[0])
    return html.unescape("<br>".join(filter(None, map(str.strip, content.split("\n"))))).replace("|", "\\|")


def _markdown(rows: Sequence[tuple[int, list[str], bool]]) -> Iterator[Line]:
    for number, cells, is_header in rows:
        yield Line(number, f"| {' | '.join(cells)} |", "plain")
        if is_header:
            yield Line(number + 1, "|---|", "plain")
