"""Reconciles one issue: pins its contract, and says what was understood."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from bot.contract.policy import Policy
from bot.gate import trips, writings
from bot.gate.decide import decide_on_issue
from bot.gate.entries import Dispatched
from bot.gate.facts import Issue
from bot.gate.observations import Assigned, Commented, Observation, Wrote
from bot.gate.orders import new_orders
from bot.gate.people import is_agent
from bot.gate.record import Record, Task
from bot.gate.terms import Terms
from bot.gate.versions import read
from bot.github.errors import GitHubError
from bot.github.repository import RepositoryApi
from bot.report.comments import issue_comment
from bot.service import holds, logs
from bot.service.pacing import NotNowError
from bot.service.parsing import parsing
from bot.service.people import look_up
from bot.service.publish import publish_comments
from bot.service.runtime import Runtime
from bot.service.tasks import load_task, require_unchanged
from bot.store import inbox, ledger, subjects
from bot.store.errors import StoreError
from bot.store.inbox import Job
from bot.store.subjects import Known


async def reconcile_issue(runtime: Runtime, job: Job) -> datetime | None:
    try:
        with logs.about(task=job.subject.key):
            return await _look(runtime, job)
    except (NotNowError, StoreError):
        raise
    except Exception:
        if not job.attempts:
            # Its contract may have changed. Each pull request reads the issue for itself, and is held if it cannot.
            await runtime.database.run(_wake_pulls, job, runtime.now())
        raise


async def _look(runtime: Runtime, job: Job) -> datetime | None:
    database, api, number = runtime.database, runtime.api(job.repository), job.subject.number
    record = await database.run(ledger.load, job.subject, runtime.now())
    if not job.must_look and not await parsing(_any_may_matter, record, job.observations):
        return job.timer
    policy = (await runtime.policies.read(api, await api.default_tip(), runtime.now())).policy
    is_woken = any(not message.observations for message in job.messages) or not job.messages
    if not (record.entries or is_woken or any(_starts_a_task(each, policy) for each in job.observations)):
        return None
    if (issue := await api.issue(number)) is None:
        if job.observations and job.attempts < holds.TRIES_BEFORE_BELIEVING_ABSENCE:
            # A read can lag behind a delivery, and what the delivery tells cannot be read back.
            raise GitHubError("GitHub does not show the issue that it has just told of.")
        await database.run(_note_deleted, job, runtime.now())
        return None
    writers = await parsing(writings.writers, record, job.observations)
    people, conversation = await asyncio.gather(look_up(api, writers, policy), api.conversation(number))
    record = await parsing(writings.note_issue, record, issue, job.observations, people, runtime.now())
    if is_woken and job.coverage and not record.all(Dispatched):
        record = record.plus(await _lost_dispatch(api, issue, policy, job.coverage.reached_at))

    seen = [*job.observations, *conversation.others]
    orders = await parsing(new_orders, record, seen)
    speakers = await parsing(writings.writers, record, [each for each in seen if isinstance(each, Commented)])
    teams = (await parsing(Terms.of, Task(record), policy)).teams
    people = await look_up(api, [*speakers, *(order.by for order in orders)], policy, teams)
    record = writings.note_comments(record, seen, people)
    pulls = await database.run(subjects.of_task, job.subject) if orders else []
    homes = {each.subject.repository for each in pulls if each.is_open}
    is_elsewhere = bool(homes) and job.repository.id not in homes
    for order in orders:
        terms = Terms.of(Task(record), policy)
        record = record.plus(decide_on_issue(terms, order, people, has_pulls=bool(homes), is_elsewhere=is_elsewhere))

    task = await database.run(load_task, record, runtime.now())
    terms = Terms.of(task, policy)
    is_assigned = issue.is_open and any(is_agent(each, policy) for each in issue.assignees)
    deadline = trips.dispatch_deadline(task, terms) if is_assigned else None
    next_look = deadline.at if deadline else None
    if deadline and deadline.at <= runtime.now():
        if await _wake_unseen_pulls(runtime, api, job, policy, deadline.at):
            next_look = runtime.now() + trips.TIME_TO_FIND_A_PULL
        else:
            task, next_look = task.plus([deadline]), None
    await database.run(_save, job, task, issue.is_open, runtime.now())
    main = issue_comment(task, policy, runtime.now())
    only_edit = not terms.contracts.is_attempted
    await publish_comments(runtime, api, task.own, conversation, main, only_edit=only_edit, quiet=policy.observes)
    return next_look


async def _wake_unseen_pulls(runtime: Runtime, api: RepositoryApi, job: Job, policy: Policy, by: datetime) -> bool:
    """A dispatch's pull request may be there, with its deliveries lost."""
    known = {each.subject for each in await runtime.database.run(subjects.open_in, job.repository.id, "pull")}
    pulls = [pull for pull in await api.open_pulls() if pull.created_at <= by and is_agent(pull.author, policy)]
    if unseen := [subject for pull in pulls if (subject := job.subject.pull(pull.number)) not in known]:
        await runtime.database.run(inbox.wake, unseen, job.repository.installation, runtime.now())
    return bool(unseen)


async def _lost_dispatch(api: RepositoryApi, issue: Issue, policy: Policy, since: datetime) -> list[Dispatched]:
    """The timeline tells who assigned the agent, but not what the issue said then, so its contract is unconfirmed."""
    agents = {each.id for each in issue.assignees if is_agent(each, policy)}
    assignments = await api.assignments(issue.number) if agents and issue.is_open else []
    return [
        Dispatched(at=at, source=f"dispatched:{at}:{agent.id}", by=by.login, agent=agent)
        for at, by, agent in assignments
        # One from before the App came was never lost, and would only expire at once.
        if agent.id in agents and at >= since.replace(microsecond=0)
    ][-1:]


def _any_may_matter(record: Record, seen: Sequence[Observation]) -> bool:
    return any(_may_matter(record, each) for each in seen)


def _may_matter(record: Record, seen: Observation) -> bool:
    """Most issues never meet an agent, and cost no call."""
    if isinstance(seen, Commented):
        return bool(record.entries) and (writings.is_news(record, seen) or bool(new_orders(record, [seen])))
    # Policy may name any account as an agent.
    return bool(record.entries) or isinstance(seen, Assigned) or _starts_a_task(seen, Policy())


def _starts_a_task(seen: Observation, policy: Policy) -> bool:
    if isinstance(seen, Wrote):
        return any(read(text, "issue", policy).found for text in (seen.body, seen.before or ""))
    return isinstance(seen, Assigned) and is_agent(seen.assignee, policy)


def _wake_pulls(connection: Connection, job: Job, now: datetime) -> None:
    pulls = [each.subject for each in subjects.of_task(connection, job.subject) if each.is_open]
    inbox.wake(connection, pulls, job.installation, now)


def _note_deleted(connection: Connection, job: Job, now: datetime) -> None:
    """Its record stays, and goes on binding its pull requests. No other pull request need wait to be linked to it."""
    if (known := subjects.find(connection, job.subject)) and known.is_open:
        subjects.save(connection, replace(known, is_open=False))
        unlinked = [
            each for each in subjects.open_in(connection, job.repository.id, "pull", gated=True) if not each.task
        ]
        inbox.wake(connection, [each.subject for each in unlinked], job.installation, now)


def _save(connection: Connection, job: Job, task: Task, is_open: bool, now: datetime) -> None:
    if trips.expired_dispatch(task) in task.own.unsaved:
        # Its pull request may have been found since the task was read.
        require_unchanged(connection, task, now)
    ledger.append(connection, task.own)
    inbox.consume(connection, job)
    dispatch = task.dispatch
    subjects.save(
        connection, Known(job.subject, is_open, dispatch is not None, since=dispatch.at if dispatch else None)
    )
    if task.own.unsaved:
        pulls = subjects.of_task(connection, job.subject)
        if any(entry is dispatch for entry in task.own.unsaved):
            # One that names no issue may be this task's.
            pulls += [
                each for each in subjects.open_in(connection, job.repository.id, "pull", gated=True) if not each.task
            ]
        inbox.wake(connection, [each.subject for each in pulls if each.is_open], job.repository.installation, now)
