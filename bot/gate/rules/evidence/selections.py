"""Whether the tests that a command names exist, so that a run of the whole suite ran them."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from bot.contract.patterns import PatternSet, choices_of
from bot.contract.regex import regex
from bot.gate.case import Case
from bot.gate.facts import Pull
from bot.gate.reads import File, FilesIn, Snapshot
from bot.testsuite.diff.languages import is_collected, is_test_code
from bot.workflows.narrowing import Selection

_PYTEST_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_TEST_PATHS = regex(r"^testpaths *[=:] *(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_LEFT_OUT = regex(r"(?:--ignore|--deselect)(?:[= ]|[\"'],\s*[\"'])([\w./:-]+)")
_JS_SETTINGS = regex(r"package\.json|(?:jest|vitest|vite)\.config\.\w+")
_JS_LEFT_OUT = regex(r"(?:testPathIgnorePatterns|\bexclude)[\"']?: *\[([^\]]*)\]")
_COVERAGE = regex(r"\bcoverage[\"']?: *\{(?:[^{}]|\{[^{}]*\})*\}")
_QUOTED = regex(r"[\"']([^\"'\n]+)[\"']")
_RSPEC_OPTION = regex(r"""(?<!\S)(--exclude-pattern|--default-path|--tag|-t)[= ]+("[^"]*"|'[^']*'|\S+)""")
_SKIPPED_BY_GO = regex(r"(?:^|/)(?:[_.][^/]*|testdata|vendor)/")


def existing(selections: Iterable[Selection], case: Case, snapshot: Snapshot[Pull]) -> frozenset[Selection]:
    """Those that pick out a test in the candidate. None does if GitHub will not list the repository's files."""
    if not (wanted := set(selections)):
        return frozenset()
    # The merge base's list stays cached from push to push.
    blobs = case.diff.blobs
    paths = [path for path in snapshot[FilesIn(case.diff.base)] or () if path not in blobs]
    paths += [path for path, blob in blobs.items() if blob]
    return frozenset(selection for selection in wanted if _exists(selection, paths, case, snapshot))


def _exists(selection: Selection, paths: Sequence[str], case: Case, snapshot: Snapshot[Pull]) -> bool:
    folder = "" if selection.directory == "." else f"{selection.directory}/"
    inside = [path.removeprefix(folder) for path in paths if path.startswith(folder)]

    def read(path: str) -> str:
        sha = case.pull.head if folder + path in case.diff.blobs else case.diff.base
        return snapshot[File(folder + path, sha)] or ""

    if selection.selects == "package":
        return _is_in_the_module(selection, inside)
    if selection.tool.startswith("cargo"):
        # Its filter is a part of a module's path or of a test's name.
        added = (line for file in case.diff.files if file.path.endswith(".rs") for line in file.changed_lines())
        names = [*(path for path in inside if path.endswith(".rs")), *(line for line in added if line[0] == "+")]
        return all(any(part in name for name in names) for part in selection.target.split("::"))
    target, *names = selection.target.split("::")
    target = posixpath.normpath(target)
    tests = [path for path in inside if is_collected(path) or (is_test_code(path) and not path.endswith(".py"))]
    if selection.selects == "filter":
        found = [path for path in tests if target.lower() in path.lower()]
        left_out = _left_out_in_js(read(name) for name in inside if found and _JS_SETTINGS.fullmatch(name))
        return any(not any(fnmatchcase(f"/{path}", pattern) for pattern in left_out) for path in found)
    if not (tests := [path for path in tests if _is_under(path, target)]):
        return False
    if selection.tool == "rspec":
        return _is_run_by_rspec(selection, tests, read)
    if selection.tool == "pytest":
        settings = "\n".join(read(name) for name in _PYTEST_SETTINGS if name in inside)
        if _is_left_out_by_pytest(selection, settings):
            return False
    return all(re.search(rf"\b(?:def|class) {re.escape(name)}\b", read(target)) for name in names)


def _is_under(path: str, folder: str) -> bool:
    folder = posixpath.normpath(folder)
    return folder in (".", path) or path.startswith((f"{folder}/", f"{folder}::"))


def _is_left_out_by_pytest(selection: Selection, settings: str) -> bool:
    """A path on the command line is run whatever `testpaths` says, so a plain run may never reach it."""
    target = posixpath.normpath(selection.target)
    listed = None if selection.within else _TEST_PATHS.search(settings)
    roots = [root.partition("*")[0] for root in re.findall(r"[\w./*-]+", listed[1])] if listed else []
    is_outside = bool(roots) and not any(_is_under(target, root) for root in roots)
    return is_outside or any(_is_under(target, path) for path in _LEFT_OUT.findall(settings))


def _is_run_by_rspec(selection: Selection, specs: Sequence[str], read: Callable[[str], str]) -> bool:
    """Whether a plain run reaches any of the specs, given `.rspec`. Tags are looked for only in a named file."""
    options = [(name, value.strip("\"'")) for name, value in _RSPEC_OPTION.findall(read(".rspec"))]
    root = selection.within or dict(options).get("--default-path", "spec")
    globs = choices_of("{" + dict(options).get("--exclude-pattern", "").replace(" ", "") + ",}")
    left_out = PatternSet([*globs, *(posixpath.join(root, glob) for glob in globs)])
    if specs == [posixpath.normpath(selection.target)]:
        groups = re.findall(r"^(?:RSpec\.)?(?:describe|feature)\b(.*)", read(specs[0]), re.MULTILINE)
        tags = [set(re.findall(r"\w+", value)) for _, value in options if value.startswith("~")]
        if any(tag <= set(re.findall(r"\w+", group.partition(",")[2])) for tag in tags for group in groups):
            return False
    return any(_is_under(path, root) and not left_out.matches(path) for path in specs)


def _left_out_in_js(settings: Iterable[str]) -> list[str]:
    """Jest's regular expressions and Vitest's globs, each roughly, as a wildcard pattern."""
    lists = (found for text in settings for found in _JS_LEFT_OUT.findall(_COVERAGE.sub("", text)))
    entries = (entry.replace("\\", "") for found in lists for entry in _QUOTED.findall(found))
    return [
        "*" + re.sub(r"<rootDir>|^\.(?=/)|\*\*|(?<=/)\.\*|[$^]", "*", entry).replace("/*/", "/*") + "*"
        for entry in entries
    ]


def _is_in_the_module(selection: Selection, paths: Sequence[str]) -> bool:
    """Go's `./...` stops at a folder with a `go.mod` of its own."""
    package, root = (posixpath.normpath(name.removesuffix("/...")) for name in (selection.target, selection.within))
    modules = [posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) == "go.mod"]
    if any(_is_under(package, module) and not _is_under(root, module) for module in modules):
        return False
    folders = {posixpath.dirname(path) or "." for path in paths if path.endswith(".go")}
    is_there = any(_is_under(name, package) for name in folders) if "..." in selection.target else package in folders
    return is_there and (package == "." or not _SKIPPED_BY_GO.search(f"{package}/"))
