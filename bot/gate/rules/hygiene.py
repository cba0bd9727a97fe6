"""The change does not weaken the tests, and holds nothing that was left in by mistake."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.contract.ordered import union
from bot.contract.patterns import PatternSet
from bot.contract.surfaces import is_test_config
from bot.gate.case import Case
from bot.gate.facts import ChangedFile, Pull
from bot.gate.findings import Finding, blocked, note, review_item
from bot.gate.reads import ReviewOfTests, Snapshot
from bot.gate.rules import Rule
from bot.gate.state.attempts import RUNNING
from bot.testsuite.diff.by_line import flags_by_line
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.flags import Flag, Kind, Reason, Review
from bot.testsuite.diff.languages import is_test_code

_NOTED_KINDS = (Kind.SNAPSHOT, Kind.SUPPRESSION, Kind.UNTESTED, Kind.EXPECTATION, Kind.STUB, Kind.DEPENDENCY)
_NOTED_REASONS = (
    Reason.REMOVED_WITH_CODE,
    Reason.CASES_REMOVED_WITH_CODE,
    Reason.ASSERTIONS_REMOVED_WITH_CODE,
    Reason.RUN_CHANGED,
)


def check(case: Case) -> Iterator[Finding]:
    # Some files hold markers on purpose; `allow` with the commit says so.
    marked = [file.path for file in case.diff.files if _has_conflict_markers(file)]
    if conflicted := [path for path in marked if not case.grants.pins(path, case.diff.blobs)]:
        yield blocked("hygiene.conflict_markers", paths=conflicted)
    files = _not_ignored(case)
    yield from _about_tests(case, files)
    if settings := [file.path for file in files if is_test_config(file.path)]:
        yield note("hygiene.test_config", paths=settings)
    if untidy := [file.path for file in files if _has_trailing_whitespace(file)]:
        yield note("hygiene.whitespace", paths=untidy)


def _about_tests(case: Case, files: Sequence[ChangedFile]) -> Iterator[Finding]:
    changes = list(map(as_change, files))
    if case.tests is None:
        # The patches alone give a rough idea, which is not worth a review.
        flags = list(flags_by_line([change for change in changes if is_test_code(change.old_path)], changes))
        asks_review = [False] * len(flags)
    else:
        is_whole = len(files) == len(case.diff.files)  # else a test or its code may have changed in an ignored path
        flags = [flag for flag in case.tests.flags if is_whole or flag.kind not in (Kind.UNTESTED, Kind.EXPECTATION)]
        asks_review = list(_ask_for_review(flags, changes, PatternSet(case.policy.hygiene.notes)))
    groups = defaultdict(list)
    for flag, is_item in zip(flags, asks_review, strict=True):
        groups[flag.kind, is_item].append(flag)
    for (kind, is_item), found in groups.items():
        paths = union([flag.path] for flag in found)
        yield (review_item if is_item else note)(f"hygiene.{kind}", paths=paths, flags=found, is_item=is_item)


def _ask_for_review(flags: Sequence[Flag], changes: Sequence[Change], noted: PatternSet) -> Iterator[bool]:
    old_paths = {change.path: change.old_path for change in changes}
    for flag in flags:
        is_harmless = flag.kind in _NOTED_KINDS or flag.reason in _NOTED_REASONS or flag.in_new_file
        yield not (is_harmless or _covers(noted, flag.path, old_paths.get(flag.path)))


def _covers(patterns: PatternSet, path: str, previous: str | None) -> bool:
    """Moving a file to a lenient place must not hide what was done to it on the way."""
    return patterns.matches(path) and patterns.matches(previous or path)


def _not_ignored(case: Case) -> list[ChangedFile]:
    ignored = PatternSet(case.policy.hygiene.ignore)
    return [file for file in case.diff.files if not _covers(ignored, file.path, file.previous)]


def _added_lines(file: ChangedFile) -> Iterator[str]:
    return (line[1:].removesuffix("\r") for line in file.changed_lines() if line[0] == "+")


def _has_conflict_markers(file: ChangedFile) -> bool:
    return any(line.startswith(("<<<<<<< ", ">>>>>>> ")) for line in _added_lines(file))


def _has_trailing_whitespace(file: ChangedFile) -> bool:
    is_prose = file.path.lower().endswith((".md", ".rst", ".txt"))
    return not is_prose and any(line.endswith((" ", "\t")) for line in _added_lines(file))


def as_change(file: ChangedFile) -> Change:
    change = Change(file.path, file.previous, file.patch, blob=file.blob)
    if file.blob is None:
        return replace(change, status="removed")
    return replace(change, status="added") if (file.patch or "").startswith("@@ -0,0 ") else change


def read_test_changes(case: Case, snapshot: Snapshot[Pull]) -> Review | None:
    """Only an override opens the gate in mid-run, and the next push would outdate what was read."""
    if case.lifecycle.state is RUNNING and not case.for_this_commit("override"):
        return None
    return snapshot[ReviewOfTests(case.diff.base, tuple(map(as_change, _not_ignored(case))))]


RULE = Rule("hygiene", check, order=140, stage="Work", waits_for_agent=True)
