"""Keeps a job that kills the process from doing so at every start: it is set aside, held, and named in the log."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from bot.gate.events.commands import asks_for_recheck
from bot.gate.findings import blocked
from bot.gate.observations import Act
from bot.github.errors import GitHubError
from bot.service import logs
from bot.service.reconcile.fail_closed import FailSafe
from bot.service.reconcile.issue import wake_pulls
from bot.service.runtime import Runtime
from bot.store.queue import starts
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import SubjectRow

# Other jobs die with the one at fault. From here on they take turns, so that only that one goes on dying.
DEATHS_BEFORE_TAKING_TURNS = 2
DEATHS_BEFORE_SETTING_ASIDE = 4
FIRST_PAUSE, LONGEST_PAUSE = timedelta(hours=1), timedelta(days=7)

log = logging.getLogger(__name__)


async def run_interrupted(runtime: Runtime, job: InboxJob, run: Callable[[], Awaitable[None]]) -> None:
    """Run a job that was started before and never ended, unless that has happened too often."""
    database = runtime.database
    if job.subject.kind == "withdrawal":
        # It reads nobody's text, and green must not outlast it.
        await run()
    elif job.starts < DEATHS_BEFORE_TAKING_TURNS:
        await database.run(starts.count, job)
        await run()
    elif job.starts < DEATHS_BEFORE_SETTING_ASIDE:
        async with database.lock("interrupted jobs"):
            await database.run(starts.count, job)
            await run()
    elif job.starts == DEATHS_BEFORE_SETTING_ASIDE:
        await _set_aside(runtime, job)
    elif job.waits_until is None or await _is_asked_for(runtime, job):
        # It is set aside again first, in case this try ends as the others did.
        await _set_aside(runtime, job)
        await run()
    else:
        await database.run(starts.keep_waiting, job, job.waits_until)
        await _hold(runtime, job)


async def _set_aside(runtime: Runtime, job: InboxJob) -> None:
    doublings = min(job.starts - DEATHS_BEFORE_SETTING_ASIDE, 10)
    until = runtime.now() + min(FIRST_PAUSE * 2**doublings, LONGEST_PAUSE)
    await runtime.database.run(starts.count, job, until)
    name = f"{job.subject.kind} {job.subject.name}" + (f" of {job.home.name}" if job.home else "")
    with logs.about(subject=job.subject.key, installation=job.installation):
        log.error(
            "The server died each time that it ran the job for %s. That job is set aside until %s.",
            name,
            until.isoformat(timespec="seconds"),
        )
    runtime.metrics.jobs.labels(job.subject.kind, "set_aside").inc()
    await _hold(runtime, job)


async def _hold(runtime: Runtime, job: InboxJob) -> None:
    if job.subject.kind == "pull" and job.home:
        await FailSafe(runtime, job, SubjectRow(job.subject)).hold(blocked("gate.set_aside"))
    elif job.subject.kind == "issue" and job.home:
        await wake_pulls(runtime, job)


async def _is_asked_for(runtime: Runtime, job: InboxJob) -> bool:
    """Whether someone with write access has asked for a recheck since. A stranger must not bring the crash back."""
    events = (event for message in job.messages if not message.starts for event in message.observations)
    with suppress(GitHubError):
        for login in {event.by.login for event in events if isinstance(event, Act) and asks_for_recheck([event])}:
            if (await runtime.api(job.repository).permission(login)).role != "none":
                return True
    return False
