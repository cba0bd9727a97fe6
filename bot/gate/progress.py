"""Merges the writes that only tell of progress, from one waiting state to another.

Each write spends quota, and makes the next reads of the pull request cost some too. Whatever withdraws green, gives it,
or asks something of someone is written at once.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.gate.case import Case
from bot.gate.entries import Decided, Entry, Judged, Shown, Withdrawn
from bot.gate.facts import is_coding_path
from bot.gate.invalidation import Watch
from bot.gate.observations import CiReported, Observation, Pushed
from bot.gate.record import Record
from bot.gate.verdict import Verdict

WRITE_PROGRESS_EVERY = timedelta(minutes=10)
QUIET_CI = timedelta(minutes=2)
GATHER_PUSHES_FOR = timedelta(seconds=15)
CI_IS_RUNNING = {"ci.running", "evidence.awaits_ci", "evidence.run_awaits_ci", "proof.awaited", "reports.awaited"}
_WORK_IN_PROGRESS = {"attempt.running", "decision.reworking", "ci.expected", *CI_IS_RUNNING}


def is_progress(verdict: Verdict) -> bool:
    """Whether it waits for the agent or for CI, and for nothing else. It may be blocked as well."""
    waits = {finding.code for finding in verdict.findings if finding.status == "waiting" and not finding.is_deferred}
    return bool(waits) and waits <= _WORK_IN_PROGRESS and not verdict.is_green


def delayed_until(stored: Record, written_at: datetime | None, case: Case, verdict: Verdict) -> datetime | None:
    """When the verdict is to be written, or None for now. `written_at` is set if GitHub shows progress already."""
    last = stored.last(Judged)
    if last is None or last.contract != case.terms.contracts.digest or not is_progress(verdict):
        return None
    # A commit that the head has come back to may still have its green check.
    has_come_back = last.sha != case.pull.head and any(judged.sha == case.pull.head for judged in stored.all(Judged))
    if has_come_back or last.is_observed != verdict.is_observed:
        return None
    shown = [(finding.code, last.sha) for finding in last.findings if finding.status == "blocked"]
    blocks = [(finding.code, case.pull.head) for finding in verdict.findings if finding.status == "blocked"]
    # Whatever is recorded of CI, evidence or a decision may change what a block says.
    relevant = Decided | Withdrawn | Shown if not blocks else Entry
    has_changed = any(isinstance(e, relevant) and not isinstance(e, Judged) for e in case.record.since(stored))
    return None if has_changed or blocks != shown else _next_write(written_at, case.now)


def next_look_at_ci(
    events: Sequence[Observation], watch: Watch, written_at: datetime | None, now: datetime
) -> datetime | None:
    """When to read CI, if these events only say that it is under way. Its workflow will usually end first."""
    is_under_way = watch.expects_ci and all(
        isinstance(event, CiReported)
        and not is_coding_path(event.name)
        and (event.result == "running" or (event.is_job and event.result != "failure"))
        for event in events
    )
    due = _next_write(written_at, now)
    return min(due, now + QUIET_CI) if due and is_under_way else None


def pushes_to_gather(events: Sequence[Observation], watch: Watch) -> list[str]:
    """The new heads, if the working agent has only pushed. It often finishes, or pushes again, within moments."""
    can_wait = watch.ignores_ci and watch.after([event for event in events if not isinstance(event, Pushed)])
    return [event.head for event in events if isinstance(event, Pushed)] if can_wait else []


def _next_write(written_at: datetime | None, now: datetime) -> datetime | None:
    due = written_at + WRITE_PROGRESS_EVERY if written_at else None
    return due if written_at and due and written_at <= now < due else None
