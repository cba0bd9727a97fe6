"""Holds a check shut, and says why, when no verdict can be reached."""

from contextlib import suppress

from bot.gate.findings import Finding, blocked, waiting
from bot.gate.record import Record, Subject
from bot.github.errors import GitHubError
from bot.github.repository import RepositoryApi
from bot.report.comments import held_comment
from bot.report.report import Report
from bot.service.publish import publish_check, publish_comments
from bot.service.runtime import Runtime
from bot.service.saving import save_hold
from bot.store.inbox import Job
from bot.store.subjects import Known

TRIES_BEFORE_CALLING_A_PERSON = 2
# About a minute. A lagging replica of GitHub's also answers 404.
TRIES_BEFORE_BELIEVING_ABSENCE = 5


def unreadable(error: Exception, job: Job) -> Finding:
    status = waiting if job.attempts < TRIES_BEFORE_CALLING_A_PERSON else blocked
    return status("gate.unreadable", cause=_cause(error), is_permission=_is_permission(error))


def unreadable_group(error: Exception) -> Finding:
    return waiting("gate.group_unreadable", cause=_cause(error), is_permission=_is_permission(error))


async def hold(runtime: Runtime, api: RepositoryApi, known: Known, head: str) -> None:
    """If GitHub takes no write either, the job's next try makes it."""
    await runtime.database.run(save_hold, known, api.installation.id, runtime.now())
    with suppress(GitHubError):
        await publish_check(runtime, api, head)


async def say_so(runtime: Runtime, api: RepositoryApi, subject: Subject, report: Report) -> None:
    """The comment must not go on showing a verdict that no longer stands."""
    with suppress(GitHubError):
        await publish_comments(runtime, api, Record(subject), None, held_comment(report), only_edit=True)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, GitHubError) else f"Checkpoint itself failed, with {type(error).__name__}."


def _is_permission(error: Exception) -> bool:
    return isinstance(error, GitHubError) and error.status == 403 and not error.retry_after
