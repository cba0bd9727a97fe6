"""One issue's job: fetch, reconcile, save, and say what was understood."""

from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from bot.gate.events import deadlines
from bot.gate.fail_closed import TRIES_BEFORE_GIVING_UP
from bot.gate.observations import Assigned, Wrote
from bot.gate.reads import Comments, Snapshot
from bot.gate.reconcile_issue import IssueResult, may_matter, reconcile_issue, starts_a_task
from bot.gate.record import Record, Subject
from bot.gate.state.terms import Terms
from bot.github.errors import GitHubError
from bot.report.comments import issue_comment
from bot.service import logs, quota
from bot.service.parsing import is_long, parsing
from bot.service.quota import NotNowError
from bot.service.reconcile import screening
from bot.service.reconcile.fetch import Fetcher
from bot.service.reconcile.publish import publish_comments
from bot.service.reconcile.save import save_deleted
from bot.service.runtime import Runtime
from bot.service.tasks import open_pulls, require_unchanged
from bot.store import ledger, subjects
from bot.store.errors import StoreError
from bot.store.queue import inbox
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import SubjectRow
from bot.store.summaries import writing as summaries


async def run_issue_job(runtime: Runtime, job: InboxJob) -> datetime | None:
    try:
        with logs.about(task=job.subject.key):
            return await _run(runtime, job)
    except (NotNowError, StoreError):
        raise
    except Exception:
        if not job.attempts:
            await wake_pulls(runtime, job)
        raise


async def wake_pulls(runtime: Runtime, job: InboxJob) -> None:
    """For an issue whose job cannot run. Its contract may have changed, so each pull request reads it for itself."""
    pulls = await runtime.database.run(open_pulls, job.repository.id, job.subject)
    await runtime.database.run(inbox.wake, pulls, job.installation, runtime.now())


async def _run(runtime: Runtime, job: InboxJob) -> datetime | None:
    database, api, number = runtime.database, runtime.api(job.repository), job.subject.number
    record = await database.run(ledger.load, job.subject, runtime.github_now())
    if await _is_a_strangers_long_text(runtime, job, record):
        return job.timer
    if not job.must_reconcile and not await parsing(may_matter, record, job.observations):
        return job.timer
    if record.entries and await screening.can_be_ignored(runtime, job, record, screening.commenters(job.observations)):
        return job.timer
    if job.observations and not record.entries and not any(isinstance(event, Assigned) for event in job.observations):
        # Anyone can open an issue, and no check rests on this one yet.
        quota.require_quota(runtime, job.installation, quota.ROUTINE)
    tip = await api.default_tip()
    policy_file = await runtime.policies.read(api, tip, runtime.now())
    policy = policy_file.policy
    is_woken = any(not message.observations for message in job.messages) or not job.messages
    if not (record.entries or is_woken or await parsing(starts_a_task, job.observations, policy)):
        return None
    if (issue := await api.issue(number)) is None:
        if job.observations and job.attempts < TRIES_BEFORE_GIVING_UP:
            # A read can lag behind a delivery, and what the delivery tells cannot be read back.
            raise GitHubError("GitHub does not show the issue that it has just told of.")
        await database.run(_note_deleted, job, runtime.now())
        return None
    step = partial(reconcile_issue, since=job.coverage.reached_at if is_woken and job.coverage else None)
    fetcher = Fetcher(runtime, api, job.attempts)
    result, snapshot = await fetcher.settle(step, record, Snapshot(issue, policy_file, tip), job.observations)
    task = result.task
    await database.run(_save, job, result, issue.is_open, runtime.now())
    main = issue_comment(task, policy, runtime.github_now())
    only_edit = not Terms.of(task, policy).contracts.is_attempted
    conversation = snapshot[Comments(number)]
    await publish_comments(runtime, api, task.own, conversation, main, only_edit=only_edit, quiet=policy.observes)
    return runtime.github.clock.ours(result.next_at)


async def _is_a_strangers_long_text(runtime: Runtime, job: InboxJob, record: Record) -> bool:
    """It could confirm nothing, and is read if the issue ever becomes a task. One call is cheaper than parsing it."""
    writers = [event.by for event in job.observations if isinstance(event, Wrote)]
    if record.entries or len(writers) < len(job.observations) or not is_long(job.observations):
        return False
    has_quota = not quota.short_until(runtime, job.installation, quota.ROUTINE)
    return has_quota and await screening.are_strangers(runtime, job, set(writers))


def _unlinked(connection: Connection, job: InboxJob) -> list[Subject]:
    return [row.subject for row in subjects.open_in(connection, job.repository.id, "pull", gated=True) if not row.task]


def _note_deleted(connection: Connection, job: InboxJob, now: datetime) -> None:
    """Its record stays, and goes on binding its pull requests. No other pull request need wait to be linked to it."""
    if (row := subjects.find(connection, job.subject)) and row.is_open:
        save_deleted(connection, row)
        inbox.wake(connection, _unlinked(connection, job), job.installation, now)


def _save(connection: Connection, job: InboxJob, result: IssueResult, is_open: bool, now: datetime) -> None:
    task = result.task
    inbox.wake(connection, result.unknown_pulls, job.installation, now)
    if deadlines.expired_dispatch(task) in task.own.unsaved:
        # Its pull request may have been found since the task was read.
        require_unchanged(connection, task, now)
    ledger.append(connection, task.own)
    inbox.consume(connection, job)
    dispatch = task.dispatch
    subjects.save(
        connection, SubjectRow(job.subject, is_open, dispatch is not None, since=dispatch.at if dispatch else None)
    )
    summaries.update_issue(connection, task.own, now)
    if task.own.unsaved:
        pulls = open_pulls(connection, job.repository.id, job.subject)
        if any(entry is dispatch for entry in task.own.unsaved):
            # One that names no issue may be this task's.
            pulls += _unlinked(connection, job)
        inbox.wake(connection, pulls, job.repository.installation, now)
