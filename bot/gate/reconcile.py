"""The step that decides everything about a pull request. It does no I/O, and reads no clock.

It records what happened as entries in the pull request's ledger, has the rules judge an agent's work, and returns a
plan. The `Record` holds those entries, and the `Case` is all that the rules may look at.

An agent's pull request is *gated*: all the rules apply. A person's is *assisted* if an agent changed a protected path
in it, and then only that change is judged. The stored status, `history.before`, says `is_gated` of both kinds.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from bot.gate import catch_up, merge_queue, progress, reads, shared_commits, timers, wakes
from bot.gate.case import Case
from bot.gate.entries import HeadSeen
from bot.gate.events import assisted, closing, gating
from bot.gate.events.commands import asks_for_recheck, new_commands
from bot.gate.events.verdicts import note_verdict, verdict_entry
from bot.gate.facts import Pull
from bot.gate.fail_closed import TRIES_BEFORE_GIVING_UP
from bot.gate.findings import blocked, met
from bot.gate.invalidation import fingerprint_of, watch_for
from bot.gate.observations import Act, Clicked, Observation
from bot.gate.plan import History, Result, Writes
from bot.gate.reads import Need, Snapshot, or_need
from bot.gate.record import Record, Task
from bot.gate.rules.approval import note_shown
from bot.gate.rules.contract import proposal, proposed_policy
from bot.gate.send_back import Sending, send_back
from bot.gate.state.shown import never_shown
from bot.gate.status import SubjectStatus
from bot.gate.verdict import Verdict, evaluate

Events = Sequence[Observation]


def reconcile(history: History, snapshot: Snapshot[Pull], events: Events, now: datetime) -> Result | Need:
    """The plan for one pull request, given what was stored, what GitHub says now, and the webhooks since the last step.

    Looking up something that `snapshot` lacks ends the step with a `Need`. The caller reads it, adds it to the
    snapshot, and calls again.
    """
    return or_need(lambda: _step(history, snapshot, events, now))


def _step(history: History, snapshot: Snapshot[Pull], events: Events, now: datetime) -> Result:
    pull = snapshot.subject
    record = gating.note_pull_request(history.record, snapshot, events, now)
    if pull.closed_at:
        result = _plan_for_closed(history, record, snapshot, events, pull.closed_at)
    else:
        record, case = _what_happened(history, closing.note_reopening(record, now), snapshot, events, now)
        if case:
            result = _plan_for_agent(history, case, snapshot, events)
        else:
            result = _plan_for_person(history, record, snapshot, events, now)
    # GitHub's first answer after a webhook can be stale, so it may need reading once more.
    confirm_at = timers.confirmation(history, result, pull, events, now)
    return replace(result, next_at=timers.earliest(result.next_at, confirm_at))


def _what_happened(
    history: History, record: Record, snapshot: Snapshot[Pull], events: Events, now: datetime
) -> tuple[Record, Case | None]:
    """The record with its new entries, and the case for the rules to judge if it is gated or assisted."""
    pull, policy = snapshot.subject, snapshot.policy
    comparison = None
    if not gating.is_gated(record, pull, policy):
        # A person opened it, but its commits may name an agent. There is no comparison if GitHub cannot make one.
        comparison = assisted.comparison_of(record, snapshot)
        record = gating.note_co_authors(record, comparison.commits if comparison else (), policy, now)
    if history.cause == "wake_up" and history.before.is_gated and not policy.observes and new_commands(record, events):
        # A retry is a wake-up too, so the last step may have been saved and not published. An approval clears only
        # the review items that were shown, and this entry takes back those that were not.
        record = record.plus(never_shown(record, snapshot[reads.Comments(pull.number)].own))
    case = None
    if gating.is_gated(record, pull, policy):
        case = catch_up.agents_case(history.record, record, snapshot, events, now)
    elif comparison:
        # An agent may have pushed to it. Only what that did to protected paths is judged.
        record = record.plus(assisted.agents_commits(record, pull, comparison.commits, policy))
        case = catch_up.persons_case(record, snapshot, comparison, events, now)
    return (case.record if case else record), case


def _plan_for_agent(history: History, case: Case, snapshot: Snapshot[Pull], events: Events) -> Result:
    """An agent's work is judged by the rules, and gets a check and a comment. It may be sent back."""
    verdict = evaluate(case)
    is_quiet = verdict.is_observed or _predates_the_app(history, case, events)
    sending = Sending(case, verdict) if is_quiet else send_back(case, verdict, snapshot)
    case, verdict = sending.case, sending.verdict
    case = case.plus([*note_shown(case, verdict.findings), *note_verdict(case, verdict, snapshot.target_tip)])
    status = replace(
        _status(history, case.pull, verdict, is_gated=True),
        issue=case.task.issue.subject if case.task.issue else None,
        task_id=case.task_id,
        group_terms=merge_queue.terms_of(case, verdict),
        shows_group_failure=merge_queue.shows_failure(case),
        awaits_link=any(finding.code == "contract.unlinked" for finding in verdict.findings),
    )
    # If GitHub already shows that the agent or CI is at work, saying so in other words can wait.
    delayed_until = progress.delayed_until(history.record, history.progress_written_at, case, verdict)
    writes = Writes(
        check=verdict,
        comment="verdict",
        is_recheck=asks_for_recheck(events),
        only_edit=case.assisted and verdict.is_green,
        is_quiet=is_quiet,
        shows_review_items=not verdict.is_green and any(finding.is_review_item for finding in verdict.findings),
        to_agent=sending.message,
        is_progress=progress.is_progress(verdict),
        is_delayed=delayed_until is not None,
    )
    # A check belongs to a commit, and shows the worst verdict on it. Other agents' pull requests with this head are
    # saved as waiting along with this green, and woken, so that it lets none of them through.
    same_commit = shared_commits.other_agents_pulls(history.before, snapshot) if verdict.is_green else []
    return Result(
        case.record,
        status,
        writes,
        wakes.after_step(history.before, status, case.task, same_commit),
        case,
        verdict,
        next_at=timers.earliest(timers.next_change(case, verdict), delayed_until, sending.next_at),
        watch=watch_for(case, verdict),  # which webhooks are worth another step
        fingerprint=fingerprint_of(snapshot, case),  # by which the periodic sweep notices a lost webhook
    )


def _plan_for_person(
    history: History, record: Record, snapshot: Snapshot[Pull], events: Events, now: datetime
) -> Result:
    """A person's work passes in silence. If it was gated before, its comment now says that it no longer is."""
    pull, before, comparison = snapshot.subject, history.before, assisted.comparison_of(record, snapshot)
    new_policy = proposed_policy(comparison.diff, snapshot) if comparison else None
    verdict = Verdict((met("gate.not_an_agent"), *proposal(new_policy)))
    status, is_stored = _status(history, pull, verdict, is_gated=False), _is_worth_storing(record)
    writes = Writes(
        check=verdict,
        comment="released" if before.is_gated else None,
        is_recheck=asks_for_recheck(events),
        only_edit=True,
        is_quiet=snapshot.policy.observes,
    )
    return Result(
        record,
        status,
        writes,
        wakes.after_step(before, status, Task(record), shared_commits.other_agents_pulls(before, snapshot)),
        verdict=verdict,
        is_stored=is_stored,
        next_at=gating.next_look_for_an_app(pull, now),  # it may yet prove that Copilot opened it in their name
        fingerprint=fingerprint_of(snapshot) if is_stored else None,
    )


def _plan_for_closed(
    history: History, record: Record, snapshot: Snapshot[Pull], events: Events, closed_at: datetime
) -> Result:
    """A closed pull request is recorded as it stood when it closed. A merge of an agent's work gets a receipt."""
    pull, before, observes = snapshot.subject, history.before, snapshot.policy.observes
    is_agents = before.is_gated or gating.is_gated(record, pull, snapshot.policy)
    is_newly_closed = not closing.is_recorded(record, pull)
    case = verdict = None
    if is_agents:
        record, case = _what_happened_before_closing(history, record, snapshot, events, closed_at)
    if is_newly_closed and case and closing.is_verdict_outdated(case):
        verdict = evaluate(case)
        record = record.plus([verdict_entry(case, verdict, snapshot.target_tip)])
    if is_newly_closed:
        # A database that was restored from a backup may lack the pass that it merged on.
        record = record.plus(closing.restored_verdict(history.record, record, snapshot, closed_at) if is_agents else [])
        record = record.plus([closing.closing_entry(record, snapshot, closed_at)])

    is_merged, check = pull.merged_by is not None, None
    # `is_judged` is false once a failed or slow job has held the check, and also after any step of a closed one.
    may_be_held = before.outcome is not None and not before.is_judged
    if before.is_gated and not is_merged:
        # Green must not be waiting here if it is reopened.
        check = Verdict((blocked("gate.closed", fails=True),), is_observed=observes)
    elif is_merged and case and may_be_held and closing.last_verdict(record, pull.head, closed_at):
        # No later step would finish a held check.
        check = verdict = verdict or evaluate(case)
    is_gated = before.is_gated or (is_agents and is_merged)
    task = replace(case.task, own=record) if case else Task(record)
    status = replace(
        _status(history, pull, check, is_gated=is_gated),
        issue=task.issue.subject if task.issue and is_gated else before.issue,
        task_id=case.task_id if case else before.task_id,
    )
    writes = Writes(
        check=check,
        comment="closing" if is_gated else None,
        only_edit=True,
        is_quiet=observes,
        receipt=is_gated and is_merged,
    )
    wake = wakes.after_step(before, status, task)
    return Result(record, status, writes, wake, case, verdict, is_stored=is_gated or _is_worth_storing(record))


def _what_happened_before_closing(
    history: History, record: Record, snapshot: Snapshot[Pull], events: Events, closed_at: datetime
) -> tuple[Record, Case | None]:
    """Such as a rejection in the closing comment. If GitHub cannot be read, the last verdict has to stand."""
    events = closing.until(closed_at, events)
    is_up_to_date = closing.is_recorded(record, snapshot.subject) and not any(isinstance(e, Act) for e in events)
    if is_up_to_date or history.failures >= TRIES_BEFORE_GIVING_UP or snapshot[reads.CompareIfAble()] is None:
        return record, None
    then = closing.rewind(snapshot, record, closed_at)
    return _what_happened(history, record, then, [*events, *closing.listed_approvals(record, then)], closed_at)


def _status(history: History, pull: Pull, check: Verdict | None, *, is_gated: bool) -> SubjectStatus:
    """With no new `check`, the one on this head stays."""
    before = history.before
    outcome = check.outcome if check else before.outcome if before.head == pull.head else None
    is_open = pull.closed_at is None
    return SubjectStatus(before.subject, is_open, is_gated, pull.head, pull.target, outcome=outcome, is_judged=is_open)


def _is_worth_storing(record: Record) -> bool:
    """Whether a pull request that is not gated has a ledger already, or an agent had a hand in it."""
    return bool(record.sequence) or record.opened.by_agent or any(head.by_agent for head in record.all(HeadSeen))


def _predates_the_app(history: History, case: Case, events: Events) -> bool:
    """Whether nobody has touched it since Checkpoint was installed. It gets a comment only once someone does."""
    is_touched = any(head.by for head in case.record.all(HeadSeen)) or any(isinstance(e, Clicked) for e in events)
    return bool(history.installed_at and case.pull.updated_at < history.installed_at and not is_touched)
