"""One pull request's job: fetch, reconcile, save, render, publish."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from bot.contract.policy.model import Policy
from bot.gate import catch_up
from bot.gate.events import closing, gating
from bot.gate.facts import Pull
from bot.gate.fail_closed import TRIES_BEFORE_GIVING_UP
from bot.gate.observations import Observation
from bot.gate.plan import Cause, History, Result
from bot.gate.reads import Comments, Snapshot
from bot.gate.reconcile import reconcile
from bot.github.errors import GitHubError, NotFoundError
from bot.report import comments
from bot.report.check import bare_check, check_for
from bot.report.records import with_words
from bot.report.report import report_on, report_without_case
from bot.service import logs, quota
from bot.service.parsing import parsing
from bot.service.receipts import receipt_for
from bot.service.reconcile import screening, sparing
from bot.service.reconcile.fail_closed import FailSafe
from bot.service.reconcile.fetch import Fetcher
from bot.service.reconcile.publish import publish_check, publish_comments
from bot.service.reconcile.save import save_deleted, save_progress_written, save_result
from bot.service.reconcile.send import send_round
from bot.service.runtime import Runtime
from bot.store import ledger, repositories, subjects
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import CachedResult, SubjectRow

SECONDS_BEFORE_WITHDRAWING_GREEN = 3.0

log = logging.getLogger(__name__)


async def run_pull_job(runtime: Runtime, job: InboxJob) -> datetime | None:
    """Return when to run again, if nothing happens sooner."""
    stored = await runtime.database.run(subjects.find, job.subject)
    events = await parsing(sparing.without_plain_comments, job.observations)
    if stored and await sparing.changes_nothing(runtime, job, stored, events):
        return job.timer
    if stored and (later := await sparing.put_off(runtime, job, stored, events)):
        return later
    before = stored or SubjectRow(job.subject)
    fail_safe = FailSafe(runtime, job, before)
    with logs.about(task=before.task):
        try:
            async with fail_safe.failing_closed():
                if await _is_only_strangers(fail_safe, events):
                    return job.timer
                await _wait_for_quota(fail_safe, quota.share_to_leave(job, stored))
                step = _fetch_and_reconcile(runtime, job, before, fail_safe)
                result, snapshot = await fail_safe.withdrawing_green_if_slow(step, SECONDS_BEFORE_WITHDRAWING_GREEN)
                result, after = _rendered(runtime, before, result, snapshot.subject)
                await runtime.database.run(save_result, job, before, after, result, runtime.now())
                try:
                    await _publish_check(runtime, job, before, after, result, snapshot.subject)
                except GitHubError:
                    if result.writes.shows_review_items:
                        fail_safe.keeps_comment = True
                        with suppress(GitHubError, quota.NotNowError):
                            await _publish_comments(runtime, after, result, snapshot)
                    raise
        except NotFoundError:
            if fail_safe.pull or not await _is_deleted(runtime, job):
                raise
            await runtime.database.run(save_deleted, before)
            return None
        if result.writes.receipt:
            await runtime.database.run(receipt_for, job.subject, runtime.now())
        if result.case and result.writes.to_agent:
            await send_round(runtime, result.case, result.writes.to_agent)
        has_commented = await _publish_comments(runtime, after, result, snapshot)
        if result.writes.is_progress and not result.writes.is_delayed:
            written_at = (None if has_commented else before.cached.progress_written_at) or runtime.github_now()
            await runtime.database.run(save_progress_written, after, written_at)
    return runtime.github.clock.ours(result.next_at)


async def _is_only_strangers(fail_safe: FailSafe, events: list[Observation]) -> bool:
    runtime, job = fail_safe.runtime, fail_safe.job
    if not (fail_safe.before.cached.check and (actors := screening.commenters(events))):
        return False
    record = await runtime.database.run(ledger.load, job.subject, runtime.github_now())
    asking = screening.can_be_ignored(runtime, job, record, actors)
    return (
        await fail_safe.withdrawing_green_if_slow(asking, SECONDS_BEFORE_WITHDRAWING_GREEN) and not fail_safe.has_held
    )


async def _wait_for_quota(fail_safe: FailSafe, share_to_leave: float) -> None:
    try:
        quota.require_quota(fail_safe.runtime, fail_safe.job.installation, share_to_leave)
    except quota.NotNowError as wait:
        await fail_safe.wait_for_quota(wait.until)
        raise


async def _fetch_and_reconcile(
    runtime: Runtime, job: InboxJob, before: SubjectRow, fail_safe: FailSafe
) -> tuple[Result, Snapshot[Pull]]:
    api = runtime.api(job.repository)
    pull, tip, record = await asyncio.gather(
        api.pull(job.subject.number),
        # A closing comes with no events, and needs no tip.
        api.default_tip() if job.observations else asyncio.sleep(0, ""),
        runtime.database.run(ledger.load, job.subject, runtime.github_now()),
    )
    fail_safe.pull = pull
    if await parsing(catch_up.may_precede_a_push, record, pull.head, job.observations):
        await sparing.wait_for_more(
            runtime, job, [pull.head], catch_up.WAIT_FOR_A_PUSH, "A push's delivery is on its way."
        )
    if pull.repository != api.repository:
        api = runtime.api(await runtime.database.run(repositories.refresh, pull.repository))
        tip = ""
    for_agent = before.is_gated or gating.looks_gated(pull, Policy())
    # A merge moves the tip, but is judged under the policy from before it.
    known = runtime.policies.last_read(api.repository) if pull.merged_by else None
    if not (known or tip):
        tip = await api.default_tip()
    policy_file = known or await runtime.policies.read(api, tip, runtime.now(), for_agent=for_agent)
    if pull.closed_at:
        tip = closing.tip_before_closing(record, pull, pull.closed_at)
    elif pull.target != pull.repository.default_branch:
        tip = await api.tip(pull.target)
    cause: Cause = "timer" if job.is_timer else "wake_up" if job.must_reconcile else "delivery"
    installed_at = job.coverage.reached_at if job.coverage else None
    history = History(record, before.status, cause, job.attempts, installed_at, before.cached.progress_written_at)
    fetcher = Fetcher(runtime, api, job.attempts)
    return await fetcher.settle(reconcile, history, Snapshot(pull, policy_file, tip), job.observations)


async def _is_deleted(runtime: Runtime, job: InboxJob) -> bool:
    """GitHub's staff can delete a pull request."""
    if job.attempts < TRIES_BEFORE_GIVING_UP:
        return False
    return all(pull.number != job.subject.number for pull in await runtime.api(job.repository).open_pulls())


def _rendered(runtime: Runtime, before: SubjectRow, result: Result, pull: Pull) -> tuple[Result, SubjectRow]:
    """The plan in words: the result with its new verdict's wording, and the subject's new row."""
    case, verdict, check = result.case, result.verdict, result.writes.check
    report = report_on(case, verdict) if case and verdict else None
    if report:
        result = replace(result, record=with_words(result.record, report))
    if check is None:
        cached = before.cached if pull.head == before.head else CachedResult()
    elif case and report and check is verdict:
        cached = CachedResult(
            check_for(case, check, report, _task_page(runtime, pull)), report, reviewers=pull.reviewers
        )
    else:
        report = report_without_case(check)
        cached = CachedResult(bare_check(report), report)
    written_at = before.cached.progress_written_at if result.writes.is_delayed else None
    cached = replace(cached, watch=result.watch, fingerprint=result.fingerprint, progress_written_at=written_at)
    since = before.since if result.status.outcome == before.outcome else runtime.now()
    return result, SubjectRow.of(result.status, cached, since)


async def _publish_check(
    runtime: Runtime, job: InboxJob, before: SubjectRow, after: SubjectRow, result: Result, pull: Pull
) -> None:
    api, writes = runtime.api(pull.repository), result.writes
    await publish_check(runtime, api, pull.head, force=writes.is_recheck, may_wait=writes.is_delayed)
    runtime.metrics.note_verdict(job, runtime.now())
    if (after.head, after.outcome) != (before.head, before.outcome):
        with logs.about(task=after.task or (after.is_gated and after.subject.key), head=after.head):
            log.info("The verdict is now: %s.", after.outcome or "none")


async def _publish_comments(runtime: Runtime, row: SubjectRow, result: Result, snapshot: Snapshot[Pull]) -> bool:
    pull, record, writes, report = snapshot.subject, result.record, result.writes, row.cached.report
    details = _task_page(runtime, pull) or f"{pull.repository.url}/pull/{pull.number}/checks"
    main = calls = None
    if writes.comment == "verdict" and result.case and result.verdict and report:
        main = None if writes.is_delayed else comments.verdict_comment(result.case, result.verdict, report, details)
        calls = comments.calls_for_a_person(result.case, result.verdict, report)
    elif writes.comment == "closing" and record.closed:
        main = comments.closing_comment(record, record.closed, details)
    elif writes.comment == "released" and report:
        main = comments.released_comment(report)
    else:
        return False
    api, conversation = runtime.api(pull.repository), snapshot[Comments(pull.number)] if result.case else None
    return await publish_comments(
        runtime, api, record, conversation, main, calls, only_edit=writes.only_edit, quiet=writes.is_quiet
    )


def _task_page(runtime: Runtime, pull: Pull) -> str | None:
    public = runtime.settings.public_url
    return public and f"{public}/tasks/{pull.repository.name}/{pull.number}"
