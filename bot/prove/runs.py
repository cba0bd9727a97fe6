"""Runs the selected tests on one version of the code, and reads their results."""

import glob
import os
import shlex
import shutil
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import relpath

from bot.git.process import UsageError
from bot.git.scratch import temporary_folder
from bot.prove.checkout import Checkout, Version
from bot.prove.coverage import Coverage, add_coverage
from bot.prove.isolation import environment_for, tool_folders
from bot.prove.process import run_command
from bot.prove.runners import COVERAGE, PYTEST, REPORT
from bot.prove.source import grammar_of
from bot.prove.suites import SELECTION, Suite
from bot.prove.trials import Trial
from bot.testsuite.reports.model import CaseResult, ReadingBudget, ReportError, short_name
from bot.testsuite.reports.reader import read_report

DEFAULT_RUNS, DEFAULT_SECONDS, DEFAULT_BUDGET = 3, 1800, 300

_LAST_LINES, _LAST_CHARS = 30, 10_000  # of a command's output, shown when it went wrong
_NOT_FOUND = 127


@dataclass(frozen=True)
class ProofRequest:
    """What the user asked for. What they left out is found from the repository."""

    target: str | None = None
    candidate: str = "HEAD"
    command: str | None = None
    report: str | None = None
    setup: str | None = None
    tests: tuple[str, ...] = ()
    runs: int = DEFAULT_RUNS
    seconds: int = DEFAULT_SECONDS  # for each command
    budget: int = DEFAULT_BUDGET  # seconds for emptying functions
    is_verbose: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)  # what the tests get in place of our own variables


@dataclass(frozen=True)
class Progress:
    say: Callable[[str], object]  # one line of our own
    relay: Callable[[str], object]  # a piece of a command's output


@dataclass
class Runs:
    _request: ProofRequest
    _checkout: Checkout
    _tree: Path | None
    _here: str  # the folder that the user is in, from the root of their tree
    suites: list[Suite]
    _progress: Progress

    def __post_init__(self) -> None:
        self.coverage: Coverage = {}
        self.unmeasured: set[Suite] = set()  # those whose coverage was wanted, and could not be had
        self.dropped: list[Suite] = []  # those that cannot run here, though others can
        self._needs_setup = True
        self._seen: dict[str, tuple[Suite, CaseResult]] = {}  # by id, as the suite's own report has the test
        self._is_monorepo = len({suite.folder for suite in self.suites}) > 1

    def run(
        self,
        version: Version,
        *,
        only: Collection[str] = (),
        edits: Mapping[str, str] | None = None,
        seconds: float | None = None,
        covering: Collection[str] = (),
    ) -> Trial:
        """`only` holds the ids of the tests that matter. `covering` holds the paths to measure coverage of."""
        limit = min(seconds or self._request.seconds, self._request.seconds)
        self._needs_setup |= self._checkout.hold(version, edits or {})
        if self._request.setup and self._needs_setup and (failure := self._set_up(self._request.setup)):
            return replace(failure, is_unbuilt=version == "base" and failure.trouble == "setup_failed")
        is_first, trials = not self._seen, {}
        for suite in self.suites:
            cases = [case for owner, case in map(self._seen.__getitem__, only) if owner == suite]
            if cases or not only:
                trials[suite] = self._run_suite(suite, version, cases, limit, covering)
        if is_first and any(trial.passed for trial in trials.values()):
            self.dropped = [suite for suite, trial in trials.items() if trial.trouble == "no_report"]
            self.suites = [suite for suite in self.suites if suite not in self.dropped]
        return Trial.joined([trial for suite, trial in trials.items() if suite in self.suites])

    def _set_up(self, command: str) -> Trial | None:
        with temporary_folder() as output:
            try:
                exit_code = self._execute(command, self._here, output / "log", self._request.seconds)
            except TimeoutError:
                return _timed_out(self._request.seconds, output)
            self._needs_setup = bool(exit_code)
            failure = Trial(trouble="setup_failed", detail=f"It exited with {exit_code}.", output=_tail(output))
            return failure if exit_code else None

    def _run_suite(
        self, suite: Suite, version: Version, cases: Sequence[CaseResult], seconds: float, covering: Collection[str]
    ) -> Trial:
        runner, folder = suite.runner, self._folder(suite.folder)
        present = replace(suite, files=tuple(path for path in suite.files if (folder / path).exists()))
        if SELECTION in suite.command and not present.files:
            return Trial()
        if measured := _measurable(suite, covering):
            self.unmeasured.add(suite)
        with temporary_folder() as output:
            command = present.command_for(self._options(suite, output, measured), cases)
            variables = self._python_coverage(output) if measured and runner in (PYTEST, None) else {}
            stale, started = _stamps(suite.report, folder), time.monotonic()
            try:
                exit_code = self._execute(command, suite.folder, output / "log", seconds, variables)
            except TimeoutError:
                return _timed_out(seconds, output)
            took = time.monotonic() - started
            if suite.report:
                written = [path for path, stamp in _stamps(suite.report, folder).items() if stale.get(path) != stamp]
            else:
                written = [*filter(Path.exists, [output / ("log" if runner and runner.prints_report else REPORT)])]
            trial = self._read(suite, written, exit_code)
            if measured and trial.cases:
                self._read_coverage(suite, output, measured)
            if version != "candidate" and trial.trouble == "no_report":
                # Such as a conftest.py or a build that needs the new code.
                trial = replace(trial, is_unbuilt=True)
            return replace(trial, seconds=took, output=runner.readable(_tail(output)) if runner else _tail(output))

    def _options(self, suite: Suite, output: Path, measured: Sequence[str]) -> list[str]:
        """What we add to the command. One that the user wrote gets as little as possible."""
        if (runner := suite.runner) is None:
            return []
        options = [] if suite.report else runner.report_options(output)
        if measured:
            options += runner.coverage_options(output, [relpath(path, suite.folder or ".") for path in measured])
        if not self._request.command:
            options += [
                *runner.cache_options(self._checkout.root.parent),
                *(() if measured else runner.without_coverage),
            ]
        return options

    def _read(self, suite: Suite, reports: Sequence[Path], exit_code: int) -> Trial:
        cases: list[CaseResult] = []
        budget, others, root = ReadingBudget(), [], self._checkout.root
        for path in reports:
            try:
                with path.open("rb") as stream:
                    if suite.runner and not suite.report:
                        cases += suite.runner.read(stream, root / suite.folder)
                    else:
                        cases += read_report(stream, budget=budget).cases
            except ReportError as error:
                others.append(path)
                # A wide pattern also takes in files such as coverage.xml.
                if suite.report and (error.kind != "not_a_report" or others == reports):
                    return Trial(trouble="unreadable_report", detail=f"{path.name}: {error}")
            else:
                # Gradle would find its output up to date, and not run the tests again.
                if path.is_relative_to(root):
                    path.unlink()
        if others == reports:
            cause = "A program was not found." if exit_code == _NOT_FOUND else f"The command exited with {exit_code}."
            return Trial(trouble="no_report", detail=cause)
        return Trial.of([self._named(suite, case) for case in cases], exit_code)

    def _named(self, suite: Suite, case: CaseResult) -> CaseResult:
        """With an id that is the same in every checkout, and that no other package's test has."""
        name = case.id.replace(f"{self._checkout.root}{os.sep}", "")
        if self._is_monorepo and suite.folder:
            name = short_name(f"{suite.folder}: {name}")
        self._seen.setdefault(name, (suite, case))
        return replace(case, id=name)

    def _python_coverage(self, output: Path) -> dict[str, str]:
        settings = f"[run]\nparallel = true\ndata_file = {output}/data\ninclude = {self._checkout.root.parent}/*\n"
        (output / "coveragerc").write_text(f"{settings}disable_warnings = no-data-collected\n", "utf-8")
        return {"COVERAGE_PROCESS_START": str(output / "coveragerc"), "CHECKPOINT_PROVE_COVERAGE": str(output)}

    def _read_coverage(self, suite: Suite, output: Path, paths: Collection[str]) -> None:
        root = self._checkout.root
        if (output / "python").exists():
            files = [str(root / path) for path in paths]
            # The Python that ran the tests is known to have coverage.
            python = (output / "python").read_text("utf-8")
            command = [python, str(Path(__file__).parent / "startup/write_lcov.py"), str(output), *files]
            with suppress(TimeoutError):
                self._execute(shlex.join(command), suite.folder, output / "lcov.log", self._request.seconds)
        for file in filter(Path.exists, (output / COVERAGE, output / "coverage" / COVERAGE)):
            self.unmeasured.discard(suite)
            if suite.runner and suite.runner.omits_unloaded_files:
                self.coverage = {path: {} for path in paths} | self.coverage
            add_coverage(self.coverage, file.read_text("utf-8", "replace"), root / suite.folder, root)

    def _execute(
        self, command: str, place: str, log: Path, seconds: float, variables: Mapping[str, str] | None = None
    ) -> int:
        root, folder, request = self._checkout.root, self._folder(place), self._request
        # What --setup installed was built from this checkout, and may hold compiled parts.
        packages = () if request.setup else self._checkout.python_packages()
        environment = environment_for(self._tree, root, request.environment, packages)
        # A command of the user's own means what it does in their shell, so there the project's tools come last.
        tools, path = [*map(str, tool_folders(self._tree, root, folder))], environment.get("PATH", os.defpath)
        path = os.pathsep.join([path, *tools] if request.command or command == request.setup else [*tools, path])
        if not request.command and command.startswith("python ") and not shutil.which("python", path=path):
            command = command.replace("python", "python3", 1)
        if request.is_verbose:
            self._progress.say(f"$ {command}")
        with log.open("w", encoding="utf-8") as stream:

            def show(text: str) -> None:
                stream.write(text)
                if request.is_verbose:
                    self._progress.relay(text)

            return run_command(command, folder, {**environment, "PATH": path, **(variables or {})}, show, seconds)

    def _folder(self, place: str) -> Path:
        folder = self._checkout.root / place
        if not folder.resolve().is_relative_to(self._checkout.root):
            raise UsageError(f"In one of the commits, {place} is a link out of the repository. Run from the root.")
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _measurable(suite: Suite, paths: Collection[str]) -> list[str]:
    """Those that the suite's coverage can see. Python's is ours to start, so it is tried with any unknown runner."""
    runner = suite.runner or PYTEST
    in_reach = (path for path in paths if runner is PYTEST or Path(path).is_relative_to(suite.folder))
    return [path for path in in_reach if grammar_of(path) in runner.grammars]


def _stamps(pattern: str | None, folder: Path) -> dict[Path, tuple[int, int]]:
    """The reports, each with a stamp, as one that was committed or left by an earlier run says nothing of this one."""
    names = glob.glob(pattern or "", root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207 (may be absolute)
    paths = sorted({(folder / name).resolve() for name in names})
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in paths if path.is_file()}


def _timed_out(seconds: float, output: Path) -> Trial:
    return Trial(trouble="timed_out", detail=f"It was stopped after {seconds:,.0f} seconds.", output=_tail(output))


def _tail(output: Path) -> str:
    with (output / "log").open(encoding="utf-8") as stream:
        return "".join(deque(stream, _LAST_LINES))[-_LAST_CHARS:]
