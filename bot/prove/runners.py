"""What differs between the test runners: how to select tests, ask for a report, and measure coverage."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from bot.testsuite.reports.failures import read_failure
from bot.testsuite.reports.model import CaseOutcome, CaseResult, ReadingBudget, ReportError, short_name
from bot.testsuite.reports.reader import read_report

REPORT, COVERAGE = "report", "lcov.info"  # the files that a run writes in its output folder


class Runner:
    command: str
    call: re.Pattern[str]  # where a command calls it, and so where options can follow
    grammars: tuple[str, ...] = ("javascript", "typescript", "tsx")  # of the code that its coverage sees
    coverage_advice: str
    without_coverage: tuple[str, ...] = ()  # the project's own would fail a few tests for covering too little
    prints_report = False
    omits_unloaded_files = False  # from its coverage

    def report_options(self, output: Path) -> list[str]:
        raise NotImplementedError

    def coverage_options(self, output: Path, files: Sequence[str]) -> list[str]:
        """Options that measure these files. Python needs none, as `startup/sitecustomize.py` starts its coverage."""
        return []

    def cache_options(self, scratch: Path) -> list[str]:
        """Options that keep its cache in a folder that is removed with the checkout."""
        return []

    def name_options(self, cases: Sequence[CaseResult]) -> list[str]:
        """Options that select these tests, and perhaps others."""
        return [f"--testNamePattern={_any_of(case.name.rpartition(' > ')[2] for case in cases)}"]

    def arguments(self, files: Iterable[str]) -> list[str]:
        return [path if path[0].isalnum() else f"./{path}" for path in files]

    def holds(self, path: str, case: CaseResult) -> bool:
        """Whether the test may be in this file."""
        return not case.file or f"/{case.file}".endswith(f"/{path}")

    def read(self, stream: IO[bytes], folder: Path) -> Sequence[CaseResult]:
        return read_report(stream).cases

    def readable(self, output: str) -> str:
        return output


class Pytest(Runner):
    command = "python -m pytest"
    call = re.compile(r"(?<![\w.-])py\.?test(?!\S)")
    grammars = ("python",)
    coverage_advice = "Install the package coverage beside pytest."

    def report_options(self, output: Path) -> list[str]:
        # A project's own -x would hide every test after the first failure.
        return [f"--junitxml={output / REPORT}", "--maxfail=0"]

    def name_options(self, cases: Sequence[CaseResult]) -> list[str]:
        names = sorted({case.name.partition("[")[0] for case in cases})
        return ["-k", " or ".join(names)] if all(map(str.isidentifier, names)) else []

    def holds(self, path: str, case: CaseResult) -> bool:
        return PurePosixPath(path).stem in (case.classname or case.name).split(".")


class Vitest(Runner):
    command = "vitest run"
    call = re.compile(r"(?<![\w.-])vitest(?: run)?(?!\S)")
    coverage_advice = "Install @vitest/coverage-v8."
    without_coverage = ("--coverage.enabled=false",)

    def report_options(self, output: Path) -> list[str]:
        return ["--reporter=default", "--reporter=junit", f"--outputFile.junit={output / REPORT}", "--bail=0"]

    def coverage_options(self, output: Path, files: Sequence[str]) -> list[str]:
        where = f"--coverage.reportsDirectory={output / 'coverage'}"
        options = ["--coverage.enabled=true", "--coverage.reporter=lcovonly", "--coverage.reportOnFailure=true", where]
        return [*options, *(f"--coverage.include={_as_glob(path)}" for path in files)]

    def holds(self, path: str, case: CaseResult) -> bool:
        # In a workspace, the report's path starts at the project's folder.
        return super().holds(path, case) or path.endswith(f"/{case.file}")


class Jest(Runner):
    command = "jest"
    call = re.compile(r"(?<![\w.-])(?:jest(?:\.js)?|react-scripts test)(?!\S)")
    coverage_advice = "See that jest --coverage works."
    without_coverage = ("--coverage=false",)

    def report_options(self, output: Path) -> list[str]:
        return ["--ci", "--json", f"--outputFile={output / REPORT}", "--watchAll=false", "--bail=0"]

    def cache_options(self, scratch: Path) -> list[str]:
        return [f"--cacheDirectory={scratch / 'jest'}"]

    def coverage_options(self, output: Path, files: Sequence[str]) -> list[str]:
        where = f"--coverageDirectory={output / 'coverage'}"
        included = (f"--collectCoverageFrom={_as_glob(path)}" for path in files)
        return [*included, "--coverageReporters=lcovonly", "--coverage=true", "--coverageThreshold={}", where]

    def arguments(self, files: Iterable[str]) -> list[str]:
        return ["--runTestsByPath", *super().arguments(files)]

    def read(self, stream: IO[bytes], folder: Path) -> Sequence[CaseResult]:
        """Jest's own JSON, as its JUnit reporter is a package that few projects have."""
        cases, budget = [], ReadingBudget()
        try:
            for file in json.load(stream)["testResults"]:
                path = file["name"].removeprefix(f"{folder}/")
                for test in file["assertionResults"]:
                    budget.spend_case()
                    cases.append(_jest_case(path, test))
                if file["status"] == "failed" and not any(test["failureMessages"] for test in file["assertionResults"]):
                    message = read_failure("", file["message"].partition("failed to run")[2], "")[1]
                    cases.append(CaseResult(short_name(path), path, "", "", "failed", "load", message))
        except (ValueError, LookupError, TypeError):
            raise ReportError("unparsable", "This is not what jest --json writes.") from None
        return cases


class NodeTest(Runner):
    command = "node --test"
    call = re.compile(r"(?<![\w.-])(?:node|tsx)(?: [^\s;&|]+)*? --test(?!\S)")
    coverage_advice = "It needs Node.js 20.11 or newer."
    omits_unloaded_files = True

    def report_options(self, output: Path) -> list[str]:
        return [*_node_reporter("spec", "stdout"), *_node_reporter("junit", output / REPORT)]

    def coverage_options(self, output: Path, files: Sequence[str]) -> list[str]:
        return ["--experimental-test-coverage", *_node_reporter("lcov", output / COVERAGE)]

    def name_options(self, cases: Sequence[CaseResult]) -> list[str]:
        # A subtest runs only if the test around it does.
        outermost = (re.split(" > |::", case.id)[0] for case in cases)
        return [f"--test-name-pattern={_any_of([*outermost, *(case.name for case in cases)])}"]


class GoTest(Runner):
    command = "go test"
    call = re.compile(r"(?<![\w.-])go test(?!\S)")
    grammars = ("go",)
    coverage_advice = "See that go test -cover works."
    prints_report = omits_unloaded_files = True

    def report_options(self, output: Path) -> list[str]:
        return ["-json"]

    def coverage_options(self, output: Path, files: Sequence[str]) -> list[str]:
        return [f"-coverpkg={','.join(self.arguments(files))}", f"-coverprofile={output / COVERAGE}"]

    def name_options(self, cases: Sequence[CaseResult]) -> list[str]:
        return [f"-run=^({_any_of(case.name.partition('/')[0] for case in cases)})$"]

    def arguments(self, files: Iterable[str]) -> list[str]:
        return sorted({f"./{path.rpartition('/')[0]}" for path in files})

    def readable(self, output: str) -> str:
        return re.sub(r'^\{(?:.*"Output":(".*?(?<!\\)"))?.*\n', _unquoted, output, flags=re.MULTILINE)


PYTEST, VITEST, JEST, NODE_TEST, GO_TEST = RUNNERS = Pytest(), Vitest(), Jest(), NodeTest(), GoTest()


def runner_called_by(command: str) -> Runner | None:
    return next((runner for runner in RUNNERS if runner.call.search(command)), None)


def is_only_a_runner(command: str) -> bool:
    """Whether it calls a known runner, and no script or other program beside it."""
    return runner_called_by(command) is not None and not re.search(r"[;&|`(\n]", command)


def _any_of(names: Iterable[str]) -> str:
    """A pattern that JavaScript and Go read alike. Reports change a name's quotes and spaces, so any will do."""
    return "|".join(sorted({re.sub(r"[^A-Za-z0-9_ ]+| {2,}", ".*", name) for name in names}))


def _as_glob(path: str) -> str:
    return re.sub(r"[][(){}!*,]", "?", path)


def _unquoted(event: re.Match[str]) -> str:
    return str(json.loads(event[1] or '""', strict=False))


def _node_reporter(name: str, destination: Path | str) -> list[str]:
    return [f"--test-reporter={name}", f"--test-reporter-destination={destination}"]


def _jest_case(path: str, test: dict[str, str]) -> CaseResult:
    name = short_name(" > ".join([*test["ancestorTitles"], test["title"]]))
    identity = short_name(f"{path}::{name}")
    if test["status"] == "failed":
        return CaseResult(identity, path, path, name, "failed", *read_failure("", "".join(test["failureMessages"]), ""))
    outcome: CaseOutcome = "passed" if test["status"] == "passed" else "skipped"
    return CaseResult(identity, path, path, name, outcome, retried=test.get("invocations", 1) not in (0, 1))
