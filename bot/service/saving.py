"""Saves what a look at a pull request found, and wakes the subjects that it bears on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from bot.gate.case import Case
from bot.gate.entries import Decided, EvidenceSeen, Opened, PolicySeen
from bot.gate.facts import Pull
from bot.gate.record import Record, Subject, Task
from bot.gate.rules.duplicate import is_active
from bot.gate.trips import expired_dispatch
from bot.gate.verdict import GREEN
from bot.gate.versions import contract_approvals
from bot.service.tasks import load_namesakes, require_same, require_unchanged
from bot.store import inbox, ledger, subjects
from bot.store.inbox import Job
from bot.store.subjects import Known, View


def save_look(
    connection: Connection,
    job: Job,
    before: Known,
    known: Known,
    records: Sequence[Record],
    case: Case | None,
    rivals: Sequence[Pull],
    now: datetime,
) -> None:
    """The entries, the observations that they came from, and the wake-ups that they call for, all in one commit."""
    if case and known.outcome in GREEN:
        _require_current(connection, case)
    for record in records:
        ledger.append(connection, record)
    inbox.consume(connection, job)
    subjects.save(connection, known)
    woken = _affected(connection, before, known, records[0] if records else None)
    if case and case.task.issue:
        woken |= _affected_through(connection, case.task, case.task.issue, is_new=known.task != before.task)
    for pull in rivals:
        rival = job.subject.pull(pull.number)
        stored = subjects.find(connection, rival) or Known(rival)
        if (stored.head, stored.is_open, stored.is_gated) != (pull.head, True, True):
            subjects.save(connection, replace(stored, is_open=True, is_gated=True, head=pull.head, view=View()))
            woken.add(rival)
    inbox.wake(connection, sorted(woken - {known.subject}, key=str), job.repository.installation, now)


def save_hold(connection: Connection, known: Known, installation: int, now: datetime) -> None:
    before = subjects.find(connection, known.subject) or Known(known.subject)
    subjects.save(connection, known)
    woken = _affected(connection, before, known, None) - {known.subject}
    inbox.wake(connection, sorted(woken, key=str), installation, now)


def _require_current(connection: Connection, case: Case) -> None:
    """Green must not rest on a record that another job has added to since it was read."""
    if case.task.issue:
        require_unchanged(connection, case.task, case.now)
    if task_id := not case.assisted and case.terms.confirmed.task_id:
        require_same(case.namesakes, load_namesakes(connection, case.task, task_id, case.now))


def _affected_through(connection: Connection, task: Task, issue: Record, *, is_new: bool) -> set[Subject]:
    # The issue's own job will find nothing new to tell the others.
    has_news = any(not isinstance(entry, PolicySeen) for entry in issue.unsaved)
    found = {each.subject for each in subjects.of_task(connection, issue.subject) if each.is_open and has_news}
    approves = any(each in task.own.unsaved for each in contract_approvals(task.own))
    if task.dispatch and (approves or (is_new and expired_dispatch(task))):
        found.add(issue.subject)  # Its comment is out of date.
    return found


def _affected(connection: Connection, before: Known, known: Known, record: Record | None) -> set[Subject]:
    """The subjects whose own verdicts may change with this one."""
    repository, found = known.subject.repository, []
    if before.head and before.head != known.head:
        found += subjects.at_commit(connection, repository, before.head)
    if (before.is_gated or known.is_gated) and before.as_a_member != known.as_a_member:
        found += subjects.open_in(connection, repository, "group")
    if before.task != known.task or (record and _bears_on_siblings(record)):
        issues = {Subject.parse(task) for task in (before.task, known.task) if task}
        found += [member for issue in issues for member in subjects.of_task(connection, issue)]
    if before.view.task_id != known.view.task_id or (record and _bears_on_siblings(record)):
        for task_id in filter(None, {before.view.task_id, known.view.task_id}):
            found += subjects.declaring(connection, repository, task_id)
    if before.task != known.task:
        found += [each for each in subjects.open_in(connection, repository, "pull", gated=True) if _awaits_link(each)]
    return {each.subject for each in found if each.is_open}


def _bears_on_siblings(record: Record) -> bool:
    if any(isinstance(entry, Decided | EvidenceSeen) for entry in record.unsaved):
        return True
    earlier = replace(record, entries=record.entries[: record.saved])
    return bool(record.unsaved and earlier.all(Opened)) and is_active(earlier) != is_active(record)


def _awaits_link(known: Known) -> bool:
    return known.view.report is not None and any(line.code == "contract.unlinked" for line in known.view.report.lines)
