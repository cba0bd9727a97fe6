"""Decides which runs to make, and what they prove. `Experiment.conclude` reads from top to bottom."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from bot.prove.change import ChangeToProve
from bot.prove.checkout import Version
from bot.prove.runs import Progress, ProofRequest, Runs
from bot.prove.source import inserted
from bot.prove.trials import SortedTests, Trial
from bot.testsuite.proof import Reason, Side
from bot.testsuite.reports.model import Totals, totals

# Code that is old or broken on purpose may hang. Its run gets this long, in seconds and in lengths of the first run.
_LEAST_SECONDS, _TIMES_THE_FIRST_RUN = 10, 5
_LEAST_SECONDS_ON_BASE = 120  # a test there may fail by waiting for its own time limit


class NoAnswerError(Exception):
    """The runs could not be completed or relied on."""

    def __init__(self, reason: Reason, side: Side | None = None, detail: str = "", output: str = "") -> None:
        self.reason, self.side, self.detail, self.output = reason, side, detail, output


@dataclass
class Experiment:
    request: ProofRequest
    change: ChangeToProve
    runs: Runs
    progress: Progress
    clock: Callable[[], float] = time.monotonic
    lists: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by their names in the proof
    remarks: list[str] = field(default_factory=list)
    tests: Totals = field(default_factory=Totals)
    _first_seconds: float = 0
    _can_narrow: bool = True

    def conclude(self) -> Reason:
        """Fills in `lists` on the way. Raises `NoAnswerError`."""
        after = self._on_candidate()
        before = self._on_base()
        found = SortedTests(after, before, self.change)
        for name in ("could_not_load", "in_source", "flaky", "passed_before", "fail_on_both"):
            self.lists[name] |= getattr(found, name)
        if self._breaks_tests(after, found):
            return "failing"
        if not after.passed:
            raise self._nothing_passed(after, found)
        fixed = found.fail_to_pass
        for _ in range(self.request.runs - 1):
            fixed = self._steady(fixed, self._on_base(fixed).failed) if fixed else fixed
        # The candidate runs first and last, so that a service that went down meanwhile does not pass for the bug.
        covered = self._measure_coverage()
        if fixed := self._running_changed_code(self._still_passing(fixed, covered)):
            self.lists["fail_to_pass"], self.lists["crashed_before"] = fixed, fixed & found.crashed
            return "proven"
        if found.needs_new_code and self._notices_emptying(found.not_run_before):
            return "proven"
        return self._why_not(after, before, found)

    def _on_candidate(self) -> Trial:
        trial = self.runs.run("candidate")
        self.tests, self._first_seconds = totals(trial.cases), trial.seconds
        _require_results(trial, "candidate")
        if not (trial.passed or trial.failed):
            raise NoAnswerError("no_tests", "candidate", "Every test was skipped, or none was found.", trial.output)
        return trial

    def _on_base(self, only: Collection[str] = (), version: Version = "base") -> Trial:
        trial = self.runs.run(version, only=only, seconds=max(_LEAST_SECONDS_ON_BASE, self._seconds_for_a_hang))
        if not trial.is_unbuilt:
            _require_results(trial, "base")
        return trial

    def _breaks_tests(self, after: Trial, found: SortedTests) -> bool:
        """Whether a test that passed before the change fails every time after it."""
        broken = found.broken
        if found.unexplained:
            untouched = self._on_base(found.unexplained, "untouched base")
            failed_anyway = found.unexplained & (untouched.failed | (after.ran_and_failed - untouched.passed))
            self.lists["fail_on_both"] |= failed_anyway
            broken = broken | (found.unexplained - failed_anyway)
        for _ in range(self.request.runs - 1):
            # With all the tests, as one may fail only after another.
            broken = self._steady(broken, broken - self.runs.run("candidate").passed) if broken else broken
        self.lists["failing"] = broken
        return bool(broken)

    def _measure_coverage(self) -> Trial | None:
        if not (paths := [path for path in self.change.sources if self.change.texts[path][0]]):
            return None
        trial = self.runs.run("candidate", covering=paths, seconds=2 * self._seconds_for_a_hang + 60)
        return None if trial.trouble else trial

    def _still_passing(self, tests: set[str], covered: Trial | None) -> set[str]:
        """Those that pass in all the candidate's further runs. The run with coverage is one, if they passed in it."""
        left = self.request.runs - 1 - bool(covered and tests <= covered.passed)
        while tests and left > 0:
            trial = self._again(tests)
            if self._can_narrow and not tests <= trial.passed:
                # A test may need those before it.
                self._can_narrow = False
                continue
            _require_results(trial, "candidate")
            tests, left = self._steady(tests, trial.passed), left - 1
        return tests

    def _running_changed_code(self, tests: set[str]) -> set[str]:
        """Those that notice when the changed code is broken. The others only look at it."""
        breakages = list(self.change.breakages())
        # New versions of dependencies cannot be broken.
        if self.change.changes_submodules or (self.request.setup and not breakages and not self.change.sources):
            return tests
        hollow, only_loaded = tests, set[str]()
        runs_on_import = any(source.runs_on_import for source in self.change.sources.values())
        for edits in breakages:
            if hollow:
                trial = self._again(hollow, edits)
                only_loaded |= hollow - trial.passed - (set() if runs_on_import else trial.ran_and_failed)
                hollow = hollow & trial.passed
        self.lists["hollow"] = hollow | self._reading_source(only_loaded)
        return tests - self.lists["hollow"]

    def _reading_source(self, tests: set[str]) -> set[str]:
        """Any test fails that imports a broken file. These follow the code's text or names, and not what it does."""
        if not (tests and self.change.sources):
            return set()
        reading = tests & self._again(tests, self.change.old_code_in_new_words()).passed
        if others := tests - reading:
            reading |= others & self._again(others, self.change.new_code_with_old_words()).ran_and_failed
        return reading

    def _notices_emptying(self, tests: set[str]) -> bool:
        """Empties each new function in turn, and runs the tests that the base could not."""
        functions = self.change.new_functions() if tests else []
        if functions:
            self.progress.say(f"The tests cannot load on the base. Emptying new functions: {len(functions):,}.")
        deadline, late = self.clock() + self.request.budget, 0
        # If the tests cannot pass by themselves, their failing would show nothing.
        tests = self._still_passing(tests, None) if functions else tests
        for path, function in functions if tests else ():
            name = f"{path}::{function.name}"
            if self.clock() >= deadline:
                self.lists["unchecked_functions"].add(name)
                late += 1
            else:
                self._empty(name, {path: inserted(self.change.texts[path][0], [function.emptying])}, tests)
        if late:
            self.remarks.append(
                f"Emptying ran out of time, with {late:,} of {len(functions):,} functions left. Raise --budget."
            )
        return bool(self.lists["fail_when_emptied"])

    def _empty(self, name: str, edits: Mapping[str, str], tests: set[str]) -> None:
        trial = self._again(tests, edits)
        failed = tests & trial.ran_and_failed if not trial.trouble else set()
        # The first failure is what the proof rests on, so it must happen every time.
        for _ in range(0 if self.lists["fail_when_emptied"] else self.request.runs - 1):
            failed = self._steady(failed, self._again(failed, edits).ran_and_failed) if failed else failed
        if failed:
            self.lists["fail_when_emptied"] |= failed
            self.lists["tested_functions"].add(name)
        elif not trial.trouble and tests <= trial.passed:
            self.lists["untested_functions"].add(name)
        else:
            self.lists["unchecked_functions"].add(name)
            what = "hung" if trial.trouble == "timed_out" else "did not compile, load or give a steady result"
            self.remarks.append(f"With {name} emptied, the tests {what}, which shows nothing.")

    def _why_not(self, after: Trial, before: Trial, found: SortedTests) -> Reason:
        if self.lists["fail_on_both"] & (found.new | (after.failed - after.ran_and_failed)):
            raise self._nothing_passed(after, found)
        if self.lists["hollow"]:
            return "hollow"
        if found.fail_to_pass or self.lists["flaky"] - after.failed:
            return "flaky"
        if self.lists["untested_functions"] and not self.lists["unchecked_functions"]:
            return "could_not_load" if self._check_other_code(found.not_run_before) else "passed_before"
        if self.request.report or self.request.setup:
            _require_results(before, "base")
        if found.needs_new_code:
            return "could_not_load"
        if (found.new or self.change.adds_test_functions) and not found.new & after.passed:
            raise NoAnswerError("no_tests", "candidate", "Every new test was skipped, or left out by a marker or tag.")
        if found.in_source:
            return "tests_in_source"
        return "only_types" if self.change.is_only_types else "passed_before"

    def _check_other_code(self, tests: set[str]) -> bool:
        """Whether tests that miss the new functions notice the rest of the change, such as an edited function."""
        return not tests <= self._again(tests, self.change.all_emptied()).passed

    def _nothing_passed(self, after: Trial, found: SortedTests) -> NoAnswerError:
        """For when the tests that could have shown something fail on both sides."""
        if failing := self.lists["fail_on_both"] & found.new & after.ran_and_failed:
            self.lists["failing"], self.lists["fail_on_both"] = failing, self.lists["fail_on_both"] - failing
            return NoAnswerError("failing", "candidate", output=after.output)
        first = next(case for case in after.cases if case.outcome == "failed")
        return NoAnswerError("cannot_run", "candidate", f"{first.id}: {first.message}".rstrip(": "), after.output)

    def _again(self, tests: set[str], edits: Mapping[str, str] | None = None) -> Trial:
        seconds = self._seconds_for_a_hang if edits else None
        return self.runs.run("candidate", only=tests if self._can_narrow else (), edits=edits, seconds=seconds)

    def _steady(self, tests: set[str], same_again: set[str]) -> set[str]:
        self.lists["flaky"] |= tests - same_again
        return tests & same_again

    @property
    def _seconds_for_a_hang(self) -> float:
        return _LEAST_SECONDS + _TIMES_THE_FIRST_RUN * self._first_seconds


def _require_results(trial: Trial, side: Side) -> None:
    if trial.trouble:
        raise NoAnswerError(trial.trouble, side, trial.detail, trial.output)
