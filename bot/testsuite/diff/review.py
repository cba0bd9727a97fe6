"""Reads a diff for what it does to the tests. Ask for the `texts_to_read`, fetch those, and call `review`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from bot.contract.regex import regex
from bot.testsuite.child import Children
from bot.testsuite.diff import files
from bot.testsuite.diff.added_lines import line_flags
from bot.testsuite.diff.by_line import flags_by_line
from bot.testsuite.diff.changes import MAX_FILE_CHARS, Change
from bot.testsuite.diff.flags import ChangedTest, Flag, Kind, Reason, Review
from bot.testsuite.diff.languages import GO, RUST, is_collected, is_snapshot, is_test_code, language_of
from bot.testsuite.diff.linters import could_loosen, lint_flags
from bot.testsuite.diff.outline import Outline, Unparsable, blocks_of, read_outline, set_aside
from bot.testsuite.diff.placement import added_modules, leaves_the_run, unhooked
from bot.testsuite.diff.runner_settings import is_runner_file
from bot.testsuite.diff.runners import could_matter, runner_flags

MAX_FILES_READ = 300
MAX_TOTAL_CHARS = 4_000_000  # of patches, and again of the files that are fetched
# Time goes by words and symbols, of which dense code has five times the usual number. Both sides count.
MAX_TOTAL_TOKENS = 1_000_000
MAX_FILE_TOKENS = 500_000
MAX_PARSING_SECONDS = 60.0  # of one diff

Side = Literal["old", "new"]

_TOKEN = regex(r"\w+|\S")
_RUST_TESTS = regex(r"test|assert|#\[(?:ignore|should_panic)")
_IMPORT = regex(r"\s*(?:(?:import|using|use|package|from [\w.]+ import) [\w.:\\, {}*'\"@/-]*;?)?$")


class Text(NamedTuple):
    blob: str
    path: str
    side: Side


def sides_to_read(change: Change) -> tuple[Side, ...]:
    """The texts that `review` needs besides the patch. With a patch, the old side follows from the new."""
    if not _is_read_whole(change) or change.patch == "":
        return ()
    if change.patch is not None:
        return ("new",) if change.status == "modified" else ()
    return ("new",) if change.status == "added" else ("old",) if change.status == "removed" else ("old", "new")


def review(changes: Sequence[Change]) -> Review:
    changes = list(_within_limits(changes))
    read = _Reading(changes)
    flags = read.flags
    tests: tuple[ChangedTest, ...] = ()
    if read.new:
        # Its patterns take longer to load than most diffs take to read.
        from bot.testsuite.diff.comparison import SuiteComparison

        comparison = SuiteComparison(changes, read.old, read.new)
        tests = tuple(comparison.changed_tests())
        flags += comparison.flags()
    flags += [
        *flags_by_line(read.by_line, changes),
        *runner_flags(read.runners, changes),
        *lint_flags(read.linters, changes),
    ]
    flags += [*files.stray_files(changes), *files.changed_snapshots(changes), *line_flags(changes)]
    flags += [*unhooked(changes), *(() if tests else files.untested_code(changes))]
    order = list(Kind)
    return Review(
        tuple(sorted(dict.fromkeys(flags), key=lambda flag: (order.index(flag.kind), flag.path, flag.line or 0))), tests
    )


class _Reading:
    """Sorts the changed files by how they are to be read, and parses the tests among them within the limits."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.flags: list[Flag] = []
        self.old: list[Outline] = []
        self.new: list[Outline] = []
        self.by_line: list[Change] = []
        self.runners: list[Change] = []
        self.linters: list[Change] = []
        self._room, self._children = MAX_TOTAL_TOKENS, Children()
        modules = added_modules(changes)
        for change in changes:
            if not _is_parsed(change) and leaves_the_run(change.old_path, change.path, modules):
                self.flags.append(Flag(Reason.MOVED_OUT, change.path, before=change.old_path))
            elif is_test_code(change.path) and language_of(change.path) is None and not _is_runner(change):
                self.by_line.append(change)
                if change.patch is None and change.status == "modified":
                    self.flags.append(Flag(Reason.NOT_READ, change.path))
            elif _is_read_whole(change) and (problem := self._read(change)):
                self.flags.append(Flag(problem, change.path, in_new_file=change.status == "added"))
                self.by_line += [change] if _is_parsed(change) else []

    def _read(self, change: Change) -> Reason | None:
        """Returns what kept the file from being read whole, if anything did."""
        texts = [text for text in (change.old_text, change.new_text) if text is not None]
        problem, cost = Reason.NOT_READ if len(texts) < 2 else None, sum(map(_tokens, texts))
        if cost > min(self._room, MAX_FILE_TOKENS) or self._children.seconds > MAX_PARSING_SECONDS:
            problem, change = Reason.TOO_LARGE, replace(change, old=None, new=None)
        else:
            self._room -= cost
        self.runners += [change] if _is_runner(change) else []
        self.linters += [change] if could_loosen(change) else []
        self.by_line += [change] if is_test_code(change.path) and language_of(change.path) is None else []
        if problem or not _is_parsed(change):
            return problem
        try:
            before, after = _outlines(change, self._children)
        except Unparsable:
            return Reason.UNPARSABLE
        self.old.append(before)
        self.new.append(after)
        # A runner collects it, so its tests may be of a kind that the parser does not know. Go has no such kind.
        is_nameless = is_collected(change.path) and not blocks_of((before, after), "test")
        self.by_line += [change] if is_nameless and change.status != "modified" and after.language is not GO else []
        return None


def _is_runner(change: Change) -> bool:
    return is_runner_file(change.path) and could_matter(change)


def _is_read_whole(change: Change) -> bool:
    return _is_parsed(change) or _is_runner(change) or could_loosen(change)


def _tokens(text: str) -> int:
    return len(_TOKEN.findall(text)) if len(text) <= MAX_FILE_CHARS else len(text)


def _within_limits(changes: Sequence[Change]) -> Iterator[Change]:
    """A patch past the limits is dropped, like one that GitHub withholds. Tests and their runners come first."""
    room = MAX_TOTAL_CHARS
    for change in sorted(
        changes, key=lambda change: (not is_test_code(change.old_path), not is_runner_file(change.path))
    ):
        size = len(change.patch or "")
        if size > min(room, 2 * MAX_FILE_CHARS):
            change = replace(change, patch=None)
        else:
            room -= size
        yield change


def _is_parsed(change: Change) -> bool:
    language = language_of(change.path)
    if language is None or change.patch == "" or files.is_stray(change.path):
        return False
    if is_test_code(change.path) or is_test_code(change.old_path):
        lines = (line.text[:200] for line in (*change.added, *change.removed))
        return change.patch is None or not all(map(_IMPORT.match, lines))
    # Rust keeps tests beside the code. A hunk's heading names the module that it is in.
    may_have_tests = change.patch is None or _RUST_TESTS.search(change.patch) is not None
    return language is RUST and may_have_tests and not is_snapshot(change.path)


def _outlines(change: Change, children: Children) -> tuple[Outline, Outline]:
    language = language_of(change.path)
    assert language is not None
    new = read_outline(change.path, change.new_text or "", language, children)
    old_text = change.old_text or ""
    if change.patch and not change.previous and (change.old is None or replace(change, old=None).old_text == old_text):
        old_text = replace(change, old=None, new=set_aside(new, change.shown)).old_text or old_text
    return read_outline(change.old_path, old_text, language_of(change.old_path) or language, children), new


def lacking_patches(changes: Sequence[Change]) -> list[str]:
    """The old paths of the files that could matter and came with no patch. Their blobs tell what became of them."""
    return [change.old_path for change in changes if change.patch is None and _could_matter(change)]


def _could_matter(change: Change) -> bool:
    path = change.path
    return bool(files.is_stray(path) or is_snapshot(path) or is_test_code(path) or sides_to_read(change))


def with_old_blobs(changes: Sequence[Change], paths: Sequence[str], blobs: Mapping[str, str]) -> list[Change]:
    """`blobs` has each of `paths` that the base holds."""
    asked = set(paths)
    return [_compared(change, blobs.get(change.old_path)) if change.old_path in asked else change for change in changes]


def _compared(change: Change, old_blob: str | None) -> Change:
    if old_blob is None:
        return replace(change, status="added")
    return replace(change, patch="") if old_blob == change.blob else replace(change, old_blob=old_blob)


def texts_to_read(changes: Sequence[Change]) -> list[Text]:
    """New files come last, as they can take nothing away."""
    in_order = sorted(changes, key=lambda change: change.status == "added")
    texts = (
        Text(blob, change.old_path if side == "old" else change.path, side)
        for change in in_order
        for side in sides_to_read(change)
        if (blob := change.old_blob if side == "old" else change.blob)
    )
    return list(texts)[:MAX_FILES_READ]


def with_texts(changes: Sequence[Change], texts: Mapping[str, str]) -> list[Change]:
    """`texts` is by blob."""
    return [
        replace(change, old=texts.get(change.old_blob or ""), new=texts.get(change.blob or "")) for change in changes
    ]
