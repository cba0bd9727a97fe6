"""Labels and their values, however they are laid out: `Key: value` lines, headings, bold labels and tables."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from bot.contract.markup.blocks import Code, TableRow, blocks, indent_of
from bot.contract.markup.label_syntax import BULLET, PLAIN_LABEL, label_key, split_label
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.regex import regex

Style = Literal["line", "heading", "table"]
# `inline` shares the label's line, `wrapped` runs on below it, and `title` is a heading inside the section.
Form = Literal["inline", "wrapped", "text", "item", "row", "code", "title"]


class Value(NamedTuple):
    line: int
    text: str
    form: Form
    language: str = ""  # of the fence that holds it
    indent: int = 0

    @property
    def is_lead_in(self) -> bool:
        return self.form == "title" or self.text.rstrip("*_").endswith(":")


class LabelledEntry(NamedTuple):
    label: str  # as `label_key` gives it
    written: str
    line: int
    style: Style
    values: list[Value]
    record: int = 0  # shared by entries with no prose or heading between them
    section: int = 0  # shared by entries with no heading between them


_HEADING = regex(r"(#{1,6})\s+(.*)|<h([1-6])>(.*)|(?:<details[^<>]*>\s*)?<summary>(.*)", re.IGNORECASE)
_TAG = regex(r"</?(?:b|strong|em|i|u|h[1-6]|summary|details|p|ul|ol|li)(?: open)?>", re.IGNORECASE)
_ENDS_A_SECTION = regex(r"(?i)[-=_*]{3,}|</details>|</t(?:d|r|able)>(?:\s*</?\w+>)*")
_BREAK = regex(r"<br ?/?>|</li>", re.IGNORECASE)
_NEXT_LABEL = regex(r"(?:(?:[;.]|\s[|·])\s+(?=\**[A-Za-z])|(?:,|\sand|(?<=[*/]))\s+(?=\**[A-Z]))(?=([\w *]{1,45}):)")
_COLUMN_TITLE = regex(r"[*_]*(?:[A-Z][A-Za-z ?]*|field|key|value|file|path|change|notes?|#)?[*_]*")
_FILLER_TITLES = ("", "#", "status", "note", "notes")


def read_entries(
    lines: Sequence[MarkdownLine], is_label: Callable[[str], bool], is_record: Callable[[Code], bool] | None = None
) -> list[LabelledEntry]:
    """The labelled values among the lines, in order.

    Labels that `is_label` does not know are listed too, unless they are part of another label's value.
    Code is a label's value or is skipped, unless `is_record` says that it holds entries of its own.
    """
    reader = _Reader(is_label)
    for block in blocks(lines):
        if isinstance(block, MarkdownLine):
            reader.line(block)
        elif isinstance(block, TableRow):
            reader.row(block)
        elif is_record and is_record(block):
            reader.start_section()
            for line in block.as_plain_lines():
                reader.line(line)
            reader.start_section()
        else:
            reader.code(block)
    return reader.entries


class _Reader:
    def __init__(self, is_label: Callable[[str], bool]) -> None:
        self.entries: list[LabelledEntry] = []
        self._is_label = cache(lambda written: is_label(label_key(written[:100])))
        self._record = self._section = 0
        self._heading: LabelledEntry | None = None
        self._level = 0
        self._open: LabelledEntry | None = None  # the `Key:` line that may still take values
        self._open_indent = 0
        self._open_is_item = self._after_blank = False
        self._columns: dict[int, LabelledEntry] | None = None  # in a table that has titles, those that are labels

    def start_section(self) -> None:
        self._heading = self._open = None
        self._record += 1
        self._section += 1

    def code(self, block: Code) -> None:
        last = self._open.values[-1] if self._open and self._open.values else None
        if last and not last.text.endswith(":") and (self._after_blank or last.form in ("inline", "wrapped")):
            self._open = None
        if entry := self._open or self._heading:
            entry.values.extend(Value(line.number, line.text.strip(), "code", block.language) for line in block.lines)
        else:
            self._record += 1

    def line(self, line: MarkdownLine) -> None:
        text, self._columns = line.text.strip(), None
        if text[:1] in ("#", "<") and (heading := _HEADING.match(text)):
            level = len(heading[1]) if heading[1] else int(heading[3] or 6)
            self._title(line.number, _TAG.sub("", heading[heading.lastindex or 0]).rstrip("# "), level)
        elif _ENDS_A_SECTION.fullmatch(text):
            if not (self._heading and self._heading.line == line.number - 1):
                self.start_section()
        elif text:
            self._text(line.number, _TAG.sub("", text).strip() if "<" in text else text, indent_of(line.text))
        self._after_blank = not text

    def row(self, row: TableRow) -> None:
        """A label's value is the cell after it or, in a row of titles, the column below it."""
        number, owner, self._after_blank = row.number, self._open or self._heading, False
        cells = [_TAG.sub("", _BREAK.sub("<br>", cell)) if "<" in cell else cell for cell in row.cells]
        step = 1 if row.is_header else 2  # labels and values alternate
        labels = [index for index in range(0, len(cells), step) if self._is_label(cells[index])]
        if row.is_header and all(self._is_label(cell) or _COLUMN_TITLE.fullmatch(cell[:80]) for cell in cells):
            are_terms = (not owner or 0 in labels) and self._may_title_terms(cells)
            self._columns = {index: self._append(cells[index], number, "table", "") for index in labels if are_terms}
        elif self._columns:
            for index in self._columns.keys() & range(len(cells)):
                self._columns[index].values.extend(_values(number, cells[index], "item"))
        elif 0 in labels or (labels and not row.is_header and not owner and self._columns is None):
            self._open = None
            rest = iter(cells)
            for cell in rest:
                if self._is_label(cell) and (value := next(rest, None)) is not None:
                    self._append(cell, number, "table", value)
                elif (split := split_label(cell, self._is_label)) and split[1] and self._is_label(split[0]):
                    self._add(split[0], number, "table", split[1])
        elif owner:
            owner.values.append(Value(number, " | ".join(row.cells), "row"))
        elif len(cells) == 2:
            self._append(cells[0][:100], number, "table", cells[1])

    def _may_title_terms(self, titles: list[str]) -> bool:
        """A wide or numbered table is usually a report's data."""
        named = [word for title in titles if (word := title.strip("*_")).lower() not in _FILLER_TITLES]
        is_all_terms = all(map(self._is_label, named)) and any(map(self._is_unmistakable_label, named))
        return is_all_terms or (len(titles) <= 3 and "#" not in titles)

    def _title(self, number: int, text: str, level: int) -> None:
        label, value = split_label(text, self._is_label) or (text[:100], "")
        if self._is_label(label):
            self.start_section()
            self._heading, self._level = self._add(label, number, "heading", value), level
        elif self._heading and level > self._level:
            self._open = None
            self._heading.values.append(Value(number, text, "title"))
        else:
            self.start_section()

    def _text(self, number: int, text: str, indent: int) -> None:
        bullet = BULLET.match(text)
        text = text[bullet.end() :] if bullet else text
        split = split_label(text, self._is_label)
        if not (split or bullet) and self._is_unmistakable_label(text):
            split = text, ""  # a title that was typed with no markup
        if split and self._is_label(split[0]):
            self._open_entry(number, split, indent, is_item=bool(bullet))
            self._heading = self._heading if bullet else None
            return
        split = split if split and PLAIN_LABEL.fullmatch(split[0]) else None
        form: Form = "item" if bullet else "title" if split and not split[1] else "text"
        if self._open and self._continues(self._open, indent, bool(bullet), split):
            runs_on = form == "text" and self._open.values and self._open.values[-1].form in ("inline", "wrapped")
            self._open.values.extend(_values(number, text, "wrapped" if runs_on else form, indent))
            return
        self._open = None
        if self._heading:
            self._heading.values.extend(_values(number, text, form, indent))
        elif split:
            self._open_entry(number, split, indent, is_item=bool(bullet))
            self._record += not split[1]  # a label alone on its line is somebody's heading
        elif text:
            self._record += 1

    def _open_entry(self, number: int, split: tuple[str, str], indent: int, *, is_item: bool) -> None:
        self._open = self._add(split[0], number, "line", split[1])
        self._open_indent, self._open_is_item = indent, is_item

    def _continues(self, entry: LabelledEntry, indent: int, is_item: bool, split: tuple[str, str] | None) -> bool:
        """Whether a line with no known label belongs to the open entry."""
        if indent > self._open_indent:
            return True
        if self._open_is_item:
            return not (is_item or split or self._after_blank)
        has_inline_value = bool(entry.values) and entry.values[0].form == "inline"
        if is_item:
            return not (self._after_blank and has_inline_value and not entry.values[0].text.endswith(":"))
        if split:
            # "Code: src/**" below a bare label is its value. After a list, or in snake case, it is the next entry.
            follows_list = bool(entry.values) and entry.values[-1].form == "item" and bool(split[1])
            if has_inline_value or follows_list or "_" in split[0].strip("_"):
                return False
            return not self._after_blank or (not entry.values and bool(split[1]))
        return not self._after_blank or not entry.values

    def _add(self, label: str, number: int, style: Style, value: str) -> LabelledEntry:
        """Adds an entry, and one more for each known label later on its line. Returns the last."""
        start = 0
        for found in _NEXT_LABEL.finditer(value) if ":" in value else ():
            if found.start() >= start and self._is_label(found[1]):
                self._append(label, number, style, value[start : found.start()])
                label, start = found[1], found.end(1) + 1
                start += 2 if label.count("**") == 1 and value.startswith("**", start) else 0
        return self._append(label, number, style, value[start:])

    def _append(self, label: str, number: int, style: Style, value: str) -> LabelledEntry:
        key, written, values = label_key(label), label.strip(" *_`:"), _values(number, value, "inline")
        self.entries.append(LabelledEntry(key, written, number, style, values, self._record, self._section))
        return self.entries[-1]

    def _is_unmistakable_label(self, text: str) -> bool:
        """A single word, such as "Scope", has too many other uses."""
        return len(text) < 30 and (" " in text or text.lower() == "allowed") and self._is_label(text)


def _values(number: int, text: str, form: Form, indent: int = 0) -> list[Value]:
    if "<" not in text:
        return [Value(number, text.strip(), form, "", indent)] if text.strip() else []
    parts = (part.strip() for part in _BREAK.split(text))
    return [Value(number, part.removeprefix("- ").removeprefix("• "), form) for part in parts if part]
