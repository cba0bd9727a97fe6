"""Reads a runner's coverage, and finds the changed lines that never ran."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from bot.prove.source import SourceChange

Coverage = dict[str, dict[int, bool]]  # by path and line, whether it ran

_GO_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", re.MULTILINE)
_GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_LCOV_LINE = re.compile(r"^DA:(\d+),(\d+)", re.MULTILINE)


def add_coverage(coverage: Coverage, text: str, folder: Path, root: Path) -> None:
    """From LCOV or a Go profile, written by a runner in `folder`. The paths are from `root`."""

    def add(name: str, lines: Mapping[int, bool]) -> None:
        known = coverage.setdefault(os.path.relpath(folder / name, root), {})
        known |= {line: ran or known.get(line, False) for line, ran in lines.items()}

    if text.startswith("mode:"):
        folder = next((place for place in (folder, *folder.parents) if (place / "go.mod").is_file()), folder)
        module = _GO_MODULE.findall((folder / "go.mod").read_text("utf-8", "replace"))[0]
        for name, first, last, count in _GO_BLOCK.findall(text):
            add(name.removeprefix(f"{module}/"), dict.fromkeys(range(int(first), int(last) + 1), count != "0"))
    for record in re.split(r"^SF:", text, flags=re.MULTILINE)[1:]:
        add(record.partition("\n")[0], {int(line): count != "0" for line, count in _LCOV_LINE.findall(record)})


def untested_lines(
    changed: Mapping[str, Collection[int]], sources: Mapping[str, SourceChange], coverage: Coverage
) -> dict[str, tuple[int, ...]]:
    """By path, in the files that were measured. A line ran if its statement began to."""
    untested = {}
    for path, lines in sorted(changed.items()):
        if path not in coverage:
            continue
        source = sources[path]
        # A file that no test loaded may have no lines.
        ran = coverage[path] or {line: False for function in source.functions for line in function}
        if never := [line for line in sorted(lines) if ran.get(source.statements.get(line, 0)) is False]:
            untested[path] = tuple(never)
    return untested
