"""Sorts tests by how they did on the candidate and on the base's code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from bot.prove.change import ChangeToProve
from bot.testsuite.proof import Reason
from bot.testsuite.reports.model import CaseResult

_NO_SUCH_FILE = re.compile(r"FileNotFound|NoSuchFile|ENOENT|[Nn]o such file|can't open file")
_NO_SUCH_NAME = re.compile(r"(?:has no attribute|unexpected keyword argument|undefined method) ['`](\w+)")
_NO_SUCH_FUNCTION = re.compile(r"(\w+) is not a (?:function|constructor)")
_WRONG_ARGUMENTS = re.compile(r"(\w+)\(\) (?:takes|missing \d+ required|got (?:an unexpected|multiple))")


@dataclass(frozen=True)
class Trial:
    """One run of the tests, on one version of the code."""

    cases: tuple[CaseResult, ...] = ()
    trouble: Reason | None = None  # why the cases cannot be relied on
    detail: str = ""
    is_unbuilt: bool = False  # the trouble is that the tests did not get as far as a report on the base
    output: str = ""  # the last lines that it printed
    seconds: float = 0

    @classmethod
    def of(cls, cases: Sequence[CaseResult], exit_code: int) -> Self:
        failed = sum(case.outcome == "failed" for case in cases)
        # pytest fails when it skips every file.
        if any(case.outcome != "skipped" for case in cases) and bool(exit_code) != bool(failed):
            detail = f"The command exited with {exit_code}. Failures in its report: {failed:,}."
            return cls(tuple(cases), "exit_mismatch", detail)
        return cls(tuple(cases))

    @classmethod
    def joined(cls, trials: Sequence[Self]) -> Self:
        """The runs of several suites as one, with the worst trouble among them."""
        worst = max(
            trials, key=lambda trial: (bool(trial.trouble), not trial.is_unbuilt, bool(trial.failed)), default=cls()
        )
        cases, seconds = tuple(case for trial in trials for case in trial.cases), sum(trial.seconds for trial in trials)
        return cls(cases, worst.trouble, worst.detail, worst.is_unbuilt, worst.output, seconds)

    @cached_property
    def failed(self) -> set[str]:
        return _ids(case for case in self.cases if case.outcome == "failed")

    @cached_property
    def passed(self) -> set[str]:
        """At the first try. Of two tests with one title, the one that failed before might be skipped now."""
        return _ids(self.cases) - _ids(case for case in self.cases if case.outcome != "passed" or case.retried)

    @cached_property
    def ran_and_failed(self) -> set[str]:
        return _ids(case for case in self.cases if case.failure in ("assertion", "error") and case.name)


class SortedTests:
    """The ids of tests, by how they did `after` the change and `before` it."""

    def __init__(self, after: Trial, before: Trial, change: ChangeToProve) -> None:
        failures = [case for case in before.cases if case.outcome == "failed"]
        # What fails on the base and is no test on the candidate is a file or a hook that stopped its tests.
        unloaded = _ids(case for case in failures if _did_not_load(case, change)) | (before.failed - _ids(after.cases))
        tried_before = _ids(case for case in before.cases if case.outcome != "skipped") - unloaded
        mended = (before.failed - unloaded - after.failed) & _ids(
            case for case in after.cases if case.outcome == "passed"
        )
        # The base may have run another version of these.
        self.in_source = _ids(case for case in failures if case.id in mended and change.source_tests.holds(case))
        self.fail_to_pass = (mended - self.in_source) & after.passed
        self.flaky = mended - self.in_source - after.passed
        self.crashed = mended - _ids(case for case in failures if case.failure != "error")  # and failed no assertion
        self.could_not_load = unloaded - after.failed
        self.new = _ids(filter(change.adds_test, after.cases))
        self.passed_before = self.new & after.passed & before.passed
        self.not_run_before = not_run = after.passed - tried_before
        # If so, the base cannot be said to pass the change's tests.
        self.needs_new_code = bool(
            before.is_unbuilt or self.could_not_load or not_run & self.new or not_run == after.passed
        )
        self.broken = after.failed & before.passed
        self.unexplained = after.failed - before.failed - before.passed - self.new  # old, and not tried on the base
        self.fail_on_both = after.failed - before.passed - self.unexplained


def _did_not_load(case: CaseResult, change: ChangeToProve) -> bool:
    """A test that only misses the candidate's new files, methods or parameters has not met the bug."""
    is_error = case.failure == "error"
    if is_error and (call := _WRONG_ARGUMENTS.search(case.message)) and call[1] in change.changed_signatures:
        return True
    # node:test's report does not tell an exception from a failed assertion.
    missing = (is_error and _NO_SUCH_NAME.search(case.message)) or _NO_SUCH_FUNCTION.search(case.message)
    if missing and case.failure != "load":
        return missing[1] in change.added_words
    if _NO_SUCH_FILE.search(case.message) and case.failure != "load":
        return any(path.rpartition("/")[2] in case.message for path in change.added_files)
    return case.failure == "load"


def _ids(cases: Iterable[CaseResult]) -> set[str]:
    return {case.id for case in cases}
