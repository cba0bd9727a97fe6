"""Three layouts that are rewritten as plain Markdown lines, which keep their numbers, before labels are looked for."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, zip_longest

from bot.contract.markup.inline import QUOTED
from bot.contract.markup.label_syntax import BULLET
from bot.contract.markup.markdown import MarkdownLine, scan
from bot.contract.regex import regex

_Test = Callable[[str], object]

_ALERT = regex(r"> ?\[![A-Za-z]+\]\s*")
_OPENS_A_TABLE = regex(r"(?i)(?<!`)<table\b")
_ROW = regex(r"(?i)<tr\b[^<>]*>")
_CELL = regex(r"(?i)<t[dh]\b[^<>]*>")
_ENDS_A_LINE = regex(r"(?i)</?(?:p|div|li|br|pre)\b[^<>]*>|\n(?: *[-*] )?")
# Any other `<` is text, such as `<base SHA>`. `html.unescape` raises on a very long number.
_MARKUP = regex(r"(?i)</[\w:]+>|<(?:t\w+|[abiu]|strong|em|span|font|o:p|[uo]l|h[1-6])(?: [^<>=]*=[^<>]*)?>|&#\d{8,};?")
# A label in lower case counts only after a full stop: "path rejected, allowed: www/**" is a program's message.
_BEFORE_LABEL = regex(
    rf"{QUOTED}|(?P<gap>[.!?](?:\*\*)? |(?:[,;] | [-–—] | \()(?=\**[A-Z]))(?= ?\**[A-Za-z][\w '’/*-]{{2,45}}:)"
)


def with_alerts_opened(lines: Sequence[MarkdownLine], is_wanted: _Test) -> Iterator[MarkdownLine]:
    """An alert, such as `> [!IMPORTANT]`, is marked like a quote. With a wanted line, it is the writer's own text."""
    for is_quote, group in groupby(lines, lambda line: line.kind == "quote"):
        block = list(group)
        is_alert = is_quote and _ALERT.fullmatch(block[0].text)
        texts = [line.text.removeprefix(">").removeprefix(" ") for line in block[1:]] if is_alert else []
        if any(map(is_wanted, texts)):
            inner = scan("\n".join(["", *texts]))
            block = [line._replace(number=outer.number) for outer, line in zip(block, inner, strict=False)]
        yield from block


def with_markdown_tables(lines: Sequence[MarkdownLine], is_label: _Test) -> list[MarkdownLine]:
    """Rewrites each HTML table that has a label in a cell of its own."""
    result: list[MarkdownLine] = []
    start = None
    for line in lines:
        is_markup = line.kind == "plain" and "<" in line.text
        start = len(result) if is_markup and start is None and _OPENS_A_TABLE.search(line.text) else start
        result.append(line)
        if start is not None and is_markup and "</table>" in line.text.lower():
            result[start:], start = _as_markdown(result[start:], is_label), None
    return result


def _as_markdown(lines: list[MarkdownLine], is_label: _Test) -> list[MarkdownLine]:
    source = "\n".join("" if line.kind in ("quote", "lazy", "hidden", "fence") else line.text for line in lines)
    *parts, after = re.split("(?i)</table>", source)
    before, *rows = _ROW.split("".join(parts))
    number, has_label = lines[0].number + before.count("\n"), False
    table = [MarkdownLine(lines[0].number, _OPENS_A_TABLE.split(before)[0], "plain")]
    for row in rows:
        cells = [_text_of(cell) for cell in _CELL.split(row)[1:]]
        has_label = has_label or any(is_label(cell) for cell in cells if ": " not in cell)
        table.append(MarkdownLine(number, f"| {' | '.join(cells)} |", "plain"))
        if "<td" not in row.lower() or all(map(is_label, cells)):
            table.append(MarkdownLine(number, "|---|", "plain"))
        number += row.count("\n")
    return [*table, lines[-1]._replace(text=""), lines[-1]._replace(text=after)] if has_label else lines


def _text_of(cell: str) -> str:
    parts = (html.unescape(_MARKUP.sub("", part)) for part in _ENDS_A_LINE.split(re.sub("</?code>", "`", cell)))
    return "<br>".join(filter(None, (" ".join(part.split()) for part in parts))).replace("|", "\\|")


def with_terms_apart(line: MarkdownLine, is_term: _Test) -> tuple[MarkdownLine, ...]:
    """Gives a line of its own to a term that follows a sentence: "Fix the rounding. Allowed: src/**"."""
    text = line.text.lstrip()
    if line.kind != "plain" or ":" not in text or text.startswith("|"):
        return (line,)
    bullet = BULLET.match(text)
    margin = line.text[: len(line.text) - len(text) + (bullet.end() if bullet else 0)]
    gaps = [found for found in _BEFORE_LABEL.finditer(line.text, len(margin)) if found["gap"]]
    for gap, following in zip_longest(gaps, gaps[1:]):
        if is_term(line.text[gap.end() : following.start() if following else None].strip()):
            rest = line.text[gap.end() :].lstrip()
            rest = "".join(rest.rsplit(")", 1)) if gap[0].endswith("(") else rest
            return line._replace(text=line.text[: gap.start()]), line._replace(text=margin + rest)
    return (line,)
