"""The events that `go test -json` prints, one on each line."""

import codecs
from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from bot.testsuite.reports.model import (
    MAX_MESSAGE,
    MAX_PIECE_BYTES,
    MIB,
    CaseOutcome,
    CaseResult,
    FailureKind,
    ReadingBudget,
    ReportError,
    Retries,
    TestReport,
    short_name,
)

_OUTCOMES: dict[str, CaseOutcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = ("=== ", "--- ")
_NOT_GO = "This is not JUnit XML, TRX or the output of go test -json."


class _Run:
    def __init__(self, budget: ReadingBudget) -> None:
        self.budget = budget
        self.cases: list[CaseResult] = []
        self.retries = Retries()
        self.running: dict[str, dict[str, str]] = {}  # by package and test, what the test said first
        self.failed: set[str] = set()
        self.unbuilt: set[str] = set()

    def about_test(self, package: str, test: str, action: str, output: str) -> None:
        tests = self.running.setdefault(package, {})
        if action == "run":
            self.budget.spend_case()
            tests[test] = ""
        elif action in _OUTCOMES:
            if test not in tests:
                self.budget.spend_case()
            self._add(package, test, _OUTCOMES[action], tests.pop(test, ""))
        elif test in tests and (output.startswith("panic:") or not (tests[test] or output.startswith(_FRAMING))):
            tests[test] = output[:MAX_MESSAGE]

    def about_package(self, package: str, action: str, output: str, failed_build: bool) -> None:
        tests = self.running.setdefault(package, {})
        # Before Go 1.24 only the text says so.
        if failed_build or output.endswith(("[build failed]", "[setup failed]")):
            self.unbuilt.add(package)
        if action in _OUTCOMES:
            del self.running[package]
        if action != "fail":
            return
        # A panic or a timeout leaves the tests that were running with no result.
        for test, said in tests.items():
            self._add(package, test, "failed", said, "error")
        if package not in self.failed:
            self.budget.spend_case()
            self._add(package, "", "failed", "", "load" if package in self.unbuilt else "error")

    def _add(self, package: str, test: str, outcome: CaseOutcome, said: str, kind: FailureKind | None = None) -> None:
        if outcome == "failed":
            self.failed.add(package)
            kind = kind or ("error" if said.startswith("panic:") else "assertion")
        identity = short_name("::".join(filter(None, (package, test))))
        message = short_name(said) if kind else ""
        self.retries.note(identity, len(self.cases), outcome)
        self.cases.append(CaseResult(identity, None, short_name(package), short_name(test), outcome, kind, message))


def read_go(chunks: Iterable[bytes], budget: ReadingBudget) -> TestReport:
    run, is_go = _Run(budget), False
    for number, line in enumerate(_lines(chunks), 1):
        budget.spend_piece()
        # The go command's own messages are often captured with the events.
        if not line.startswith("{"):
            continue
        try:
            event = from_json(line)
            action, package = event["Action"].lower(), event.get("Package", "").strip()
            test, output = event.get("Test", "").strip(), event.get("Output", "").strip()
        except (ValueError, KeyError, AttributeError):
            if not is_go and '"Action"' not in line:
                raise ReportError("not_a_report", _NOT_GO) from None
            if not line.rstrip().endswith("}"):
                raise ReportError("truncated", f"Line {number:,} ends early.") from None
            raise ReportError("unparsable", f"Line {number:,} is not an event of go test -json.") from None
        is_go = True
        if test:
            run.about_test(package, test, action, output)
        elif not action.startswith("build-"):
            run.about_package(package, action, output, "FailedBuild" in event)
    if not is_go:
        raise ReportError("not_a_report", _NOT_GO)
    if run.running or (not run.cases and action.startswith("build-")):
        raise ReportError("truncated", "The events end before every package has a result.")
    return TestReport("go", tuple(run.cases), frozenset(run.retries.passed))


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = ""
    for text in codecs.iterdecode(chunks, "utf-8-sig", "replace"):
        *whole, rest = (rest + text).split("\n")
        yield from whole
        if len(rest) > MAX_PIECE_BYTES:
            if '"Action"' not in rest[:200]:
                raise ReportError("not_a_report", _NOT_GO)
            raise ReportError("too_large", f"One line is longer than {MAX_PIECE_BYTES // MIB} MiB.")
    yield rest
