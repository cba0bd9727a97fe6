"""Decides what runs of the same tests, on the candidate and on the base's code, prove."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bot.contract.text import storable
from bot.testsuite.proof import MAX_LISTED, MAX_TEXT, Proof, Reason, Side
from bot.testsuite.reports.model import CaseResult, totals

_NO_SUCH_FILE = re.compile(r"FileNotFound|NoSuchFile|ENOENT|[Nn]o such file|can't open file")
_NO_SUCH_NAME = re.compile(
    r"(?:has no attribute|unexpected keyword argument|undefined method) ['`](\w+)"
    r"|(\w+) is not a (?:function|constructor)"
)
_WRONG_ARGUMENTS = re.compile(r"(\w+)\(\) (?:takes|missing \d+ required|got (?:an unexpected|multiple))")


@dataclass(frozen=True)
class Trial:
    """One run of the test command."""

    side: Side
    exit_code: int = 0
    cases: tuple[CaseResult, ...] = ()
    trouble: Reason | None = None  # why there are no cases to go by
    detail: str = ""


@dataclass(frozen=True)
class Experiment:
    candidate: str
    base: str
    command: str
    setup: str | None
    runs: int  # on each side
    changes_code: bool
    added_files: tuple[str, ...]  # those that the base's side lacks
    added_words: frozenset[str]  # those that the changed source files lacked
    is_in_source: Callable[[CaseResult], bool]  # whether the base's side may have run another version of the test
    changed_signatures: frozenset[str] = frozenset()  # the functions whose parameters the candidate changed

    def judge(self, trials: Sequence[Trial]) -> Proof | None:
        """None while more runs are needed. The first trial is the candidate's."""
        after = [trial for trial in trials if trial.side == "candidate"]
        before = [trial for trial in trials if trial.side == "base"]
        lists = self._compare(after, before)

        def ending(reason: Reason, side: Side | None = None, detail: str = "") -> Proof:
            # Nobody should find a test under `fail_to_pass` that the runs did not confirm.
            shown = lists if reason == "proven" else {**lists, "fail_to_pass": set(), "crashed_before": set()}
            return Proof.model_validate(
                {
                    "candidate": self.candidate,
                    "base": self.base,
                    "proven": reason == "proven",
                    "reason": reason,
                    "side": side,
                    "detail": _text(detail),
                    "tests": totals(after[0].cases),
                    "command": _text(self.command),
                    "setup": self.setup and _text(self.setup),
                    "runs": self.runs,
                    **{name: tuple(sorted(ids)[:MAX_LISTED]) for name, ids in shown.items()},
                }
            )

        if lists["failing"]:
            return ending("failing" if _ids(after[0].cases, "failed") else "flaky", "candidate")
        for trial in trials:
            if trial.trouble:
                return ending(trial.trouble, trial.side, trial.detail)
            if not _ids(trial.cases, "passed") and trial.side == "candidate":
                return ending("no_tests", trial.side)
            if bool(trial.exit_code) != bool(failed := totals(trial.cases).failed):
                detail = f"The command exited with {trial.exit_code}. Failures in its report: {failed:,}."
                return ending("exit_mismatch", trial.side, detail)
        if not self.changes_code:
            return ending("no_code_change")
        if before and not lists["fail_to_pass"]:
            if lists["flaky"]:
                return ending("flaky")
            if lists["could_not_load"]:
                return ending("could_not_load", "base")
            return ending("tests_in_source" if lists["in_source"] else "passed_before")
        return ending("proven") if min(len(after), len(before)) >= self.runs else None

    def _compare(self, after: Sequence[Trial], before: Sequence[Trial]) -> dict[str, set[str]]:
        after, before = ([trial for trial in side if not trial.trouble] for side in (after, before))
        passes = [_clean_passes(trial.cases) for trial in after]
        failures: dict[str, list[CaseResult]] = defaultdict(list)
        for case in (case for trial in before for case in trial.cases if case.outcome == "failed"):
            failures[case.id].append(case)
        unloaded = {name for name, cases in failures.items() if any(map(self._did_not_load, cases))}
        changed = (set(failures) - unloaded) & _ids(after[0].cases if after else (), "passed")
        in_source = {name for name in changed if any(map(self.is_in_source, failures[name]))}
        steady = (changed - in_source).intersection(*passes, *(_ids(trial.cases, "failed") for trial in before))
        failing = set().union(*(_ids(trial.cases, "failed") for trial in after))
        return {
            "fail_to_pass": steady,
            "crashed_before": {name for name in steady if all(case.failure == "error" for case in failures[name])},
            "could_not_load": unloaded,
            "in_source": in_source,
            "flaky": (changed - in_source - steady) | (failing & passes[0] if passes else set()),
            "failing": failing,
        }

    def _did_not_load(self, case: CaseResult) -> bool:
        """A test that only misses the candidate's new files, methods or parameters has not met the bug."""
        call = _WRONG_ARGUMENTS.search(case.message) if case.failure == "error" else None
        if call and call[1] in self.changed_signatures:
            return True
        if case.failure == "error" and (missing := _NO_SUCH_NAME.search(case.message)):
            return (missing[1] or missing[2]) in self.added_words
        if _NO_SUCH_FILE.search(case.message) and case.failure != "load":
            return any(path.rpartition("/")[2] in case.message for path in self.added_files)
        return case.failure == "load"


def _ids(cases: Iterable[CaseResult], outcome: str) -> set[str]:
    return {case.id for case in cases if case.outcome == outcome}


def _clean_passes(cases: Sequence[CaseResult]) -> set[str]:
    """Of two tests with one title, the one that failed before might be the one that is skipped now."""
    return _ids(cases, "passed") - {case.id for case in cases if case.outcome != "passed" or case.retried}


def _text(text: str) -> str:
    return storable(text[:MAX_TEXT])
