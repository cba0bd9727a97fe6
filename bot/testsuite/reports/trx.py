"""TRX, which `dotnet test` writes."""

from dataclasses import dataclass

from bot.testsuite.reports.failures import TEXT_KEPT, read_failure
from bot.testsuite.reports.model import OUTSIDE_ANY_TEST, CaseOutcome, CaseResult, ReadingBudget, TestReport, short_name

# Any other, such as `Timeout` or `Aborted`, is a failure.
_OUTCOMES: dict[str, CaseOutcome] = {
    **dict.fromkeys(("Passed", "PassedButRunAborted", "Warning"), "passed"),
    **dict.fromkeys(("NotExecuted", "Inconclusive", "NotRunnable", "Pending"), "skipped"),
}


@dataclass(slots=True)
class _Result:
    test_id: str
    name: str
    outcome: CaseOutcome
    message: str = ""
    has_rows: bool = False


class Trx:
    """Is told of each element in turn. A result's class is in its test's definition, which may come later."""

    def __init__(self, budget: ReadingBudget) -> None:
        self._budget = budget
        self._results: list[_Result] = []
        self._open: list[_Result] = []
        self._classes: dict[str, str] = {}
        self._defining = ""
        self._in_message = False
        self._has_failed = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "UnitTestResult":
            self._budget.spend_case()
            if self._open:
                self._open[-1].has_rows = True
            outcome = _OUTCOMES.get(attributes.get("outcome", ""), "failed")
            self._open.append(
                _Result(attributes.get("testId", ""), short_name(attributes.get("testName", "")), outcome)
            )
        elif tag == "ResultSummary":
            self._has_failed = attributes.get("outcome") in ("Failed", "Error", "Aborted", "Timeout")
        elif tag == "UnitTest":
            self._defining = attributes.get("id", "")
        elif tag == "TestMethod":
            # Older files name the assembly too, after a comma.
            self._classes[self._defining] = short_name(attributes.get("className", "").partition(", ")[0])
        self._in_message = tag == "Message" and bool(self._open) and self._open[-1].outcome == "failed"

    def data(self, text: str) -> None:
        if self._in_message and len(self._open[-1].message) < TEXT_KEPT:
            self._open[-1].message += text[:TEXT_KEPT]

    def end(self, tag: str) -> None:
        self._in_message = False
        # A data-driven test's own result only sums up its rows.
        if tag == "UnitTestResult" and not (result := self._open.pop()).has_rows:
            self._results.append(result)

    def report(self) -> TestReport:
        cases = list(map(self._case, self._results))
        if self._has_failed and not any(case.outcome == "failed" for case in cases):
            cases.append(CaseResult(OUTSIDE_ANY_TEST, None, "", OUTSIDE_ANY_TEST, "failed", "error"))
        return TestReport("trx", tuple(cases))

    def _case(self, result: _Result) -> CaseResult:
        classname = self._classes.get(result.test_id, "")
        name = result.name.removeprefix(f"{classname}.")
        kind, message = read_failure("", result.message, "") if result.outcome == "failed" else (None, "")
        identity = short_name(f"{classname}::{name}") if classname else name
        return CaseResult(identity, None, classname, name, result.outcome, kind, message)
