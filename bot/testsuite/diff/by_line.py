"""A modest reading of patches alone, for test files in other languages and those that could not be parsed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.contract.regex import regex
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change, NumberedLine
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.languages import is_collected
from bot.testsuite.diff.source import squeeze

_STRING = regex(r""""[^"]*"|'[^']*'|`[^`]*`""")
_COMMENT = regex(r"\s*(?://|#(?![\[a-z])|--|/?\*|;)")
_TEST = regex(
    r"""\s*(?:(?:@?x?test|[xf]?it|It|testWidgets|test_that|@testset|TEST_CASE|SCENARIO)(?:\.\w+)?[ (]+["'](.+?)["']"""
    r"|(?:TEST|TEST_F|TEST_P|TYPED_TEST)\(\w+, *(\w+)|(?:\w+ ){0,3}(?:func|def|fn|void|function|sub) ([tT]est\w+)"
    r"|\(deftest (\S+)|Scenario(?: Outline)?: (.+))"
)
_SKIP = regex(
    r"\b(?:GTEST_SKIP|DISABLED_\w+|XCTSkip\w*|XCTExpectFailure|SkipZigTest|markTestSkipped|xit|xtest"
    r"|xdescribe|skip_(?:if|on)\w*)\b"
    r"|@(?:tag :|module)?(?:[sS]kip|[iI]gnore|Disabled|wip|pending|test_skip|test_broken|PendingFeature)\b"
    r"|\bskip: *(?!false)\S"
    r"|^\s*(?:skip|ignore|pending)\b(?! *:?=|[.:,])|\.disabled\("
    r"|\b(?:it|test|describe|mark|pytest|t)\.(?:[sS]kip|only|xfail)|#\[ignore| -Skip\b"
)
_ASSERTION = regex(r"(?i)\b(?:assert|xctassert|expect|refute|should)\w*|\b(?-i:REQUIRE|CHECK)\w*\(|^\s*Then ")


def flags_by_line(changes: Sequence[Change], everything: Sequence[Change]) -> Iterator[Flag]:
    if not changes:
        return
    arrived = [line.text for change in everything for line in _code(change.added)]
    names, moved = set(map(_test_name, arrived)), set(map(squeeze, arrived))
    for change in changes:
        added, removed = _code(change.added), _code(change.removed)
        skips = _matching(_SKIP, added)
        is_new = change.status == "added"
        for line in skips[len(_matching(_SKIP, removed)) :]:
            text = quote(line.text)
            yield Flag(Reason.MARKER, change.path, line.number, after=text, in_new_file=is_new, is_uncertain=True)
        old_tests = [(line, name) for line in removed if (name := _test_name(line.text))]
        renamed = len({_test_name(line.text) for line in added} - {"", *(name for _, name in old_tests)})
        gone = [(line, name) for line, name in old_tests if name not in names][renamed:]
        has_new_tests = gone and names - {"", *(name for _, name in old_tests)}
        reason = Reason.REMOVED_OR_REWRITTEN if has_new_tests else Reason.TEST_REMOVED
        for line, name in gone:
            yield Flag(reason, change.old_path, line.number, name, on_old_side=True)
        before, after = _matching(_ASSERTION, removed), _matching(_ASSERTION, added)
        lost = [line for line in before if squeeze(line.text) not in moved]
        # A file in which no test could be named, unless most of its lines moved to another.
        is_lost = sum(squeeze(line.text) not in moved for line in removed) > len(removed) / 2
        if change.status == "removed" and (
            (change.patch is None and change.old != "") or (is_lost and not gone and is_collected(change.path))
        ):
            yield Flag(Reason.FILE_REMOVED, change.path, on_old_side=True)
        elif not gone and (count := min(len(lost), len(before) - len(after))) > 0:
            first = quote(lost[0].text)
            flag = Flag(Reason.ASSERTIONS_REMOVED, change.old_path, lost[0].number, "", first, count=count)
            yield replace(flag, on_old_side=True, is_uncertain=True)


def _code(lines: list[NumberedLine]) -> list[NumberedLine]:
    return [NumberedLine(number, text[:MAX_LINE_CHARS]) for number, text in lines if text and not _COMMENT.match(text)]


def _matching(pattern: re.Pattern[str], lines: list[NumberedLine]) -> list[NumberedLine]:
    return [line for line in lines if pattern.search(_STRING.sub('""', line.text))]


def _test_name(line: str) -> str:
    found = _TEST.match(line)
    return "".join(filter(None, found.groups())) if found else ""
