"""Everything stored of one task, less what the person asking may not read."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from bot.contract.policy import PolicyReading
from bot.gate.assembly import recorded_case
from bot.gate.case import Case
from bot.gate.entries import Candidate, Opened
from bot.gate.facts import Repository
from bot.gate.people import Actor
from bot.gate.record import Kind, Record, Subject, Task
from bot.gate.state.terms import recorded_policy
from bot.github.errors import GitHubError
from bot.service.tasks import load_task
from bot.store import ledger, repositories, subjects
from bot.store.subjects import SubjectRow
from bot.web.queries.access import Access

_KINDS: tuple[Kind, ...] = ("pull", "issue")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskView:
    row: SubjectRow
    task: Task  # only the records that the viewer can read
    whole: Task  # for the gate's rulings; never shown
    homes: Mapping[int, Repository]
    now: datetime

    @property
    def repository(self) -> Repository:
        return self.home_of(self.task.own)

    @property
    def policy_file(self) -> PolicyReading:
        """As it was when the task was last judged."""
        return PolicyReading(recorded_policy(self.task.own))

    @property
    def hides_issue(self) -> bool:
        return self.whole.issue is not None and self.task.issue is None

    def home_of(self, record: Record) -> Repository:
        return self.homes[record.subject.repository]

    def case_at(self, candidate: Candidate | None, *, whole: bool = False) -> Case:
        """The case at a preserved commit, for the gate's own functions. It has none of CI's live detail."""
        task = self.whole if whole else self.task
        return recorded_case(task, self.repository, self.policy_file.policy, self.now, candidate)


async def task_view_for(access: Access, viewer: Actor, name: str, number: int) -> TaskView | None:
    """None both when there is no such task and when the viewer may not know of it."""
    database, now = access.runtime.database, access.runtime.now()
    repository = await database.run(repositories.named, name)
    if repository is None or not await _surely_reads(access, viewer, repository):
        return None
    if (found := await database.run(_load, repository, number, now)) is None:
        return None
    row, whole = found
    homes = {repository.id: repository}
    for other in {record.subject.repository for record in whole.records} - homes.keys():
        if (home := await database.run(repositories.find, other)) and await _surely_reads(access, viewer, home):
            homes[other] = home
    issue = whole.issue if whole.issue and whole.issue.subject.repository in homes else None
    task = Task(whole.own, issue, tuple(each for each in whole.siblings if each.subject.repository in homes))
    if whole.issue and not issue:
        whole = replace(whole, issue=_as_private(whole.issue))
    return TaskView(row, task, whole, homes, now)


async def _surely_reads(access: Access, viewer: Actor, repository: Repository) -> bool:
    """An error page of its own would tell a stranger that the repository exists."""
    try:
        return await access.can_read(viewer, repository)
    except GitHubError as error:
        log.warning("Access to %s could not be checked. %s", repository.name, error)
        return False


def _load(connection: Connection, repository: Repository, number: int, now: datetime) -> tuple[SubjectRow, Task] | None:
    for kind in _KINDS:
        subject = Subject(kind, repository.id, str(number))
        row, record = subjects.find(connection, subject), ledger.load(connection, subject, now)
        if record.all(Opened) and (kind == "issue" or (row and row.is_gated)):
            task = load_task(connection, record, now)
            issue = task.issue if task.issue and task.issue.all(Opened) else None
            return row or SubjectRow(subject), replace(task, issue=issue)
    return None


def _as_private(issue: Record) -> Record:
    """Its repository may have been public when the issue opened. The gate's masking goes by this entry."""
    entries = (replace(entry, private=True) if isinstance(entry, Opened) else entry for entry in issue.entries)
    return replace(issue, entries=tuple(entries))
