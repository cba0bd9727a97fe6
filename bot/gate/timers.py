"""When to look at a pull request again, though no event says that it changed."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.gate.case import Case
from bot.gate.events.deadlines import deadlines
from bot.gate.facts import Pull
from bot.gate.observations import CiReported, Observation, Pushed, Reviewed
from bot.gate.plan import History, Result
from bot.gate.progress import CI_IS_RUNNING
from bot.gate.rules.ci import appears_by
from bot.gate.state.attempts import RUNNING
from bot.gate.verdict import Verdict

# No webhook reports the end of an agent's run, and any other may be lost. An unchanged answer costs no quota.
POLL_WHILE_RUNNING = timedelta(minutes=2)
POLL_WHILE_WAITING = timedelta(minutes=5)
CONFIRM_AFTER = timedelta(seconds=20)
_POLLED = {"ci.may_be_waiting", "ci.awaits_environment", "contract.unlinked", *CI_IS_RUNNING}


def earliest(*times: datetime | None) -> datetime | None:
    return min(filter(None, times), default=None)


def next_change(case: Case, verdict: Verdict) -> datetime | None:
    """When the verdict could next change by itself."""
    if case.assisted:
        return None
    codes = {finding.code for finding in verdict.findings}
    times = []
    if case.lifecycle.state is RUNNING:
        times += [case.now + POLL_WHILE_RUNNING, *(due.at for due in deadlines(case))]
    if "ci.expected" in codes:
        times.append(appears_by(case))
    if codes & _POLLED:
        times.append(case.now + POLL_WHILE_WAITING)
    return earliest(*(at for at in times if at > case.now))


def confirmation(
    history: History, result: Result, pull: Pull, events: Sequence[Observation], now: datetime
) -> datetime | None:
    """When to read once more, because GitHub's first answer after an event can be stale."""
    if history.cause == "timer" or pull.merged_by:
        return None
    pushes = [event for event in events if isinstance(event, Pushed)]
    has_run_ended = any(isinstance(event, CiReported) and event.result != "running" for event in events)
    if history.failures or (pushes and max(reversed(pushes), key=lambda push: push.at).head != pull.head):
        is_needed = True
    elif result.case and not pull.closed_at:
        # While the agent or CI is at work, a second read would not be free, and a poll is coming anyway.
        is_needed = not result.case.tally.in_state("running") and (has_run_ended or not result.writes.is_progress)
        # A pass that led to green has been read. Whatever else that read missed has an event of its own.
        are_passes = bool(events) and all(_is_a_pass(event, history) for event in events)
        is_needed &= not (result.status.is_green and history.cause == "delivery" and are_passes)
    else:
        # A closing or a reopening arrives as a bare wake-up.
        is_needed = history.cause == "wake_up" or history.before.is_gated
    return now + CONFIRM_AFTER if is_needed else None


def _is_a_pass(event: Observation, history: History) -> bool:
    """An approval counts only if green does not rest on it, since it may have been dismissed at once."""
    is_spare_approval = isinstance(event, Reviewed) and event.state == "approved" and history.before.is_green
    return is_spare_approval or (isinstance(event, CiReported) and event.result == "success")
