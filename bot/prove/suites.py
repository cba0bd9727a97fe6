"""Finds which tests a change touches, which runner runs them, and in which folder."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from posixpath import basename, dirname, join, relpath

from bot.contract.patterns import PatternSet
from bot.prove.runners import GO_TEST, JEST, NODE_TEST, PYTEST, VITEST, Runner, runner_called_by
from bot.prove.source import grammar_of
from bot.testsuite.reports.model import CaseResult

SELECTION = "{tests}"
MAX_OPTION_CHARS = 20_000  # past this, tests are repeated by file and not by name

_DATA = PatternSet(("**/{testdata,fixtures,__fixtures__,__mocks__,node_modules,vendor}/**",))
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_tests?\.py|tests?\.py")
_SCRIPT_TEST = re.compile(r"^\s*(?:await\s+|void\s+)?(?:it|test|describe|suite)(?:\.\w+)*\s*[(`]", re.MULTILINE)
_OTHER_TEST = re.compile(r".*(?:[._-](?:test|spec)|Tests?|Spec)\.(?:java|kt|scala|cs|rb|php|rs|swift|exs|c|cc|cpp)")
_IMPORTED = re.compile(r"""['"](vitest|@jest/globals|node:test|@playwright/test|bun:test)['"]""")
_BY_IMPORT = {"vitest": VITEST, "@jest/globals": JEST, "node:test": NODE_TEST}
_PYTHON_SETTINGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")
_CONFIGURATIONS = {VITEST: ("vitest.config", "vitest.workspace"), JEST: ("jest.config",)}
_EXTENSIONS = ("ts", "js", "mts", "mjs", "cts", "cjs", "json")
# The options of a project's test script without which its tests may not load.
_NEEDED_OPTION = re.compile(
    r"(?<!\S)(?:(?:--config|-c|--import|--require|-r|--loader|--env|--environment|--conditions)[= ][\w@./:-]+"
    r"|--experimental-(?!test-coverage)[\w-]+|--globals|--dom)(?!\S)"
)
_VARIABLE = re.compile(r"""(?<!\S)[A-Z_]+=(?:[\w./=-]+|"[\w ./=-]*"|'[\w ./=-]*')(?!\S)""")


@dataclass(frozen=True)
class Suite:
    """Tests that one command runs."""

    folder: str  # from the repository's root; empty for the root itself
    command: str  # for a shell. It may hold `SELECTION`
    runner: Runner | None
    files: tuple[str, ...]  # from `folder`
    report: str | None = None  # a glob, if the user's command writes its own

    def shown_from(self, here: str) -> str:
        """As someone in the folder `here` would type it."""
        folder = relpath(self.folder or ".", here or ".")
        return self.command_for() if folder == "." else f"(cd {shlex.quote(folder)} && {self.command_for()})"

    def command_for(self, options: Sequence[str] = (), cases: Sequence[CaseResult] = ()) -> str:
        """With `cases`, it runs as few other tests as the runner allows."""
        command, runner, files = self.command, self.runner, self.files
        if runner is None:
            return command.replace(SELECTION, shlex.join(f"./{path}" for path in files))
        calls = list(runner.call.finditer(command.partition(SELECTION)[0]))
        at = calls[-1].end() if calls else len(command.partition(SELECTION)[0])
        if ends_in_quotes(command[:at]):
            # As in `sh -c "jest"`, where our own quotes would not hold.
            options = [option for option in options if shlex.quote(option) == option]
        elif cases and SELECTION in command:
            files = tuple(path for path in files if any(runner.holds(path, case) for case in cases)) or files
            by_name = runner.name_options(cases) if all(case.name and case.failure != "load" for case in cases) else []
            options = [*options, *by_name] if len("".join(by_name)) < MAX_OPTION_CHARS else options
        # Quoted names go in last, so that nothing in one is taken for the runner or for the placeholder.
        before, after = (
            part.replace(SELECTION, shlex.join(runner.arguments(files))) for part in (command[:at], command[at:])
        )
        return " ".join(filter(None, (before.rstrip(), shlex.join(options), after.lstrip())))


class Project:
    """A checkout of the candidate, read for what it says of its tests."""

    def __init__(self, root: Path, paths: Collection[str]) -> None:
        self._root, self._paths = root, paths

    def selection(self, changed: Iterable[str], named: PatternSet) -> list[str]:
        """The test files that changed, those whose snapshots or data did, and those that the user named."""
        wanted = {*changed, *filter(named.matches, self._paths)}
        wanted |= {owner for path in wanted for owner in self._owners_of(path)}
        return [path for path in sorted(wanted) if path in self._paths and self._is_test(path)]

    def suites(self, selection: Iterable[str]) -> tuple[list[Suite], list[str]]:
        """The suites, and the files whose runner is not known."""
        groups, unknown = defaultdict(list), []
        for path in selection:
            if found := self._runner_of(path):
                groups[found].append(relpath(path, found[1] or "."))
            else:
                unknown.append(path)
        return [
            Suite(folder, f"{self._command(runner, folder)} {SELECTION}", runner, tuple(files))
            for (runner, folder), files in groups.items()
        ], unknown

    def users_suite(self, command: str, report: str | None, folder: str, selection: Sequence[str]) -> Suite:
        """The runner is the one that the command calls, or else the one that the selection has."""
        by_path = {path: found and found[0] for path in selection for found in [self._runner_of(path)]}
        runner, usual = runner_called_by(command), set(by_path.values())
        if runner is None and report is None and SELECTION in command and len(usual) == 1:
            runner = usual.pop()
        chosen = [path for path in selection if runner is None or by_path[path] in (runner, None)]
        chosen = [path for path in chosen if runner is None or grammar_of(path) in runner.grammars]
        files = tuple(relpath(path, folder or ".") for path in chosen) if SELECTION in command else ()
        return Suite(folder, command, runner, files, report)

    def _owners_of(self, path: str) -> Iterator[str]:
        if "/__snapshots__/" in f"/{path}":
            yield f"/{path}".replace("/__snapshots__/", "/")[1:].removesuffix(".snap")
        if "/testdata/" in f"/{path}":
            package = f"/{path}".partition("/testdata/")[0][1:]
            yield from (other for other in self._paths if other.endswith("_test.go") and dirname(other) == package)

    def _is_test(self, path: str) -> bool:
        if _DATA.matches(path):
            return False
        if grammar_of(path) in JEST.grammars:
            return bool(re.search(r"[._-](?:test|spec)\.\w+$", path) or _SCRIPT_TEST.search(self._text(path)))
        return path.endswith("_test.go") or bool(_PYTHON_TEST.fullmatch(basename(path)) or _OTHER_TEST.fullmatch(path))

    def _runner_of(self, path: str) -> tuple[Runner, str] | None:
        """The runner, and the folder to run it in."""
        if path.endswith(".py"):
            return PYTEST, self._folder_with(path, *_PYTHON_SETTINGS)
        if path.endswith(".go"):
            return GO_TEST, self._folder_with(path, "go.mod")
        if grammar_of(path) is None:
            return None
        imported = _IMPORTED.search(self._text(path))
        runners = [_BY_IMPORT.get(imported[1])] if imported else [VITEST, JEST]
        for folder in _folders_above(path):
            if runner := next((runner for runner in runners if runner and self._uses(runner, folder)), None):
                return runner, folder
        if imported and runners[0]:
            return runners[0], self._folder_with(path, "package.json")
        return None

    def _uses(self, runner: Runner, folder: str) -> bool:
        names = (f"{name}.{extension}" for name in _CONFIGURATIONS.get(runner, ()) for extension in _EXTENSIONS)
        if self._has(folder, *names) or self._script(runner, folder):
            return True
        name = runner.command.split()[0]
        return runner is not NODE_TEST and bool(re.search(rf'"{name}"\s*:', self._text(join(folder, "package.json"))))

    def _script(self, runner: Runner, folder: str) -> str:
        """The part of the package's scripts that calls the runner, from `test` if that one does."""
        try:
            scripts = json.loads(self._text(join(folder, "package.json")))["scripts"]
            lines = [
                scripts[name] for name in sorted(scripts, key=lambda name: (not name.startswith("test"), len(name)))
            ]
            parts = [part for line in lines for part in re.split(r"&&|\|\||;", line)]
        except (ValueError, LookupError, TypeError):
            return ""
        return next((part for part in parts if runner.call.search(part)), "")

    def _command(self, runner: Runner, folder: str) -> str:
        if runner is PYTEST:
            # The project's own coverage would stop ours, and fail a part of the tests for covering too little.
            is_covered = any(re.search(r"--cov\b", self._text(join(folder, name))) for name in _PYTHON_SETTINGS)
            return f"{runner.command} --no-cov" if is_covered else runner.command
        script, command = self._script(runner, folder), runner.command
        variables, options = _VARIABLE.findall(script), _NEEDED_OPTION.findall(script)
        if runner is not NODE_TEST and "--experimental-vm-modules" in options:
            options.remove("--experimental-vm-modules")
            variables.append("NODE_OPTIONS=--experimental-vm-modules")
        if launcher := re.search(r"react-scripts test|^\s*tsx(?= .*--test\b)", script):
            command = "tsx --test" if launcher[0].strip() == "tsx" else launcher[0]
        return " ".join([*variables, command, *options])

    def _folder_with(self, path: str, *names: str) -> str:
        return next((folder for folder in _folders_above(path) if self._has(folder, *names)), "")

    def _has(self, folder: str, *names: str) -> bool:
        return any(join(folder, name) in self._paths for name in names)

    def _text(self, path: str) -> str:
        file = self._root / path
        return file.read_text("utf-8-sig", "replace") if path in self._paths and file.is_file() else ""


def ends_in_quotes(start_of_command: str) -> bool:
    try:
        shlex.split(start_of_command, comments=True)
    except ValueError:
        return True
    return False


def _folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := dirname(path))
