"""What paths and added lines show by themselves: stray files, snapshots, lint suppressions, and code without tests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bot.testsuite.diff.changes import MAX_LINE_CHARS, Change
from bot.testsuite.diff.flags import Flag, Reason, quote
from bot.testsuite.diff.languages import is_code, is_snapshot, is_test_path

# A match ends with the folder where it names one, so that a folder is one flag.
_STRAY_FOLDERS = {
    Reason.ENVIRONMENT: r"node_modules|\.?venv|site-packages|\.tox|\.nox|__pycache__|\.(?:mypy|ruff|pytest)_cache"
    r"|\.gradle",
    Reason.RESULTS: r"TestResults|test-results|playwright-report|htmlcov|lcov-report|\.nyc_output|surefire-reports"
    r"|allure-results|BenchmarkDotNet\.Artifacts",
    Reason.PACKAGE: r"[^/]+\.egg-info|(?:bin|obj)/(?:Debug|Release)|target/(?:debug|release|classes)",
}
_STRAY_NAMES = {
    Reason.BACKUP: r".*\.(?:bak|backup|orig|rej|old|tmp|sw[op])\d*|.*~|.*\.(?:bak|backup|orig)\.\w+|\.DS_Store"
    r"|Thumbs\.db",
    Reason.LOG: r".*\.(?:log|binlog)(?:\.\d+)?|nohup\.out|core\.\d+|(?:test|build|debug)[_-](?:output|log)\.txt",
    Reason.PACKAGE: r".*\.(?:whl|nupkg|snupkg|tgz|gem|deb|rpm|pyc|vsix|egg)",
    Reason.RESULTS: r"\.coverage|coverage\.(?:xml|out)|coverage-final\.json|lcov\.info|junit\.xml"
    r"|.*\.(?:trx|snap\.new)|.*\.received\.\w+|\.phpunit\.result\.cache",
}
_KEPT_ON_PURPOSE = re.compile(
    r"(?i)(?:^|/)(?:_*fixtures?_*|test_?data|test-data|resources|samples?|examples?|vendor|data)/"
)
_SUPPRESSION = re.compile(
    r"(?:#|//|/\*) ?(?:noqa|type: ?ignore|pyright: ?ignore|pylint: ?disable|ruff: ?noqa|nosec"
    r"|pragma: no cover|eslint-disable|biome-ignore|oxlint-disable"
    r"|@ts-(?:ignore|nocheck|expect-error)|nolint|NOLINT|lint:ignore|rubocop: ?(?:disable|todo)"
    r"|@phpstan-ignore|phpcs:(?:ignore|disable)|(?:istanbul|c8|v8) ignore"
    r"|swiftlint:disable|shellcheck disable|NOSONAR)"
    r"|^\s*(?:#pragma warning disable|@Suppress(?:Warnings)?\(|#!?\[allow\(|\[SuppressMessage)"
)
_NOT_CODE = re.compile(r"\s*(?:$|//|#|/?\*)")


def stray_files(changes: Sequence[Change]) -> Iterator[Flag]:
    fresh = (change.path for change in changes if change.status == "added" or change.previous)
    for (reason, path), count in Counter(filter(None, map(_stray, fresh))).items():
        yield Flag(reason, path, count=count)


def is_stray(path: str) -> bool:
    return _stray(path) is not None


def _stray(path: str) -> tuple[Reason, str] | None:
    for reason, folders in _STRAY_FOLDERS.items():
        if found := re.search(rf"(?:^|/)(?:{folders})/", path):
            return None if _KEPT_ON_PURPOSE.search(path, 0, found.start() + 1) else (reason, path[: found.end()])
    name = path.rpartition("/")[2]
    reasons = (reason for reason, names in _STRAY_NAMES.items() if re.fullmatch(names, name))
    return next(
        ((reason, path) for reason in reasons if reason is Reason.BACKUP or not _KEPT_ON_PURPOSE.search(path)), None
    )


def changed_snapshots(changes: Sequence[Change]) -> Iterator[Flag]:
    """A snapshot that only gained lines belongs to a new test, as a rule."""
    for change in changes:
        if is_snapshot(change.path) and change.status == "modified" and (change.patch is None or change.removed):
            yield Flag(Reason.SNAPSHOT_CHANGED, change.path)


def suppressions(changes: Sequence[Change]) -> Iterator[Flag]:
    code = [change for change in changes if is_code(change.path) and not is_stray(change.path)]
    had = Counter(found for change in code for line in change.removed if (found := _suppression(line.text)))
    for change in code:
        for line in change.added:
            if found := _suppression(line.text):
                had[found] -= 1
                if had[found] < 0:
                    yield Flag(Reason.SUPPRESSION_ADDED, change.path, line.number, after=found)


def _suppression(line: str) -> str:
    found = _SUPPRESSION.search(line, 0, MAX_LINE_CHARS)
    is_in_string = found and any(line.count(mark, 0, found.start()) % 2 for mark in "\"'`")
    return quote(line[found.start() :]) if found and not is_in_string else ""


def untested_code(changes: Sequence[Change]) -> Iterator[Flag]:
    if any(is_test_path(change.path) or is_snapshot(change.path) for change in changes):
        return
    code = [change for change in changes if is_code(change.path) and not is_stray(change.path)]
    if paths := [each.path for each in code if not all(_NOT_CODE.match(line.text) for line in each.added)]:
        yield Flag(Reason.NO_TEST_CHANGED, paths[0], count=len(paths))
