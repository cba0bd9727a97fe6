"""The open tasks that one person can see, and whom each is waiting for."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from bot.gate.entries import Opened, ScopeRequested
from bot.gate.events import deadlines
from bot.gate.facts import Repository
from bot.gate.people import Actor
from bot.gate.record import Task
from bot.gate.state.terms import recorded_policy
from bot.gate.verdict import Outcome
from bot.service.tasks import load_task
from bot.store import ledger, subjects
from bot.store.repositories import with_open_tasks
from bot.store.subjects import SubjectRow
from bot.store.summaries.reading import title_of
from bot.web.queries.access import Access
from bot.web.queries.readable import answered_in_time
from bot.web.queries.waits import Wait, leaving_out, named_in, waits_of, without_write_access


@dataclass(frozen=True)
class OpenTask:
    repository: Repository
    number: int
    title: str
    outcome: Outcome
    headline: str  # Markdown
    since: datetime | None
    awaited: tuple[Wait, ...] = ()
    is_observed: bool = False


@dataclass(frozen=True)
class Overview:
    mine: list[OpenTask]
    others: list[OpenTask]
    is_partial: bool


async def overview_for(access: Access, viewer: Actor) -> Overview:
    database, now = access.runtime.database, access.runtime.now()

    async def tasks_in(repository: Repository) -> list[tuple[OpenTask, bool]]:
        if not await access.can_read(viewer, repository):
            return []
        tasks = await database.run(_open_tasks, repository, now)
        if not (waits := [wait for task in tasks for wait in task.awaited]):
            return [(task, False) for task in tasks]
        logins, teams = named_in(waits)
        permission = await access.permission(viewer.login, repository, teams)
        gone = await without_write_access(access, repository, logins)
        tasks = [replace(task, awaited=leaving_out(task.awaited, gone)) for task in tasks]
        return [(task, any(wait.asks(permission) for wait in task.awaited)) for task in tasks]

    repositories = await database.run(with_open_tasks)
    found = await answered_in_time(repositories, tasks_in)
    listed = [each for repository in repositories for each in found.get(repository.id, ())]
    listed.sort(key=lambda each: each[0].since or now)
    return Overview(
        mine=[task for task, is_mine in listed if is_mine],
        others=[task for task, is_mine in listed if not is_mine],
        is_partial=len(found) < len(repositories),
    )


def _open_tasks(connection: Connection, repository: Repository, now: datetime) -> list[OpenTask]:
    tasks = []
    for row in subjects.open_in(connection, repository.id, "pull", gated=True):
        shown = _of_pull(repository, row, title_of(connection, row.subject) or f"Pull request {row.subject.number}")
        is_running = row.cached.report and any(line.code == "attempt.running" for line in row.cached.report.lines)
        if is_running and not (shown.awaited or shown.is_observed):
            shown = _with_requests(shown, load_task(connection, ledger.load(connection, row.subject, now), now))
        tasks.append(shown)
    for row in subjects.open_in(connection, repository.id, "issue", gated=True):
        if not any(pull.is_open for pull in subjects.of_task(connection, row.subject)):
            record = ledger.load(connection, row.subject, now)
            if record.all(Opened) and (task := awaiting_a_pull(repository, load_task(connection, record, now), now)):
                tasks.append(task)
    return tasks


def _of_pull(repository: Repository, row: SubjectRow, title: str) -> OpenTask:
    is_observed = row.cached.check is not None and row.cached.check.is_observed
    outcome, awaited = row.outcome or "waiting", () if is_observed else waits_of(row)
    return OpenTask(repository, row.subject.number, title, outcome, headline_of(row), row.since, awaited, is_observed)


def headline_of(row: SubjectRow) -> str:
    if row.cached.report:
        return row.cached.report.headline
    return row.cached.check.title if row.cached.check else "Waiting: not yet judged"


def awaiting_a_pull(repository: Repository, task: Task, now: datetime) -> OpenTask | None:
    """An issue, if its agent is still assigned and has opened no pull request."""
    dispatch, policy = task.dispatch, recorded_policy(task.own)
    if dispatch is None or deadlines.answers_to(dispatch, task) or deadlines.unassigned_at(task, now):
        return None
    headline = "Waiting: the agent has not opened a pull request"
    shown = OpenTask(repository, task.own.subject.number, task.own.title, "waiting", headline, dispatch.at)
    if expiry := deadlines.expired_dispatch(task):
        headline = f"Expired: no pull request within {int(expiry.detail)} minutes"
        shown = replace(shown, outcome="failed", headline=headline, since=expiry.at, awaited=(Wait((dispatch.by,)),))
    if policy.observes:
        return replace(shown, awaited=(), is_observed=True)
    return shown if expiry else _with_requests(shown, task)


def _with_requests(shown: OpenTask, task: Task) -> OpenTask:
    """An agent that asked for more scope in mid-run is waiting for a person, though no rule blocks yet."""
    answers = [each.at for record in task.lineage for each in record.decisions("allow")]
    requests = task.all(ScopeRequested)
    if not (unanswered := [each for each in requests if all(at < each.at.replace(microsecond=0) for at in answers)]):
        return shown
    starter = (task.dispatch.by,) if task.dispatch else ()
    awaited = tuple(Wait(each.people, is_for_owners=each.people not in ((), starter)) for each in unanswered)
    return replace(shown, headline="Waiting: the agent asks for a wider scope", since=unanswered[0].at, awaited=awaited)
