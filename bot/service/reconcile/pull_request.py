"""One pull request's job: fetch, reconcile, save, render, publish."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.contract.policy import Policy
from bot.gate.case import Case
from bot.gate.entries import HeadSeen
from bot.gate.events import bodies, gating
from bot.gate.events.commands import asks_for_recheck
from bot.gate.facts import Pull
from bot.gate.invalidation import Basis, basis_of, fingerprint, watch_for
from bot.gate.observations import Clicked, Observation, Pushed
from bot.gate.reads import Comments, Snapshot
from bot.gate.reconcile import History, Result, reconcile
from bot.gate.verdict import GREEN
from bot.github.errors import NotFoundError
from bot.report import comments
from bot.report.check import bare_check, check_for
from bot.report.records import verdict_entry
from bot.report.report import report_on, report_without_case
from bot.service import logs, quota
from bot.service.parsing import parsing
from bot.service.receipts import issue_receipt
from bot.service.reconcile import fail_closed, screening
from bot.service.reconcile.fail_closed import Guard
from bot.service.reconcile.fetch import Fetcher
from bot.service.reconcile.publish import publish_check, publish_comments
from bot.service.reconcile.save import save_deleted, save_result
from bot.service.runtime import Runtime
from bot.store import ledger, repositories, subjects
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import CachedResult, SubjectRow

# The first read after an event can be stale. A second, unchanged one costs no quota.
CONFIRM_AFTER = timedelta(seconds=20)
SECONDS_BEFORE_WITHDRAWING_GREEN = 3.0

log = logging.getLogger(__name__)


async def run_pull_job(runtime: Runtime, job: InboxJob) -> datetime | None:
    """Returns when to run again, if nothing happens sooner."""
    stored = await runtime.database.run(subjects.find, job.subject)
    news = await parsing(_news_in, job.observations)
    if stored and await _changes_nothing(runtime, job, stored, news):
        return job.timer
    before = stored or SubjectRow(job.subject)
    guard = Guard(runtime, job, before)
    with logs.about(task=before.task):
        try:
            async with guard.failing_closed():
                if await _is_only_strangers(guard, news):
                    return job.timer
                await _wait_for_quota(guard, quota.share_to_leave(job, stored))
                read = _fetch_and_reconcile(runtime, job, before, guard)
                result, snapshot = await guard.withdrawing_green_if_slow(read, SECONDS_BEFORE_WITHDRAWING_GREEN)
                result, after = _rendered(runtime, before, result, snapshot)
                await _save_and_publish_check(runtime, job, before, after, result, snapshot.subject)
        except NotFoundError:
            if guard.pull or not await _is_deleted(runtime, job):
                raise
            await runtime.database.run(save_deleted, before)
            return None
        await _publish_comments(runtime, job, before, after, result, snapshot)
    confirmation = runtime.now() + CONFIRM_AFTER if _needs_confirming(job, before, result, snapshot.subject) else None
    return min(filter(None, [result.next_at, confirmation]), default=None)


def _news_in(seen: Sequence[Observation]) -> list[Observation]:
    return [each for each in seen if not bodies.is_idle(each)]


async def _changes_nothing(runtime: Runtime, job: InboxJob, row: SubjectRow, news: list[Observation]) -> bool:
    if job.must_reconcile:
        return False
    if not news and (row.cached.check or not row.is_open):
        # One from before the App came is owed its comment at the first touch.
        basis = row.cached.basis if row.is_gated and row.is_open else None
        return not (basis and job.coverage and basis.updated_at < job.coverage.reached_at)
    if not row.cached.check:
        return False
    if not row.is_gated and not await parsing(gating.could_gate, news, row.head):
        return True
    watch = row.cached.watch and row.cached.watch.after(news)
    if watch and watch != row.cached.watch:
        await runtime.database.run(subjects.save, replace(row, cached=replace(row.cached, watch=watch)))
    return watch is not None


async def _is_only_strangers(guard: Guard, news: list[Observation]) -> bool:
    runtime, job = guard.runtime, guard.job
    if not (guard.before.cached.check and (actors := screening.commenters(news))):
        return False
    record = await runtime.database.run(ledger.load, job.subject, runtime.now())
    asking = screening.can_be_ignored(runtime, job, record, actors)
    return await guard.withdrawing_green_if_slow(asking, SECONDS_BEFORE_WITHDRAWING_GREEN) and not guard.has_shut


async def _wait_for_quota(guard: Guard, share_to_leave: float) -> None:
    try:
        quota.require_quota(guard.runtime, guard.job.installation, share_to_leave)
    except quota.NotNowError as wait:
        await guard.wait_for_quota(wait.until)
        raise


async def _fetch_and_reconcile(
    runtime: Runtime, job: InboxJob, before: SubjectRow, guard: Guard
) -> tuple[Result, Snapshot[Pull]]:
    api = runtime.api(job.repository)
    pull, tip, record = await asyncio.gather(
        api.pull(job.subject.number), api.default_tip(), runtime.database.run(ledger.load, job.subject, runtime.now())
    )
    guard.pull = pull
    if pull.repository != api.repository:
        api = runtime.api(await runtime.database.run(repositories.refresh, pull.repository))
        tip = await api.default_tip()
    for_agent = before.is_gated or gating.is_gated_on_sight(pull, Policy())
    policy_file = await runtime.policies.read(api, tip, runtime.now(), for_agent=for_agent)
    if pull.target != pull.repository.default_branch and not pull.closed_at:
        tip = await api.tip(pull.target)
    history = History(record, before.is_gated, before.head if before.cached.report else None, before.outcome in GREEN)
    fetcher = Fetcher(runtime, api, job.attempts)
    return await fetcher.settle(reconcile, history, Snapshot(pull, policy_file, tip), job.observations)


async def _is_deleted(runtime: Runtime, job: InboxJob) -> bool:
    """GitHub's staff can delete a pull request."""
    if job.attempts < fail_closed.TRIES_BEFORE_BELIEVING_ABSENCE:
        return False
    return all(each.number != job.subject.number for each in await runtime.api(job.repository).open_pulls())


def _rendered(
    runtime: Runtime, before: SubjectRow, result: Result, snapshot: Snapshot[Pull]
) -> tuple[Result, SubjectRow]:
    """The result with its verdict in the ledger's words, and the subject's new row."""
    pull, case, verdict = snapshot.subject, result.case, result.verdict
    task = before.task if pull.closed_at else None
    if case and verdict:
        report = report_on(case, verdict)
        result = replace(result, record=result.record.plus(verdict_entry(case, report)))
        check, basis = check_for(case, verdict, report, _task_page(runtime, pull)), basis_of(case, snapshot.target_tip)
        cached = CachedResult(check, report, watch_for(case, verdict), None, basis, case.task_id)
        cached = replace(cached, reviewers=pull.reviewers)
        task = case.task.issue.subject.key if case.task.issue else None
    elif verdict:
        report, basis = (
            report_without_case(verdict),
            Basis(pull.updated_at, snapshot.target_tip, fingerprint(snapshot.policy_file)),
        )
        cached = CachedResult(
            bare_check(report), report, basis=basis if result.has_history and not pull.closed_at else None
        )
    else:
        cached = before.cached if pull.head == before.head else CachedResult()
    after = SubjectRow(
        before.subject, pull.closed_at is None, result.is_gated, pull.head, pull.target, task, None, cached
    )
    return result, replace(after, since=before.since if after.outcome == before.outcome else runtime.now())


async def _save_and_publish_check(
    runtime: Runtime, job: InboxJob, before: SubjectRow, after: SubjectRow, result: Result, pull: Pull
) -> None:
    await runtime.database.run(save_result, job, before, after, result, runtime.now())
    force = after.is_open and await parsing(asks_for_recheck, job.observations)
    await publish_check(runtime, runtime.api(pull.repository), pull.head, force=force)
    runtime.metrics.note_verdict(job, runtime.now())
    if (after.head, after.outcome) != (before.head, before.outcome):
        with logs.about(task=after.task or (after.is_gated and after.subject.key), head=after.head):
            log.info("The verdict is now: %s.", after.outcome or "none")


async def _publish_comments(
    runtime: Runtime, job: InboxJob, before: SubjectRow, after: SubjectRow, result: Result, snapshot: Snapshot[Pull]
) -> None:
    pull, record, case, verdict, report = (
        snapshot.subject,
        result.record,
        result.case,
        result.verdict,
        after.cached.report,
    )
    api, quiet = runtime.api(pull.repository), snapshot.policy.observes
    details = _task_page(runtime, pull) or f"{pull.repository.url}/pull/{pull.number}/checks"
    if case and verdict and report:
        await publish_comments(
            runtime,
            api,
            record,
            snapshot[Comments(pull.number)],
            comments.verdict_comment(case, verdict, report, details),
            comments.calls_for_a_person(case, verdict, report),
            only_edit=case.assisted and verdict.is_green,
            quiet=quiet or _is_dormant(job, case),
        )
    elif result.is_gated and (closed := record.closed):
        if closed.outcome != "rejected":
            await issue_receipt(runtime, record.subject)
        main = comments.closing_comment(record, closed, details)
        await publish_comments(runtime, api, record, None, main, only_edit=True, quiet=quiet)
    elif before.is_gated and report:
        await publish_comments(
            runtime, api, record, None, comments.released_comment(report), only_edit=True, quiet=quiet
        )


def _is_dormant(job: InboxJob, case: Case) -> bool:
    """Nobody has touched it since before the App came. It gets its check, and its comment once someone does."""
    was_delivered = any(head.by for head in case.record.all(HeadSeen))
    is_clicked = any(isinstance(each, Clicked) for each in job.observations)
    return bool(job.coverage and case.pull.updated_at < job.coverage.reached_at and not (was_delivered or is_clicked))


def _needs_confirming(job: InboxJob, before: SubjectRow, result: Result, pull: Pull) -> bool:
    if job.is_timer or pull.merged_by:
        return False
    pushes = [each for each in job.observations if isinstance(each, Pushed)]
    if pushes and max(reversed(pushes), key=lambda push: push.at).head != pull.head:
        return True
    if result.case:
        # While CI runs, a second read would not be free, and CI's end will bring one anyway.
        return not result.case.tally.in_state("running")
    # A closing or a reopening arrives with no observations.
    return job.must_reconcile or before.is_gated


def _task_page(runtime: Runtime, pull: Pull) -> str | None:
    public = runtime.settings.public_url
    return public and f"{public}/tasks/{pull.repository.name}/{pull.number}"
