"""Signs that the tests were weakened, or that the diff is unfinished."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from bot.contract.surfaces import is_test_config, is_test_file
from bot.gate.case import Case
from bot.gate.facts import ChangedFile, Pull
from bot.gate.findings import Finding, blocked, note
from bot.gate.reads import ReviewOfTests
from bot.gate.rules import Rule
from bot.gate.snapshot import Snapshot
from bot.gate.state.attempts import RUNNING
from bot.testsuite.diff.changes import Change

_SKIP_MARKER = re.compile(
    r"\b(?:it|test|describe|context|suite)\.(?:skip|only|todo)\b|\b[xf](?:it|describe)\(|\bxtest\("
    r"|\bpytest\.(?:mark\.)?(?:skip|skipif|xfail)\b|\bunittest\.(?:skip|expectedFailure)|\bskipTest\("
    r"|\bt\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b|\[Ignore\b|\bmarkTestSkipped\("
)
_ORDER = ("tests_deleted", "tests_skipped", "test_config", "whitespace")


def check(case: Case) -> Iterator[Finding]:
    found = defaultdict(list)
    for file in case.diff.files:
        for sign in _signs(file):
            found[sign].append(file.path)
    # Some files hold markers on purpose; `allow` with the commit says so.
    if conflicted := [path for path in found["conflict"] if not case.grants.pins(path, case.diff.blobs)]:
        yield blocked("hygiene.conflict_markers", paths=conflicted)
    yield from (note(f"hygiene.{sign}", paths=found[sign]) for sign in _ORDER if found[sign])


def _signs(file: ChangedFile) -> Iterator[str]:
    added = [line[1:].removesuffix("\r") for line in file.changed_lines() if line[0] == "+"]
    if any(line.startswith(("<<<<<<< ", ">>>>>>> ")) for line in added):
        yield "conflict"
    if is_test_file(file.previous or file.path) and (file.blob is None or not is_test_file(file.path)):
        yield "tests_deleted"
    is_prose = file.path.lower().endswith((".md", ".rst", ".txt"))
    if not is_prose and any(map(_SKIP_MARKER.search, added)):
        yield "tests_skipped"
    if is_test_config(file.path):
        yield "test_config"
    if not is_prose and any(line.endswith((" ", "\t")) for line in added):
        yield "whitespace"


def _changes(case: Case) -> tuple[Change, ...]:
    return tuple(map(_as_change, case.diff.files))


def _as_change(file: ChangedFile) -> Change:
    change = Change(file.path, file.previous, file.patch, blob=file.blob)
    if file.blob is None:
        return replace(change, status="removed")
    return replace(change, status="added") if (file.patch or "").startswith("@@ -0,0 ") else change


def _with_review(case: Case, snapshot: Snapshot[Pull]) -> Case:
    """Only an override opens the gate in mid-run, and the next push would outdate what was read."""
    if case.life.state is RUNNING and not case.for_this_commit("override"):
        return case
    return replace(case, tests=snapshot[ReviewOfTests(case.diff.base, _changes(case))])


RULE = Rule("hygiene", check, order=140, stage="Work", waits_for_agent=True, rests_on=_with_review)
