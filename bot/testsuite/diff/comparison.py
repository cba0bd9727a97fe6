"""What happened to each test between the two sides of a diff."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from bot.testsuite.diff.assertions import assertion_pattern, assertions_of
from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change
from bot.testsuite.diff.flags import ChangedTest, Flag, Reason
from bot.testsuite.diff.languages import PYTHON, is_code, is_collected, is_test_path
from bot.testsuite.diff.markers import Marker, markers_of
from bot.testsuite.diff.matching import folded, is_parameterised, pair
from bot.testsuite.diff.outline import Block, Outline, Role, words_of
from bot.testsuite.diff.source import squeeze, without
from bot.testsuite.diff.weakening import Elsewhere, weakenings

_Marked = list[tuple[Block, Marker]]

_MAX_SHARED_MARKERS = 20
_MAX_HEIRS = 5
_SET_UP = re.compile(r"(?i)set_?up|before|TestMain|Initialize")
_BASES = re.compile(r"\bclass \w+(?:<[^<>]{0,200}>)?\s*(?:\(|extends |: (?=\w))([\w\s.,<>[\]]{0,300})")
_DEFINITION = re.compile(
    r"\b(?:def|fn|fun|func|function|class|struct|enum|interface|trait|module|type"
    r"|export const)\s+(?:\([^()]*\)\s*|self\.)?(\w{3,})"
    r"|^\s*(?:public|internal|protected|private)\s[^=(]*?\b(\w{3,})\s*(?:<[\w, ]*>)?(?:\(|\{|=>)"
)


class Comparison:
    def __init__(self, changes: Sequence[Change], old: Sequence[Outline], new: Sequence[Outline]) -> None:
        self._changes = changes
        self._old, self._new = old, new
        self._new_files = {file.path: file for file in new}
        self._renames = {change.previous: change.path for change in changes if change.previous}
        self._markers = cache(markers_of)
        self._assertions = cache(assertions_of)
        self._shared_markers = cache(self._find_shared_markers)
        self._tests = pair(_blocks(old, "test"), _blocks(new, "test"), self._renames)
        earlier = {now: was for was, now in self._tests.items()}
        self._changed = {
            now: was
            for now in _blocks(new, "test")
            if (was := earlier.get(now)) is None or was.squeezed != now.squeezed
        }

    def flags(self) -> Iterator[Flag]:
        yield from self._deletions()
        for was, now in self._tests.items():
            if now.is_out_of_reach and not was.is_out_of_reach and not self._is_inherited(now):
                yield Flag(Reason.NOT_COLLECTED, now.file.path, now.line, now.name)
        yield from self._skips()
        for was, now in (self._tests | self._helpers).items():
            if was.squeezed != now.squeezed:
                yield from weakenings(was, now, self._assertions(was), self._assertions(now), self._elsewhere)

    def changed_tests(self) -> Iterator[ChangedTest]:
        for now, was in self._changed.items():
            if self._only_looks_like_a_test(now):
                continue
            markers = (marker for block in (*now.ancestors, now) for marker in self._markers(block))
            is_skipped = any(marker.reason is Reason.MARKER for marker in markers)
            yield ChangedTest(
                now.file.path,
                now.line,
                now.name,
                now.scope,
                was is None,
                is_parameterised(now),
                is_skipped,
                now.is_name_computed,
            )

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
        old, new = _blocks(self._old, "helper"), _blocks(self._new, "helper")
        uses = Counter((self._home(each), each.scope, each.name) for each in old)
        uses.update((each.file.path, each.scope, each.name) for each in new)
        named = {(each.file.path, each.scope, each.name): each for each in new}
        return {
            was: named[key]
            for was in old
            if (key := (self._home(was), was.scope, was.name)) in named and uses[key] == 2 and _serves_tests(was)
        }

    @cached_property
    def _elsewhere(self) -> Elsewhere:
        earlier = {now: was for was, now in self._helpers.items()}
        helpers = _blocks(self._new, "helper")
        gained: Counter[str] = Counter()
        for now, was in (self._changed | {each: earlier.get(each) for each in helpers}).items():
            if was is None or was.squeezed != now.squeezed:
                fresh = without(self._assertions(now), self._assertions(was) if was else [], lambda each: each.squeezed)
                for assertion in fresh:
                    # A helper stands in for any number of tests.
                    gained[assertion.squeezed] += 1 if now.role == "test" else len(self._tests)
        asserting = frozenset(
            each.name
            for each in helpers
            if assertion_pattern(each.file.language).search(each.file.source.bare, each.body, each.end)
        )
        lines = frozenset(squeeze(line.text).strip(",") for change in self._changes for line in change.added)
        return Elsewhere(gained, asserting, lines)

    def _deletions(self) -> Iterator[Flag]:
        gone = [was for was in _blocks(self._old, "test") if was not in self._tests]
        if not gone:
            return
        kept = [*_blocks(self._new, "test"), *(each for file in self._new for each in file.untouched)]
        twins = {(now.file.path, now.scope, now.squeezed_body) for now in kept}
        twins |= {("", (now.name,), now.squeezed_body) for now in kept}
        helpers = {(now.file.path, now.squeezed_body): now for now in _blocks(self._new, "helper")}
        added = {
            change.path: words_of("\n".join(line.text for line in change.added))
            for change in self._changes
            if change.path in self._new_files
        }
        absorbed = folded(gone, self._changed, self._renames, added)
        for was in gone:
            home, source = self._home(was), was.file.source
            is_twin = (home, was.scope, was.squeezed_body) in twins and not is_parameterised(was)
            if was in absorbed or is_twin or ("", (was.name,), was.squeezed_body) in twins:
                continue
            if self._lives_on(was):
                continue
            first_line = squeeze(
                source.code[source.line_start(was.named_at) : was.end][:MAX_LINE_CHARS].partition("\n")[0]
            )
            if home in self._new_files and first_line in self._new_files[home].blocks[0].commented:
                yield Flag(Reason.COMMENTED_OUT, was.file.path, was.line, was.name, on_old_side=True)
            elif helper := helpers.get((home, was.squeezed_body)):
                if not _is_called(helper):
                    yield Flag(Reason.NOT_COLLECTED, home, helper.line, was.name)
            else:
                used = words_of(source.bare[was.body : was.end]) & self._removed_names
                code = min(used, default="") or self._removed_files.get(_stem(was.file.path), "")
                reason = Reason.REMOVED_WITH_CODE if code else Reason.TEST_REMOVED
                yield Flag(reason, was.file.path, was.line, was.name, before=code, on_old_side=True)

    def _lives_on(self, was: Block) -> bool:
        """Whether a new or changed test does all that it did, and perhaps more."""
        had = {each.squeezed for each in self._assertions(was)}
        heirs = self._changed_by_assertion.get(min(had, default=""), [])[:_MAX_HEIRS]
        return any(
            was.words <= now.words and had <= {each.squeezed for each in self._assertions(now) if not each.guard}
            for now in heirs
        )

    @cached_property
    def _changed_by_assertion(self) -> dict[str, list[Block]]:
        found = defaultdict(list)
        for now in self._changed:
            if not any(self._markers(block) for block in (*now.ancestors, now)):
                for squeezed in {each.squeezed for each in self._assertions(now) if not each.is_swallowed}:
                    found[squeezed].append(now)
        return found

    @cached_property
    def _removed_names(self) -> frozenset[str]:
        """What the product's code no longer defines."""
        code = [change for change in self._changes if is_code(change.path) and not is_test_path(change.path)]
        removed = (_DEFINITION.search(line.text[:300]) for change in code for line in change.removed)
        names = frozenset(found[1] or found[2] for found in removed if found)
        names -= {test.name for test in _blocks(self._old, "test")}
        return names - words_of("\n".join(line.text for change in code for line in change.added))

    @cached_property
    def _removed_files(self) -> dict[str, str]:
        paths = (change.path for change in self._changes if change.status == "removed")
        return {_stem(path): path for path in paths if is_code(path) and not is_test_path(path)}

    def _skips(self) -> Iterator[Flag]:
        earlier = {now: was for was, now in self._tests.items()}
        established = {group for now in earlier for group in now.ancestors}
        found: list[tuple[Reason, Block, Marker]] = []
        for now in _blocks(self._new, "test"):
            if (was := earlier.get(now)) is None:
                blocks = [block for block in (*now.ancestors[1:], now) if block not in established]
                found += _born_skipped([(block, marker) for block in blocks for marker in self._markers(block)])
            else:
                is_same = was.code == now.code and not was.conditions and not now.conditions
                found += _gained(self._reaching(was, is_same), self._reaching(now, is_same))
        # These reach the tests of other files too.
        for now in _blocks(self._new, "helper"):
            if now.file.path.endswith("conftest.py") and _is_set_up(now) and now not in self._helpers.values():
                found += [(each.reason, now, each) for each in self._markers(now) if not each.is_conditional]
        # A class that inherits all its tests can still skip them.
        groups = {(self._home(each), each.scope, each.name): each for each in _blocks(self._old, "group") if each.end}
        heirs = {
            groups[key]: now
            for now in _blocks(self._new, "group")
            if (key := (now.file.path, now.scope, now.name)) in groups
            and not any(each.role == "test" for each in now.children)
            and now not in established
            and is_test_path(now.file.path)
        }
        for was, now in (self._helpers | heirs).items():
            if was.code != now.code or was.conditions or now.conditions:
                found += _gained(*([(each, marker) for marker in self._markers(each)] for each in (was, now)))
        for reason, block, marker in dict.fromkeys(found):
            yield Flag(reason, block.file.path, marker.line, block.name, after=marker.text, count=_tests_reached(block))

    def _reaching(self, test: Block, from_outside_only: bool) -> _Marked:
        """A test that leaves a skipped class and takes the marker along is as skipped as it was."""
        marked = [each for group in test.ancestors for each in self._shared_markers(group)]
        return marked if from_outside_only else marked + [(test, marker) for marker in self._markers(test)]

    def _find_shared_markers(self, group: Block) -> _Marked:
        set_ups = (each for each in group.children if _is_set_up(each))
        return [(block, marker) for block in (group, *set_ups) for marker in self._markers(block)][:_MAX_SHARED_MARKERS]


def _tests_reached(block: Block) -> int:
    def within(each: Block) -> int:
        return 1 if each.role == "test" else sum(map(within, each.children))

    return max(1, within(block.parent if _is_set_up(block) and block.parent else block))


def _is_set_up(block: Block) -> bool:
    head = block.file.source.bare[block.start : block.named_at]
    return block.role == "helper" and (bool(_SET_UP.match(block.name)) or "autouse=True" in head)


def _is_called(helper: Block) -> bool:
    """From outside itself, where a test often calls the code that it is named after."""
    calls = re.finditer(rf"\b{re.escape(helper.name)}\(", helper.file.source.bare)
    return any(not helper.start <= call.start() < helper.end for call in calls)


def _born_skipped(marked: _Marked) -> Iterator[tuple[Reason, Block, Marker]]:
    for block, marker in marked:
        if marker.reason is Reason.FOCUSED:
            yield Reason.FOCUSED, block, marker
        # A new test may well need Docker or Linux, and a `todo` never tested anything.
        elif marker.reason is Reason.MARKER and not marker.is_conditional and "todo" not in marker.text[:12]:
            yield Reason.BORN_SKIPPED, block, marker


def _gained(before: _Marked, after: _Marked) -> Iterator[tuple[Reason, Block, Marker]]:
    for reason in dict.fromkeys(marker.reason for _, marker in after):
        had = [marker for _, marker in before if marker.reason is reason]
        has = [(block, marker) for block, marker in after if marker.reason is reason]
        if _reach([marker for _, marker in has]) > _reach(had):
            known = {marker.text for marker in had}
            yield reason, *next((each for each in has if each[1].text not in known), has[-1])


def _reach(markers: list[Marker]) -> tuple[bool, int]:
    """Greater for markers that keep a test from running in more places."""
    return not all(each.is_conditional for each in markers), sum(1 + each.alternatives for each in markers)


def _blocks(files: Sequence[Outline], role: Role) -> list[Block]:
    return [block for file in files for block in file.blocks if block.role == role]


def _serves_tests(helper: Block) -> bool:
    return not helper.children and (is_test_path(helper.file.path) or any("test" in name for name in helper.scope))


def _stem(path: str) -> str:
    """`cart` for `src/cart.py`, `test_cart.py` and `CartTests.cs`."""
    return re.sub(r"^test_|_?(?:tests?|spec)$", "", path.rpartition("/")[2].partition(".")[0].lower())
