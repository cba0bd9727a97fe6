"""JUnit XML, in the dialects that runners really write."""

from dataclasses import dataclass

from bot.contract.regex import regex
from bot.testsuite.reports.failures import TEXT_KEPT, read_failure
from bot.testsuite.reports.model import (
    OUTSIDE_ANY_TEST,
    CaseOutcome,
    CaseResult,
    FailureKind,
    ReadingBudget,
    Retries,
    TestReport,
    short_name,
)

_SCRIPT = regex(r"\.[cm]?[jt]sx?$")
_SUITES = ("testsuite", "testsuites")
_RETRIES = frozenset({"flakyFailure", "flakyError", "rerunFailure", "rerunError"})
_STATUSES: dict[str, CaseOutcome] = {
    **dict.fromkeys(("failed", "failure", "fail", "error"), "failed"),
    **dict.fromkeys(("skipped", "disabled", "notrun", "ignored", "pending"), "skipped"),
}
_NODE_TEST = "test"  # the class that node:test gives every case


@dataclass(slots=True)
class _OpenCase:
    attributes: dict[str, str]
    failure: dict[str, str] | None = None
    is_error: bool = False
    text: str = ""
    skipped: bool = False
    retried: bool = False


@dataclass(eq=False)
class _Suite:
    name: str = ""
    path: str = ""  # with the names of the suites around it
    file: str = ""
    counts_a_failure: bool = False  # in its own attributes
    failures_before: int = 0


class JUnit:
    """Is told of each element in turn, and keeps only the results."""

    def __init__(self, budget: ReadingBudget) -> None:
        self._budget = budget
        self._cases: list[CaseResult] = []
        self._retries = Retries()
        self._failures = 0  # those that a retry made good too
        self._suites = [_Suite()]
        self._open: list[_OpenCase] = []
        self._failing: _OpenCase | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testcase":
            self._budget.spend_case()
            self._open.append(_OpenCase(attributes))
        elif tag in _SUITES:
            outer, name = self._suites[-1], short_name(attributes.get("name", "")) if tag == "testsuite" else ""
            path = short_name(" > ".join(filter(None, (outer.path, name))))
            file = short_name(attributes.get("file", outer.file))
            has_failure = any(attributes.get(key, "").lstrip("0").isdigit() for key in ("errors", "failures"))
            self._suites.append(_Suite(name, path, file, has_failure, self._failures))
        elif self._open:
            case = self._open[-1]
            if tag in ("failure", "error") and case.failure is None:
                case.failure, case.is_error, self._failing = attributes, tag == "error", case
            case.skipped |= tag == "skipped"
            case.retried |= tag in _RETRIES
        elif tag in ("failure", "error"):
            self._fail_outside_a_case(attributes)

    def data(self, text: str) -> None:
        if self._failing and len(self._failing.text) < TEXT_KEPT:
            self._failing.text += text[:TEXT_KEPT]

    def end(self, tag: str) -> None:
        self._failing, suite = None, self._suites[-1]
        if tag == "testcase":
            self._add(self._open.pop())
        elif tag in _SUITES:
            # RSpec only counts a file that would not load.
            if suite.counts_a_failure and self._failures == suite.failures_before:
                self._fail_outside_a_case({})
            self._suites.pop()

    def report(self) -> TestReport:
        return TestReport("junit", tuple(self._cases), frozenset(self._retries.passed))

    def _fail_outside_a_case(self, attributes: dict[str, str]) -> None:
        self._budget.spend_case()
        self._add(_OpenCase({"name": OUTSIDE_ANY_TEST}, attributes, is_error=True))

    def _add(self, case: _OpenCase) -> None:
        result = _result(case, self._suites[-1])
        # Gradle writes a retry as a later case of the same suite. The runners that give no class never do.
        if result.classname not in (_NODE_TEST, result.name):
            self._retries.note((self._suites[-1], result.file, result.id), len(self._cases), result.outcome)
        self._failures += result.outcome == "failed" or result.retried
        self._cases.append(result)


def _result(case: _OpenCase, suite: _Suite) -> CaseResult:
    given = case.attributes
    name, classname = short_name(given.get("name", "")), short_name(given.get("classname", ""))
    file = short_name(given["file"]) if "file" in given else suite.file
    if classname == suite.name and _SCRIPT.search(classname):
        file = file or classname  # Vitest
    if classname == _NODE_TEST and suite.name != "pytest":
        owner = suite.path
    elif classname in (name, "Test suite failed to run"):
        owner = "" if file == name else file  # Jest
    else:
        owner = classname or ("" if suite.name == "pytest" else suite.name)
    outcome: CaseOutcome = "skipped" if case.skipped else _STATUSES.get(given.get("status", "").lower(), "passed")
    kind: FailureKind | None = None
    message = ""
    if case.failure is not None or outcome == "failed":
        outcome, failure = "failed", case.failure or {}
        kind, message = read_failure(
            failure.get("type", ""), failure.get("message", ""), case.text, is_error=case.is_error
        )
        if _is_whole_file(name, classname, suite, message):
            kind = "load"
    identity = short_name(f"{owner}::{name}") if owner else name
    return CaseResult(identity, file or None, classname, name, outcome, kind, message, case.retried)


def _is_whole_file(name: str, classname: str, suite: _Suite, message: str) -> bool:
    """JavaScript's runners report a file that would not load as a test named after it."""
    return classname == "Test suite failed to run" or bool(
        _SCRIPT.search(name) and (name == suite.name or (classname == _NODE_TEST and message == "test failed"))
    )
