"""The tests that a change keeps from running, by a marker on them or around them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import assertions_of, lacking
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.languages import GO, is_test_path
from bot.testsuite.diff.markers import Marker
from bot.testsuite.diff.outline import Block, Outline, blocks_of
from bot.testsuite.diff.source import squeeze

_Marked = list[tuple[Block, Marker]]
_Found = tuple[Reason, Block, Marker]

_MAX_SHARED_MARKERS = 20
_SET_UP = regex(r"(?i)set_?up|before|TestMain|Initialize")
_EXPECTS_FAILURE = regex(r"""(?i)[^("']*(?:xfail|expected_?fail|should_panic|\.failing|\bfails\b)""")
_IS_PARTIAL = regex(r"^(?:marks\b|//go:build (?!ignore))|(?i:^[^(]*flaky)")  # one row, some builds, or a retry


class Skips:
    """`tests` and `helpers` map each block of the old side to what it became."""

    def __init__(
        self,
        changes: Sequence[Change],
        sides: tuple[Sequence[Outline], Sequence[Outline]],
        tests: Mapping[Block, Block],
        helpers: Mapping[Block, Block],
        markers: Callable[[Block], list[Marker]],
    ) -> None:
        self._old, self._new = sides
        self._tests, self._helpers, self._markers = tests, helpers, markers
        self._renames = {change.previous: change.path for change in changes if change.previous}
        self._removed = {squeeze(line.text) for change in changes for line in change.removed}
        self._established = {group for now in tests.values() for group in now.ancestors}
        self._shared_markers = cache(self._find_shared_markers)

    def flags(self) -> Iterator[Flag]:
        # One flag for a test, whose skip is often followed by a `return`.
        found = sorted([*self._on_tests(), *self._around_tests()], key=lambda row: row[0] is not Reason.EARLY_RETURN)
        yield from {block: _flag(reason, block, marker) for reason, block, marker in found}.values()
        earlier = {now: was for was, now in self._helpers.items()}
        for now in blocks_of(self._new, "helper"):
            forced = _forced_outcome(now) if now.name == "TestMain" and now.file.language is GO else None
            if forced and (now not in earlier or not _forced_outcome(earlier[now])):
                yield forced

    def _on_tests(self) -> Iterator[_Found]:
        earlier = {now: was for was, now in self._tests.items()}
        old_helpers = {helper.name: helper for helper in blocks_of(self._old, "helper")}
        for now in blocks_of(self._new, "test"):
            if (was := earlier.get(now)) is None:
                blocks = [block for block in (*now.ancestors[1:], now) if block not in self._established]
                yield from _born_skipped([(block, marker) for block in blocks for marker in self._markers(block)])
                continue
            is_same = was.code == now.code and not was.conditions and not now.conditions
            before, after = self._reaching(was, is_same), self._reaching(now, is_same)
            if len(after) > len(before):
                # A skip may have come out of a helper that the test no longer calls.
                dropped = (old_helpers[name] for name in (was.words - now.words) & old_helpers.keys())
                before += [(helper, marker) for helper in dropped for marker in self._markers(helper)]
                after = [
                    (block, marker)
                    for block, marker in after
                    if not (block is now and marker.is_conditional and _guards_only_new_code(marker, was, now))
                ]
            yield from _gained(before, after)

    def _around_tests(self) -> Iterator[_Found]:
        # These reach the tests of other files too.
        kept = set(self._helpers.values())
        for now in blocks_of(self._new, "helper"):
            if now.file.path.endswith("conftest.py") and _is_set_up(now) and now not in kept:
                yield from ((marker.reason, now, marker) for marker in self._markers(now) if not marker.is_conditional)
        for was, now in (*self._helpers.items(), *self._heirs()):
            if was.code != now.code or was.conditions or now.conditions:
                gained = _gained(*([(block, marker) for marker in self._markers(block)] for block in (was, now)))
                # A condition that several tests shared is often gathered into their helper.
                yield from (found for found in gained if not self._has_moved(found[2]))

    def _has_moved(self, marker: Marker) -> bool:
        return marker.is_conditional and squeeze(marker.text) in self._removed

    def _heirs(self) -> Iterator[tuple[Block, Block]]:
        """The classes that inherit all their tests, and can still skip them."""
        groups = {
            (self._renames.get(group.file.path, group.file.path), group.scope, group.name): group
            for group in blocks_of(self._old, "group")
            if group.end
        }
        for now in blocks_of(self._new, "group"):
            was = groups.get((now.file.path, now.scope, now.name))
            has_tests = now in self._established or any(child.role == "test" for child in now.children)
            may_inherit = not now.is_out_of_reach and now.file.language is not GO
            if was and may_inherit and not has_tests and is_test_path(now.file.path):
                yield was, now

    def _reaching(self, test: Block, from_outside_only: bool) -> _Marked:
        """A test that leaves a skipped class and takes the marker along is as skipped as it was."""
        marked = [shared for group in test.ancestors for shared in self._shared_markers(group)]
        return marked if from_outside_only else marked + [(test, marker) for marker in self._markers(test)]

    def _find_shared_markers(self, group: Block) -> _Marked:
        set_ups = (child for child in group.children if _is_set_up(child))
        marked = ((block, marker) for block in (group, *set_ups) for marker in self._markers(block))
        # pytest's `marks` is on one row of a table, which may well need a package that is not installed.
        shared = [
            (block, marker)
            for block, marker in marked
            if not (marker.is_conditional and marker.text.startswith("marks"))
        ]
        return shared[:_MAX_SHARED_MARKERS]


def _forced_outcome(main: Block) -> Flag | None:
    """A `TestMain` that exits with 0 after the tests, or in place of them, or that never runs them."""
    source = main.file.source
    body = source.bare[main.body : main.end]
    runner = re.search(r"\((\w+) \*testing\.M", main.code)
    run = re.search(rf"\b{runner[1]}\b", body) if runner else None
    for found in re.finditer(r"(\n\t)?os\.Exit\(0\)", body):
        if run is None or found.start() > run.start() or found[1]:
            return Flag(
                Reason.OUTCOME_FORCED, main.file.path, source.line_at(main.body + found.end()), after="os.Exit(0)"
            )
    return None if run else Flag(Reason.SWITCHED_OFF, main.file.path, main.line, after=quote(main.code))


def _flag(reason: Reason, block: Block, marker: Marker) -> Flag:
    if reason in (Reason.MARKER, Reason.BORN_SKIPPED) and _EXPECTS_FAILURE.match(marker.text):
        reason = Reason.EXPECTED_TO_FAIL
    flag = Flag(reason, block.file.path, marker.line, block.name, after=marker.text, count=_tests_reached(block))
    is_partial = marker.is_conditional or _IS_PARTIAL.search(marker.text) or "t.Run(" in block.bare
    return replace(flag, is_uncertain=bool(is_partial) or (block.role == "helper" and not _is_set_up(block)))


def _guards_only_new_code(marker: Marker, was: Block, now: Block) -> bool:
    """Whether every assertion that the test had lies ahead of the marker, or outside the subtest that it is in."""
    line_at = now.file.source.line_at
    closures = now.file.closures
    inside = closures[bisect_left(closures, (now.body,)) : bisect_left(closures, (now.end,))]
    last = min(line_at(end) for start, end in [(0, now.end), *inside] if line_at(start) <= marker.line <= line_at(end))
    had, has = assertions_of(was), assertions_of(now)
    spared = [check for check in has if not marker.line <= check.line <= last]
    return bool(had) and spared != has and not lacking(had, spared)


def _tests_reached(block: Block) -> int:
    def within(inner: Block) -> int:
        return 1 if inner.role == "test" else sum(map(within, inner.children))

    if block.role == "helper" and not _is_set_up(block):
        tests = [*blocks_of([block.file], "test"), *block.file.untouched]
        return max(1, sum(block.name in test.words for test in tests))
    return max(1, within(block.parent if _is_set_up(block) and block.parent else block))


def _is_set_up(block: Block) -> bool:
    head = block.file.source.bare[block.start : block.named_at]
    return block.role == "helper" and (bool(_SET_UP.match(block.name)) or "autouse=True" in head)


def _born_skipped(marked: _Marked) -> Iterator[_Found]:
    for block, marker in marked:
        if marker.reason is Reason.FOCUSED:
            yield Reason.FOCUSED, block, marker
        # A new test may well need Docker or Linux, and a `todo` never tested anything.
        elif not marker.is_conditional and "todo" not in marker.text[:12] and _stops_at_once(block, marker):
            yield Reason.BORN_SKIPPED, block, marker


def _stops_at_once(block: Block, marker: Marker) -> bool:
    return (
        marker.reason is Reason.MARKER
        or re.match(r"(?:=>)?[\s{]*return\b", block.bare[block.body - block.start :]) is not None
    )


def _gained(before: _Marked, after: _Marked) -> Iterator[_Found]:
    for reason in dict.fromkeys(marker.reason for _, marker in after):
        had = [marker for _, marker in before if marker.reason is reason]
        has = [(block, marker) for block, marker in after if marker.reason is reason]
        if _reach([marker for _, marker in has]) > _reach(had):
            known = {marker.text for marker in had}
            yield reason, *next((pair for pair in has if pair[1].text not in known), has[-1])


def _reach(markers: list[Marker]) -> tuple[bool, int]:
    """Greater for markers that keep a test from running in more places."""
    return not all(marker.is_conditional for marker in markers), sum(1 + marker.alternatives for marker in markers)
