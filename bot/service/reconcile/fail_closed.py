"""Holds a check, and says why, when no verdict can be reached."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

from bot.gate import fail_closed
from bot.gate.facts import Pull
from bot.gate.findings import Finding, waiting
from bot.gate.record import Record
from bot.gate.verdict import GREEN, Verdict
from bot.github.errors import GitHubError, ReservedError
from bot.github.repository import RepositoryApi
from bot.report.check import bare_check
from bot.report.comments import fail_closed_comment
from bot.report.report import report_without_case
from bot.service.parsing import parsing
from bot.service.quota import URGENT, NotNowError, short_until
from bot.service.reconcile.publish import publish_check, publish_comments
from bot.service.reconcile.save import save_hold
from bot.service.runtime import Runtime
from bot.store import subjects
from bot.store.errors import ConflictError
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import CachedResult, SubjectRow

T = TypeVar("T")


@dataclass
class FailSafe:
    """Holds a pull request's check if its job fails or stalls."""

    runtime: Runtime
    job: InboxJob
    before: SubjectRow
    pull: Pull | None = None  # once it has been read
    has_held: bool = False
    keeps_comment: bool = False  # a verdict was reached, and the comment is to show its review items

    @asynccontextmanager
    async def failing_closed(self) -> AsyncIterator[None]:
        try:
            yield
        except (ConflictError, NotNowError):
            raise
        except ReservedError as error:
            await self.wait_for_quota(error.until)
            raise
        except Exception as error:
            await self.hold(fail_closed.unreadable(self.job.attempts, **cause_of(error)))
            raise

    async def wait_for_quota(self, until: datetime) -> None:
        """Withdraw green, since the events that must wait may change it. Another check says why it waits, if it can."""
        runtime, job, status = self.runtime, self.job, self.before.status
        can_explain = status.is_gated and not short_until(runtime, job.installation, URGENT)
        if not job.is_timer and (can_explain or await parsing(fail_closed.is_green_at_stake, status, job.observations)):
            await self.hold(waiting("gate.saving_quota", until=f"{until:%H:%M} UTC"))

    async def withdrawing_green_if_slow(self, work: Awaitable[T], seconds: float) -> T:
        working = asyncio.ensure_future(work)
        try:
            if self.before.is_gated and self.before.outcome in GREEN and not self.job.is_timer:
                done, _ = await asyncio.wait([working], timeout=seconds)
                if not done:
                    await self.hold(waiting("gate.rechecking"))
            return await working
        finally:
            working.cancel()

    async def hold(self, finding: Finding) -> None:
        """Hold the check with this finding. It reads nothing from GitHub."""
        if self.pull and self.pull.merged_by:
            return  # There is nothing left to hold.
        runtime, job = self.runtime, self.job
        row = await runtime.database.run(subjects.find, job.subject) or self.before
        head = await parsing(
            fail_closed.commit_to_hold, row.status, job.observations, self.pull.head if self.pull else None
        )
        if head is None:
            return
        api = runtime.api(self.pull.repository if self.pull else job.repository)
        last, check = runtime.policies.last_read(api.repository), row.cached.check
        observes = last.policy.observes if last else bool(check and check.is_observed)
        report = report_without_case(Verdict((finding,), is_observed=observes))
        was_green = row.outcome in GREEN or row.cached.was_green
        cached = CachedResult(bare_check(report, job.subject.number), task_id=row.cached.task_id, was_green=was_green)
        self.has_held = True
        await hold_check(runtime, api, replace(row, head=head, cached=cached), head)
        if row.is_gated and finding.status == "blocked" and not (observes or self.keeps_comment):
            # The comment must not go on showing a verdict that no longer stands.
            with suppress(GitHubError):
                await publish_comments(
                    runtime, api, Record(job.subject), None, fail_closed_comment(report), only_edit=True
                )


async def hold_check(runtime: Runtime, api: RepositoryApi, row: SubjectRow, head: str) -> None:
    """If GitHub takes no write either, the withdrawal's own job makes it."""
    await runtime.database.run(save_hold, row, api.installation.id, runtime.now())
    with suppress(GitHubError):
        await publish_check(runtime, api, head)


def cause_of(error: Exception) -> dict[str, Any]:
    """For the finding that says why there is no verdict."""
    if isinstance(error, GitHubError):
        return {"cause": str(error), "is_permission": error.status == 403 and not error.retry_after}
    return {"cause": f"Checkpoint itself failed, with {type(error).__name__}.", "is_permission": False}
