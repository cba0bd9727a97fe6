"""Holds a check shut, and says why, when no verdict can be reached."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

from bot.gate.events.gating import could_gate
from bot.gate.facts import Pull
from bot.gate.findings import Finding, blocked, waiting
from bot.gate.observations import Pushed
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
from bot.service.reconcile.save import save_shut
from bot.service.runtime import Runtime
from bot.store import subjects
from bot.store.errors import ConflictError
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import CachedResult, SubjectRow

TRIES_BEFORE_CALLING_A_PERSON = 2
# About a minute. A lagging replica of GitHub's also answers 404.
TRIES_BEFORE_BELIEVING_ABSENCE = 5


T = TypeVar("T")


@dataclass
class Guard:
    """Shuts a pull request's check if its job fails or stalls."""

    runtime: Runtime
    job: InboxJob
    before: SubjectRow
    pull: Pull | None = None  # once it has been read
    has_shut: bool = False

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
            status = waiting if self.job.attempts < TRIES_BEFORE_CALLING_A_PERSON else blocked
            await self.shut(status("gate.unreadable", **blame_for(error)))
            raise

    async def wait_for_quota(self, until: datetime) -> None:
        """With news waiting, green goes. Another check says why it waits, if a call can be spared for that."""
        runtime, job, row = self.runtime, self.job, self.before
        can_explain = row.is_gated and not short_until(runtime, job.installation, URGENT)
        is_at_stake = row.outcome in GREEN and (
            row.is_gated
            or await parsing(could_gate, [e for e in job.observations if not isinstance(e, Pushed)], row.head)
        )
        if not job.is_timer and (is_at_stake or can_explain):
            await self.shut(waiting("gate.saving_quota", until=f"{until:%H:%M} UTC"))

    async def withdrawing_green_if_slow(self, work: Awaitable[T], seconds: float) -> T:
        working = asyncio.ensure_future(work)
        try:
            if self.before.is_gated and self.before.outcome in GREEN and not self.job.is_timer:
                done, _ = await asyncio.wait([working], timeout=seconds)
                if not done:
                    await self.shut(waiting("gate.rechecking"))
            return await working
        finally:
            working.cancel()

    async def shut(self, finding: Finding) -> None:
        """Unknown is not green. A person's pull request keeps the pass that its commit already has."""
        runtime, job = self.runtime, self.job
        row = await runtime.database.run(subjects.find, job.subject) or self.before
        pushed = [each.head for each in job.observations if isinstance(each, Pushed)]
        head = self.pull.head if self.pull else next(reversed(pushed), row.head)
        may_be_gated = row.is_gated or await parsing(could_gate, job.observations, row.head)
        if not (head and row.is_open and (may_be_gated or head != row.head or row.outcome not in GREEN)):
            return
        api = runtime.api(self.pull.repository if self.pull else job.repository)
        last, check = runtime.policies.last_read(api.repository), row.cached.check
        observes = last.policy.observes if last else bool(check and check.is_observed)
        report = report_without_case(Verdict((finding,), is_observed=observes))
        was_green = row.outcome in GREEN or row.cached.was_green
        cached = CachedResult(bare_check(report, job.subject.number), task_id=row.cached.task_id, was_green=was_green)
        self.has_shut = True
        await shut_check(runtime, api, replace(row, head=head, cached=cached), head)
        if row.is_gated and finding.status == "blocked" and not observes:
            # The comment must not go on showing a verdict that no longer stands.
            with suppress(GitHubError):
                await publish_comments(
                    runtime, api, Record(job.subject), None, fail_closed_comment(report), only_edit=True
                )


async def shut_check(runtime: Runtime, api: RepositoryApi, row: SubjectRow, head: str) -> None:
    """If GitHub takes no write either, the withdrawal's own job makes it."""
    await runtime.database.run(save_shut, row, api.installation.id, runtime.now())
    with suppress(GitHubError):
        await publish_check(runtime, api, head)


def blame_for(error: Exception) -> dict[str, Any]:
    """For the finding that says why there is no verdict."""
    if isinstance(error, GitHubError):
        return {"cause": str(error), "is_permission": error.status == 403 and not error.retry_after}
    return {"cause": f"Checkpoint itself failed, with {type(error).__name__}.", "is_permission": False}
