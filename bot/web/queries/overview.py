"""The open tasks that one person can see, and whom each is waiting for."""

import asyncio
import logging
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from bot.contract.ordered import union
from bot.gate.entries import Opened, ScopeRequested
from bot.gate.events import deadlines
from bot.gate.facts import Repository
from bot.gate.people import Actor
from bot.gate.record import Task
from bot.gate.verdict import Outcome
from bot.github.errors import GitHubError
from bot.service.tasks import load_task
from bot.store import ledger, subjects
from bot.store.open_tasks import repositories_with_open_tasks, title_of
from bot.store.subjects import SubjectRow
from bot.web.queries.access import Access, is_asked

REPOSITORIES_AT_ONCE = 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenTask:
    repository: Repository
    number: int
    title: str
    outcome: Outcome
    headline: str  # Markdown
    since: datetime | None
    # One group for each block. An empty group is anyone with write access.
    awaited: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Overview:
    mine: list[OpenTask]
    others: list[OpenTask]
    is_partial: bool


async def overview_for(access: Access, viewer: Actor) -> Overview:
    database, turns = access.runtime.database, asyncio.Semaphore(REPOSITORIES_AT_ONCE)

    async def look(repository: Repository) -> list[tuple[OpenTask, bool]] | None:
        try:
            async with turns:
                if not await access.can_read(viewer, repository):
                    return []
                tasks = await database.run(_open_tasks, repository, access.runtime.now())
                groups = [group for task in tasks for group in task.awaited]
                if not groups:
                    return [(task, False) for task in tasks]
                teams = tuple(name for name in union(groups) if "/" in name)
                permission = await access.permission(viewer, repository, teams)
        except GitHubError as error:
            log.warning("%s is left out of a list of tasks. %s", repository.name, error)
            return None
        return [(task, any(is_asked(permission, group) for group in task.awaited)) for task in tasks]

    found = await asyncio.gather(*map(look, await database.run(repositories_with_open_tasks)))
    now = access.runtime.now()
    listed = sorted((each for tasks in found for each in tasks or ()), key=lambda each: each[0].since or now)
    return Overview(
        mine=[task for task, is_mine in listed if is_mine],
        others=[task for task, is_mine in listed if not is_mine],
        is_partial=None in found,
    )


def _open_tasks(connection: Connection, repository: Repository, now: datetime) -> list[OpenTask]:
    tasks = []
    for row in subjects.open_in(connection, repository.id, "pull", gated=True):
        shown = _of_pull(repository, row, title_of(connection, row.subject) or f"Pull request {row.subject.number}")
        is_running = row.cached.report and any(line.code == "attempt.running" for line in row.cached.report.lines)
        if is_running and not shown.awaited:
            shown = _with_requests(shown, load_task(connection, ledger.load(connection, row.subject, now), now))
        tasks.append(shown)
    for row in subjects.open_in(connection, repository.id, "issue", gated=True):
        if not any(pull.is_open for pull in subjects.of_task(connection, row.subject)):
            record = ledger.load(connection, row.subject, now)
            if record.all(Opened) and (task := awaiting_a_pull(repository, load_task(connection, record, now))):
                tasks.append(task)
    return tasks


def _of_pull(repository: Repository, row: SubjectRow, title: str) -> OpenTask:
    report, outcome = row.cached.report, row.outcome or "waiting"
    groups = [line.people for line in report.having("blocked")] if report else [()]
    is_observed = row.cached.check is not None and row.cached.check.is_observed
    awaited = tuple(dict.fromkeys(groups)) if outcome in ("blocked", "failed") and not is_observed else ()
    return OpenTask(repository, row.subject.number, title, outcome, headline_of(row), row.since, awaited)


def headline_of(row: SubjectRow) -> str:
    if row.cached.report:
        return row.cached.report.headline
    return row.cached.check.title if row.cached.check else "Waiting: not yet judged"


def awaiting_a_pull(repository: Repository, task: Task) -> OpenTask | None:
    """An issue, if its latest dispatch has opened no pull request."""
    dispatch, opened = task.dispatch, task.own.opened
    if dispatch is None or deadlines.answers_to(dispatch, task):
        return None
    if expiry := deadlines.expired_dispatch(task):
        headline = f"Expired: no pull request within {int(expiry.detail)} minutes"
        return OpenTask(repository, opened.number, task.own.title, "failed", headline, expiry.at, ((dispatch.by,),))
    headline = "Waiting: the agent has not opened a pull request"
    return _with_requests(OpenTask(repository, opened.number, task.own.title, "waiting", headline, dispatch.at), task)


def _with_requests(shown: OpenTask, task: Task) -> OpenTask:
    """An agent that asked for more scope in mid-run is waiting for a person, though no rule blocks yet."""
    answers = [each.at for record in task.lineage for each in record.decisions("allow")]
    requests = [each for record in task.lineage for each in record.all(ScopeRequested)]
    if not (unanswered := [each for each in requests if all(at < each.at.replace(microsecond=0) for at in answers)]):
        return shown
    awaited = union([each.people] for each in unanswered)
    return replace(shown, headline="Waiting: the agent asks for a wider scope", since=unanswered[0].at, awaited=awaited)
