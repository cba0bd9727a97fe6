"""Puts merged changes before the gate, each as `verify` would have with no contract."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from bot.backtest.changes import MergedChange
from bot.contract.model import Reading
from bot.contract.policy import PolicyReading
from bot.gate.findings import Finding, note
from bot.gate.verdict import Verdict, evaluate
from bot.git.as_pull_request import case_between
from bot.git.history import LocalHistory
from bot.git.process import GitError
from bot.git.repository import Revision
from bot.report.local import local_report
from bot.report.report import Line, Report

Treatment = Literal["silent", "pointed_out", "blocked", "unreadable"]
_MOST_THREADS = 4


@dataclass(frozen=True)
class Replayed:
    change: MergedChange
    report: Report | None
    error: str | None = None  # why there is no report

    @property
    def lines(self) -> tuple[Line, ...]:
        return self.report.lines if self.report else ()

    @property
    def raised(self) -> list[Line]:
        """What a person would have had to look at, blocks first."""
        blocks = [line for line in self.lines if line.status in ("blocked", "waiting")]
        return [*blocks, *(line for line in self.lines if line.is_review_item)]

    @property
    def result(self) -> Treatment:
        if self.report is None:
            return "unreadable"
        return "blocked" if self.report.outcome != "passed" else "pointed_out" if self.raised else "silent"


@dataclass(frozen=True)
class Replay:
    history: LocalHistory
    repository: str  # its name
    branch: Revision
    policy_file: PolicyReading

    def judge_all(self, changes: Sequence[MergedChange]) -> Generator[Replayed, None, None]:
        """In the order given. Most of the time goes on waiting for git, so several are read at once."""
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            yield from pool.map(self._judge, changes)
        finally:
            pool.shutdown(cancel_futures=True)

    def _judge(self, change: MergedChange) -> Replayed:
        target, sha = replace(self.branch, sha=change.target), change.head or change.commit.sha
        try:
            case = case_between(
                self.history, self.repository, target, Revision(sha, sha, None), self.policy_file, Reading()
            )
        except GitError as error:
            return Replayed(change, None, str(error))
        findings: list[Finding] = []
        for finding in evaluate(case).findings:
            if not _rests_on_what_is_missing(finding, change):
                findings.append(finding)
            elif (unknown := note(f"{finding.rule}.not_checked")) not in findings:
                findings.append(unknown)
        return Replayed(change, local_report(case, Verdict(tuple(findings)), target.branch or target.given))


def _rests_on_what_is_missing(finding: Finding, change: MergedChange) -> bool:
    """Git holds no issue and no description, and a squash always looks up to date with its own parent."""
    if finding.rule == "base":
        return change.head is None
    return finding.holds and (finding.rule == "evidence" or finding.code in ("contract.required", "contract.source"))
