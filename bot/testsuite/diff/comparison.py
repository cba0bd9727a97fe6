"""What happened to each test between the two sides of a diff."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from bot.contract.regex import regex
from bot.testsuite.diff.assertions import assertion_pattern, assertions_of, lacking
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change
from bot.testsuite.diff.flags import ChangedTest, Flag, Reason, quote
from bot.testsuite.diff.languages import PYTHON, RUST, is_collected, is_named_like_a_test, is_test_code, is_test_path
from bot.testsuite.diff.markers import Marker, markers_of
from bot.testsuite.diff.matching import folded, is_parameterised, is_renamed, lookalikes, pair
from bot.testsuite.diff.new_tests import unable_to_fail
from bot.testsuite.diff.outline import Block, Outline, blocks_of, words_of
from bot.testsuite.diff.placement import added_modules, leaves_the_run
from bot.testsuite.diff.removed_code import RemovedCode
from bot.testsuite.diff.skips import Skips
from bot.testsuite.diff.source import squeeze
from bot.testsuite.diff.unreached import exits_on_load
from bot.testsuite.diff.weakening import Elsewhere, shorter_tables, weakenings

_BASES = regex(r"\bclass \w+(?:<[^<>]{0,200}>)?\s*(?:\(|extends |: (?=\w))([\w\s.,<>[\]]{0,300})")
_PROSE = (".md", ".mdx", ".rst")


class SuiteComparison:
    def __init__(self, changes: Sequence[Change], old: Sequence[Outline], new: Sequence[Outline]) -> None:
        self._changes = changes
        self._old, self._new = old, new
        self._new_files = {file.path: file for file in new}
        self._renames = {change.previous: change.path for change in changes if change.previous}
        self._markers = cache(markers_of)
        self._assertions = cache(assertions_of)
        self._removed_code = RemovedCode(changes, old, new)
        self._tests = pair(blocks_of(old, "test"), blocks_of(new, "test"), self._renames)
        earlier = {now: was for was, now in self._tests.items()}
        self._changed = {
            now: was
            for now in blocks_of(new, "test")
            if (was := earlier.get(now)) is None or was.squeezed != now.squeezed
        }

    def flags(self) -> Iterator[Flag]:
        yield from self._deletions()
        for was, now in (self._tests | self._helpers).items():
            if was.squeezed != now.squeezed:
                yield from weakenings(was, now, self._assertions(was), self._assertions(now), self._elsewhere)
        for old, new in zip(self._old, self._new, strict=True):
            if old.source.bare and is_named_like_a_test(new.path):
                yield from exits_on_load(old, new)
                yield from shorter_tables(old, new, self._elsewhere)
        modules = added_modules(self._changes)
        for was, now in self._tests.items():
            if now.is_out_of_reach and not was.is_out_of_reach and not self._is_inherited(now):
                yield Flag(Reason.NOT_COLLECTED, now.file.path, now.line, now.name)
            elif leaves_the_run(was.file.path, now.file.path, modules) and not self._is_shared(now):
                yield Flag(Reason.MOVED_OUT, now.file.path, now.line, now.name, before=was.file.path)
        yield from Skips(self._changes, (self._old, self._new), self._tests, self._helpers, self._markers).flags()
        for now, earlier in self._changed.items():
            is_run = is_named_like_a_test(now.file.path) or now.file.language is RUST
            if earlier is None and is_run and self._may_run(now):
                yield from unable_to_fail(now, self._assertions(now))

    def _can_fail(self, test: Block) -> bool:
        return self._may_run(test) and not any(unable_to_fail(test, self._assertions(test)))

    def _may_run(self, test: Block) -> bool:
        return not test.is_out_of_reach and all(skip.is_conditional for skip in self._skips(test))

    def _skips(self, test: Block) -> list[Marker]:
        markers = (marker for block in (*test.ancestors, test) for marker in self._markers(block))
        return [marker for marker in markers if marker.reason is Reason.MARKER]

    def _is_shared(self, test: Block) -> bool:
        """Whether other files may run it: it is inherited, or declared inside a function that they can call."""
        return self._is_inherited(test) or any(block.role == "helper" for block in test.ancestors)

    def changed_tests(self) -> Iterator[ChangedTest]:
        for now, was in self._changed.items():
            if not self._only_looks_like_a_test(now):
                traits = is_parameterised(now), now.is_name_computed
                yield ChangedTest(now.file.path, now.line, now.name, now.scope, was is None, *traits)

    def _only_looks_like_a_test(self, test: Block) -> bool:
        """A `todo`, or a helper such as a fake's `test_connection`, which no report will show as passed."""
        if re.match(r"\w+\.todo\(", test.code):
            return not self._assertions(test)
        is_aside = test.is_out_of_reach or not is_collected(test.file.path)
        return test.file.language is PYTHON and is_aside and not self._assertions(test)

    def _is_inherited(self, test: Block) -> bool:
        return any(name in self._bases for name in test.scope)

    @cached_property
    def _bases(self) -> frozenset[str]:
        return words_of(" ".join(names for file in self._new for names in _BASES.findall(file.source.bare)))

    def _home(self, was: Block) -> str:
        return self._renames.get(was.file.path, was.file.path)

    @cached_property
    def _helpers(self) -> dict[Block, Block]:
        """Those that kept their file and a name of their own."""
        old, new = blocks_of(self._old, "helper"), blocks_of(self._new, "helper")
        uses = Counter((self._home(helper), helper.scope, helper.name) for helper in old)
        uses.update((helper.file.path, helper.scope, helper.name) for helper in new)
        named = {(helper.file.path, helper.scope, helper.name): helper for helper in new}
        return {
            was: named[key]
            for was in old
            if (key := (self._home(was), was.scope, was.name)) in named and uses[key] == 2 and _serves_tests(was)
        }

    @cached_property
    def _elsewhere(self) -> Elsewhere:
        earlier = {now: was for was, now in self._helpers.items()}
        helpers = blocks_of(self._new, "helper")
        gained: Counter[str] = Counter()
        asserted: set[str] = set()
        for now, was in (self._changed | {helper: earlier.get(helper) for helper in helpers}).items():
            if was is None or was.squeezed != now.squeezed:
                for assertion in lacking(self._assertions(now), self._assertions(was) if was else []):
                    asserted |= assertion.words
                    # A helper stands in for any number of tests.
                    gained[assertion.squeezed] += 1 if now.role == "test" else len(self._tests)
        asserting = frozenset(
            helper.name
            for helper in helpers
            if assertion_pattern(helper.file.language).search(helper.file.source.bare, helper.body, helper.end)
        )
        lines = frozenset(squeeze(line.text).strip(",") for change in self._changes for line in change.added)
        has_code = not all(is_test_code(change.path) or change.path.endswith(_PROSE) for change in self._changes)
        names = frozenset(helper.name for helper in helpers)
        words = words_of(
            " ".join(line.text for change in self._changes if is_test_code(change.path) for line in change.added)
        )
        return Elsewhere(gained, frozenset(asserted), names, asserting, lines, words, self._removed_code, has_code)

    def _deletions(self) -> Iterator[Flag]:
        gone = [was for was in blocks_of(self._old, "test") if was not in self._tests]
        if not gone:
            return
        kept = [*blocks_of(self._new, "test"), *(test for file in self._new for test in file.untouched)]
        twins = {(now.file.path, now.scope, now.squeezed_body) for now in kept}
        twins |= {("", (now.name,), now.squeezed_body) for now in kept}
        helpers = {(now.file.path, now.squeezed_body): now for now in blocks_of(self._new, "helper")}
        added = {
            change.path: words_of("\n".join(line.text for line in change.added))
            for change in self._changes
            if change.path in self._new_files
        }
        absorbed = folded(gone, self._changed, self._renames, added)
        deleted = []
        for was in gone:
            home, source = self._home(was), was.file.source
            is_twin = (home, was.scope, was.squeezed_body) in twins and not is_parameterised(was)
            if was in absorbed or is_twin or ("", (was.name,), was.squeezed_body) in twins:
                continue
            first_line = squeeze(
                source.code[source.line_start(was.named_at) : was.end][:MAX_LINE_CHARS].partition("\n")[0]
            )
            if home in self._new_files and first_line in self._new_files[home].blocks[0].commented:
                yield Flag(Reason.COMMENTED_OUT, was.file.path, was.line, was.name, on_old_side=True)
            elif home in self._new_files and was.name in self._new_files[home].unknown_titles:
                yield Flag(Reason.NOT_COLLECTED, was.file.path, was.line, was.name, on_old_side=True)
            elif helper := helpers.get((home, was.squeezed_body)):
                if not _is_called(helper):
                    yield Flag(Reason.NOT_COLLECTED, home, helper.line, was.name)
            else:
                deleted.append(was)
        causes = self._removed_code.tested_by(deleted)
        unexplained = [was for was in deleted if was not in causes]
        hosts = {now: was for now, was in self._changed.items() if unexplained and self._can_fail(now)}
        # A test's body may now be a helper that several tests call.
        called = {now for now in helpers.values() if hosts and self._assertions(now)} - set(self._helpers.values())
        alike = lookalikes(unexplained, hosts | dict.fromkeys(called), self._renames)
        for was in deleted:
            flag = Flag(Reason.TEST_REMOVED, was.file.path, was.line, was.name, on_old_side=True)
            if was in causes:
                flag = replace(flag, reason=Reason.REMOVED_WITH_CODE, before=quote(causes[was]))
            elif alike[was]:
                fresh = (now for now in alike[was] if now in hosts and hosts[now] is None)
                renamed = (now.name for now in fresh if is_renamed(was, now))
                flag = replace(flag, reason=Reason.REMOVED_OR_REWRITTEN, after=quote(next(renamed, "")))
            yield flag


def _is_called(helper: Block) -> bool:
    """From outside itself, where a test often calls the code that it is named after."""
    calls = re.finditer(rf"\b{re.escape(helper.name)}\(", helper.file.source.bare)
    return any(not helper.start <= call.start() < helper.end for call in calls)


def _serves_tests(helper: Block) -> bool:
    return not helper.children and (is_test_path(helper.file.path) or any("test" in name for name in helper.scope))
