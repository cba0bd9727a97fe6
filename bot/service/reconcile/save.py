"""Saves the result for a pull request, and wakes the subjects that it bears on."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.gate.case import Case
from bot.gate.reconcile import Result
from bot.gate.record import Subject, Task
from bot.gate.verdict import GREEN
from bot.service.tasks import load_with_task_id, require_same, require_unchanged
from bot.store import ledger, subjects
from bot.store.errors import ConflictError
from bot.store.queue import inbox
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import CachedResult, SubjectRow
from bot.store.summaries import writing as summaries

# The job that saved a withdrawal writes it at once. This is for when it could not.
RETRY_WITHDRAWAL_AFTER = timedelta(seconds=3)


def save_result(
    connection: Connection, job: InboxJob, before: SubjectRow, row: SubjectRow, result: Result, now: datetime
) -> None:
    """The entries, the events that they came from, and the wake-ups that they call for, all in one commit."""
    case, wake = result.case, result.wake
    issue = case.task.issue if case else None
    current = subjects.find(connection, row.subject) or before
    if row.outcome in GREEN and current.outcome != before.outcome and inbox.has_news_since(connection, job):
        raise ConflictError("Green was withdrawn meanwhile, for news that this job has not seen.")
    if case and row.outcome in GREEN:
        _require_current(connection, case)
    for record in filter(None, [result.record, issue]) if result.has_history else ():
        ledger.append(connection, record)
    inbox.consume(connection, job)
    save_verdict(connection, row, job.repository.installation, now)
    summaries.update_pull(connection, current, row, Task(result.record, issue), now)
    woken = _affected(connection, before, row, wakes_siblings=wake.siblings)
    if current.outcome != before.outcome:
        woken |= _affected(connection, current, row)
    if issue and wake.issues_pulls:
        woken |= {each.subject for each in subjects.of_task(connection, issue.subject) if each.is_open}
    if issue and wake.issue:
        woken.add(issue.subject)
    if before.is_gated and (closed := result.record.closed) and closed.merge_commit:
        # It merged into another pull request's branch, where what passed here is not held again.
        into = subjects.at_commit(connection, job.repository.id, closed.merge_commit)
        woken |= {each.subject for each in into if each.is_open and each.subject.kind == "pull"}
    for pull in wake.same_commit:
        other = job.subject.pull(pull.number)
        stored = subjects.find(connection, other) or SubjectRow(other)
        if (stored.head, stored.is_open, stored.is_gated) != (pull.head, True, True):
            subjects.save(
                connection, replace(stored, is_open=True, is_gated=True, head=pull.head, cached=CachedResult())
            )
            woken.add(other)
    inbox.wake(connection, sorted(woken - {row.subject}, key=str), job.repository.installation, now)


def save_shut(connection: Connection, row: SubjectRow, installation: int, now: datetime) -> None:
    before = subjects.find(connection, row.subject) or SubjectRow(row.subject)
    save_verdict(connection, row, installation, now)
    summaries.update_state(connection, row)
    woken = _affected(connection, before, row) - {row.subject}
    inbox.wake(connection, sorted(woken, key=str), installation, now)


def save_deleted(connection: Connection, before: SubjectRow) -> None:
    row = replace(before, is_open=False, cached=CachedResult())
    subjects.save(connection, row)
    summaries.update_state(connection, row)


def save_verdict(connection: Connection, row: SubjectRow, installation: int, now: datetime) -> None:
    """If it takes a green away, the duty to write that is saved with it."""
    is_shut = row.outcome not in GREEN
    if is_shut and row.head and subjects.is_any_green_at(connection, row.subject.repository, row.head):
        inbox.schedule(
            connection, withdrawal_of(row.subject, row.head), installation, now, now + RETRY_WITHDRAWAL_AFTER
        )
    subjects.save(connection, row)


def withdrawal_of(subject: Subject, sha: str) -> Subject:
    return Subject("withdrawal", subject.repository, sha)


def _require_current(connection: Connection, case: Case) -> None:
    """Green must not rest on a record that another job has added to since it was read."""
    if case.task.issue:
        require_unchanged(connection, case.task, case.now)
    if task_id := not case.assisted and case.task_id:
        stored = load_with_task_id(connection, case.pull.repository.id, task_id, case.now)
        require_same(case.namesakes, case.task.outsiders(stored))


def _affected(
    connection: Connection, before: SubjectRow, row: SubjectRow, *, wakes_siblings: bool = False
) -> set[Subject]:
    """The subjects whose own verdicts may change with this one."""
    repository, found = row.subject.repository, []
    if before.head and before.head != row.head:
        found += subjects.at_commit(connection, repository, before.head)
    if (before.is_gated or row.is_gated) and before.as_a_member != row.as_a_member:
        found += subjects.open_in(connection, repository, "group")
    if before.task != row.task or wakes_siblings:
        issues = {Subject.parse(task) for task in (before.task, row.task) if task}
        found += [member for issue in issues for member in subjects.of_task(connection, issue)]
    if before.cached.task_id != row.cached.task_id or wakes_siblings:
        for task_id in filter(None, {before.cached.task_id, row.cached.task_id}):
            found += subjects.declaring(connection, repository, task_id)
    if before.task != row.task:
        found += [each for each in subjects.open_in(connection, repository, "pull", gated=True) if _awaits_link(each)]
    return {each.subject for each in found if each.is_open}


def _awaits_link(row: SubjectRow) -> bool:
    return row.cached.report is not None and any(line.code == "contract.unlinked" for line in row.cached.report.lines)
