"""A changed file, and as much of its two sides as its patch gives away."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from bot.contract.regex import regex

MAX_FILE_CHARS = 1 << 20  # the most that GitHub sends
MAX_LINE_CHARS = 1_000

_HUNK = regex(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class NumberedLine(NamedTuple):
    number: int
    text: str


class _Hunk(NamedTuple):
    old_start: int
    new_start: int
    rows: list[str]


@dataclass(frozen=True)
class Change:
    path: str
    previous: str | None = None  # the path it was renamed from
    patch: str | None = None  # None if binary or withheld; empty if no line changed
    status: Literal["added", "removed", "modified"] = "modified"
    old: str | None = None  # the whole texts, where they were read
    new: str | None = None
    blob: str | None = None
    old_blob: str | None = None  # looked up only where there is no patch

    @property
    def old_path(self) -> str:
        return self.previous or self.path

    @cached_property
    def new_text(self) -> str | None:
        if self.status == "removed":
            return ""
        if self.new is not None:
            return _clean(self.new)
        return _joined(self.added) if self.status == "added" and self.patch is not None else None

    @cached_property
    def old_text(self) -> str | None:
        if self.status == "added":
            return ""
        if self.old is not None:
            return _clean(self.old)
        if self.patch is None or self.new_text is None:
            return None
        return _joined(self.removed) if self.status == "removed" else self._undo(self.new_text.split("\n"))

    @cached_property
    def added(self) -> list[NumberedLine]:
        return self._side("+", "+")

    @cached_property
    def removed(self) -> list[NumberedLine]:
        return self._side("-", "-")

    @cached_property
    def shown(self) -> list[tuple[int, int]]:
        """The first and last line of each hunk, on the new side."""
        return [(hunk.new_start, hunk.new_start + sum(row[0] != "-" for row in hunk.rows)) for hunk in self._hunks]

    def line_now(self, old_line: int) -> int:
        """Where a line of the old side is on the new. For one that was removed, the line before the gap."""
        gone = [line.number for line in self.removed if line.number <= old_line]
        now = old_line - len(gone)
        for line in self.added:
            now += line.number <= now + (old_line in gone[-1:])
        return max(now, 1)

    def known_lines(self) -> tuple[list[NumberedLine], list[NumberedLine]]:
        """The old and the new side: whole if both are at hand, and otherwise what the patch shows."""
        old, new = self.old_text, self.new_text
        if old is None or new is None or max(len(old), len(new)) > MAX_FILE_CHARS:
            return self._side("-", "- "), self._side("+", "+ ")
        return _numbered(old), _numbered(new)

    @cached_property
    def _hunks(self) -> list[_Hunk]:
        hunks: list[_Hunk] = []
        for row in (self.patch or "").split("\n"):
            if found := _HUNK.match(row):
                # An empty range names the line before it.
                hunks.append(_Hunk(int(found[1]) + (found[2] == "0"), int(found[3]) + (found[4] == "0"), []))
            elif hunks and row.startswith(("+", "-", " ")):
                hunks[-1].rows.append(row[0] + _clean(row[1:]).removesuffix("\r"))
        return hunks

    def _side(self, side: str, marks: str) -> list[NumberedLine]:
        lines = []
        for hunk in self._hunks:
            rows = (row for row in hunk.rows if row[0] in (side, " "))
            start = hunk.new_start if side == "+" else hunk.old_start
            lines += [NumberedLine(number, row[1:]) for number, row in enumerate(rows, start) if row[0] in marks]
        return lines

    def _undo(self, new: list[str]) -> str | None:
        """The old text, or None if the patch is not of this text."""
        old: list[str] = []
        done = 0
        for hunk in self._hunks:
            start, shown = hunk.new_start - 1, [row[1:] for row in hunk.rows if row[0] != "-"]
            if start < done or new[start : start + len(shown)] != shown:
                return None
            old += new[done:start] + [row[1:] for row in hunk.rows if row[0] != "+"]
            done = start + len(shown)
        return "\n".join(old + new[done:])


def _clean(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _joined(lines: list[NumberedLine]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def _numbered(text: str) -> list[NumberedLine]:
    return [NumberedLine(number, line) for number, line in enumerate(text.split("\n"), 1)]
