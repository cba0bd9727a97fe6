"""The job for a repository's deploys: fetch, reconcile, save, answer."""

import logging
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from bot.gate.deploys.entries import DeployDecided, DeployJudged, DeployRequested, DeploySettled, DeployVerdict
from bot.gate.deploys.history import Deploys
from bot.gate.deploys.reconcile import DeploysResult, reconcile_deploys, run_in
from bot.gate.facts import digest
from bot.gate.observations import DeployAsked
from bot.gate.record import Record
from bot.github import deploys, writes
from bot.github.errors import GitHubError
from bot.report import deploys as words
from bot.report.comments import keys_in
from bot.report.text import visible
from bot.service import quota
from bot.service.deploys.fetch import DeployFetcher
from bot.service.runtime import Runtime
from bot.store import ledger, publications
from bot.store.errors import ConflictError
from bot.store.publications import Published
from bot.store.queue import inbox
from bot.store.queue.inbox import InboxJob

# GitHub takes ten. One is kept for the decision, and one for a report that a crash made us repeat.
MAX_REPORTS = 8

log = logging.getLogger(__name__)


async def run_deploys_job(runtime: Runtime, job: InboxJob) -> datetime | None:
    quota.require_quota(runtime, job.installation, quota.URGENT)
    _log_bad_requests(job, runtime.settings.api_url)
    fetcher = DeployFetcher(runtime, runtime.api(job.repository), job.attempts)
    step = partial(reconcile_deploys, api_url=runtime.settings.api_url)
    result, snapshot = await fetcher.settle(step, *await fetcher.begin(), job.observations)
    record = await runtime.database.run(_save, job, result, runtime.now())
    for verdict in (each.verdict for each in result.record.unsaved if isinstance(each, DeployJudged)):
        level = logging.WARNING if verdict.code in ("unguarded", "broken_policy") else logging.INFO
        log.log(level, "Deploy of %s to %s: %s", verdict.sha, visible(verdict.environment), words.headline(verdict))
    history = Deploys(record)
    published = await runtime.database.run(publications.of, job.subject)
    for request in history.waiting:
        if settled := await _tell_github(runtime, job, request, history.verdicts[request.id], published):
            record = await runtime.database.run(ledger.append, record.plus([settled]))
    if not snapshot.policy.observes:
        await _comment(runtime, job, record, published)
    return result.next_at


def _log_bad_requests(job: InboxJob, api_url: str) -> None:
    for each in job.observations:
        if not isinstance(each, DeployAsked) or each.callback is None:
            continue
        if run_in(each.callback, api_url) is None:
            message = "A request to deploy has a foreign callback address, %s. GitHub's waiting runs are read instead."
            log.warning(message, visible(each.callback))
        elif each.deployment is None:
            log.warning(
                "A request to deploy to %s has no deployment. Its run's commit is judged.", visible(each.environment)
            )


def _save(connection: Connection, job: InboxJob, result: DeploysResult, now: datetime) -> Record:
    record = ledger.append(connection, result.record)
    inbox.consume(connection, job)
    inbox.wake(connection, map(job.subject.pull, result.unheard), job.installation, now)
    return record


async def _tell_github(
    runtime: Runtime, job: InboxJob, request: DeployRequested, verdict: DeployVerdict, published: dict[str, Published]
) -> DeploySettled | None:
    """The verdict is in the ledger by now, so no approval goes out unrecorded."""
    api, status = runtime.api(job.repository), words.status(verdict, _page(runtime, job))
    if verdict.answer:
        if verdict.by is not None and await runtime.database.run(inbox.has_news_since, job):
            raise ConflictError("A refusal may have come meanwhile.")
        was_answered = await deploys.answer(api, request.run, request.environment, verdict.answer, status)
        return DeploySettled(at=runtime.now(), request=request.id, was_answered=was_answered)
    key = f"report:{request.id}"
    last = published.get(key, Published())
    sent = last.remote_id or 0
    if last.digest != digest(status) and sent < MAX_REPORTS:
        if not await deploys.report(api, request.run, request.environment, status):
            return DeploySettled(at=runtime.now(), request=request.id, was_answered=False)
        await runtime.database.run(
            publications.note, job.subject, [key], Published(sent + 1, digest(status)), runtime.now()
        )
    return None


async def _comment(runtime: Runtime, job: InboxJob, record: Record, published: dict[str, Published]) -> None:
    """Each call, reply and reaction is made once."""
    api = runtime.api(job.repository)

    async def once(key: str, number: int, comment: int | None, body: str = "") -> None:
        if key in published:
            return
        try:
            # The marker finds what was posted just before a crash.
            if comment or not any(key in keys_in(each.body) for each in (await api.conversation(number)).own):
                await quota.require_turn_to_create(runtime, job.installation)
                await (writes.react(api, comment) if comment else writes.write_comment(api, number, body))
        except GitHubError as error:
            if not error.is_denial:
                raise
            log.warning("Nothing can be posted on #%d, which may be locked. %s", number, error)
        published[key] = Published()
        await runtime.database.run(publications.note, job.subject, [key], Published(), runtime.now())

    for number, comment in words.comments(Deploys(record), _page(runtime, job), published):
        await once(comment.keys[0], number, None, comment.body)
    for decision in record.all(DeployDecided):
        await once(f"reaction:{decision.comment}", decision.number, decision.comment)


def _page(runtime: Runtime, job: InboxJob) -> str | None:
    public = runtime.settings.public_url
    return public and f"{public}/deploys/{job.repository.name}"
