"""Reconciles one merge group."""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from bot.gate.facts import Ci, Target
from bot.gate.findings import waiting
from bot.gate.merge_queue import judge_group, troubles_of
from bot.gate.observations import GroupTested, Queued
from bot.gate.record import Subject
from bot.gate.rules.ci import TIME_TO_APPEAR
from bot.gate.verdict import Verdict
from bot.github import diffs
from bot.github.ci import read_ci
from bot.github.errors import NotFoundError
from bot.github.repository import RepositoryApi
from bot.report.check import bare_check
from bot.report.report import report_without_case
from bot.service.reconcile import fail_closed
from bot.service.reconcile.publish import publish_check
from bot.service.reconcile.save import save_verdict
from bot.service.runtime import Runtime
from bot.store import subjects
from bot.store.errors import ConflictError
from bot.store.queue import inbox
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import CachedResult, SubjectRow


async def reconcile_group(runtime: Runtime, job: InboxJob) -> datetime | None:
    database, api, sha = runtime.database, runtime.api(job.repository), job.subject.name
    row = await database.run(subjects.find, job.subject)
    earlier = row.cached.queued if row else None
    events = [each for each in (earlier, *job.observations) if isinstance(each, Queued)]
    if not events:
        return None
    # A dissolved group never comes back, whichever delivery arrives first.
    queued = min(events, key=lambda event: event.active)
    if not queued.active:
        await database.run(
            subjects.save, SubjectRow(job.subject, is_open=False, head=sha, cached=CachedResult(queued=queued))
        )
        return None
    try:
        return await _judge(runtime, job, queued)
    except ConflictError:
        raise
    except Exception as error:
        if isinstance(error, NotFoundError) and job.attempts >= fail_closed.TRIES_BEFORE_BELIEVING_ABSENCE:
            # Its commit is gone, and the news of its end was lost.
            ended = CachedResult(queued=replace(queued, active=False))
            await database.run(subjects.save, SubjectRow(job.subject, is_open=False, head=sha, cached=ended))
            return None
        # A completed check would throw the group out of the queue, so it stays in progress.
        finding = waiting("gate.group_unreadable", **fail_closed.blame_for(error))
        last = runtime.policies.last_read(job.repository)
        verdict = Verdict((finding,), is_observed=bool(last and last.policy.observes))
        cached = CachedResult(bare_check(report_without_case(verdict)), queued=queued)
        await fail_closed.shut_check(
            runtime, api, SubjectRow(job.subject, True, True, sha, queued.target, None, queued.at, cached), sha
        )
        raise


async def _judge(runtime: Runtime, job: InboxJob, queued: Queued) -> datetime | None:
    database, api, sha = runtime.database, runtime.api(job.repository), job.subject.name
    commits = [commit.sha for commit in (await diffs.compare(api, await api.tip(queued.target), sha)).commits]
    members = await database.run(_members, job.subject, queued, commits)
    below = await _stacked_below(api, members, queued)
    if below:
        members = await database.run(_members, job.subject, queued, commits, below)
    gated = [member for each in members if (member := each.as_a_member)]
    ci, target, now = Ci(), Target(), runtime.now()
    policy = (await runtime.policies.read(api, await api.default_tip(), now)).policy
    if gated:
        ci, (_, required) = await asyncio.gather(read_ci(api, sha), api.rules(queued.target))
        target = Target(required=required)
    verdict = judge_group(gated, ci, target, policy, queued.at, now)
    report = report_without_case(verdict, sha=sha, target=queued.target, agent="@copilot")
    cached = CachedResult(bare_check(report), report, queued=queued)
    row = SubjectRow(job.subject, True, bool(gated), sha, queued.target, None, queued.at, cached)
    await database.run(_save, job, row, queued, commits, members, now)
    unjudged = [job.subject.pull(each.number) for each in gated if each.outcome is None]
    await database.run(inbox.wake, unjudged, job.repository.installation, now)
    for each in members:
        troubles = each.as_a_member and troubles_of(each.as_a_member, ci, target, policy, queued.at, now)
        if troubles and each.head and each.cached.watch and (any(troubles) or each.cached.watch.is_troubled):
            news = GroupTested(at=now, head=each.head, group=sha, not_run=troubles[0], failed=troubles[1])
            await database.run(inbox.wake, [each.subject], job.repository.installation, now, (news,))
    await publish_check(runtime, api, sha)
    runtime.metrics.note_verdict(job, runtime.now())
    return now + TIME_TO_APPEAR if verdict.outcome == "waiting" else None


def _save(
    connection: Connection,
    job: InboxJob,
    row: SubjectRow,
    queued: Queued,
    commits: list[str],
    members: list[SubjectRow],
    now: datetime,
) -> None:
    """Until a group is first saved, a change in a member has nothing to wake."""
    current = _members(connection, row.subject, queued, commits, {each.subject.number for each in members})
    if [each.as_a_member for each in current] != [each.as_a_member for each in members]:
        raise ConflictError("A member's verdict changed meanwhile.")
    inbox.consume(connection, job)
    save_verdict(connection, row, job.installation, now)


async def _stacked_below(api: RepositoryApi, members: list[SubjectRow], queued: Queued) -> set[int]:
    """Merging a pull request in a stack merges those below it, whose heads a squash leaves out of the group."""
    branches = {each.target for each in members} - {queued.target, None}
    pulls = {each.branch: each for each in await api.open_pulls() if each.stack_base} if branches else {}
    below = set()
    for branch in branches:
        while pull := pulls.pop(branch or "", None):
            below.add(pull.number)
            branch = pull.target
    return below


def _members(
    connection: Connection, group: Subject, queued: Queued, commits: list[str], known: Collection[int] = ()
) -> list[SubjectRow]:
    """The delivery names one pull request. Those queued ahead of it show as their heads, or as their groups'."""
    numbers = {queued.number, *known}
    for each in (row for sha in commits for row in subjects.at_commit(connection, group.repository, sha)):
        if each.cached.queued:
            numbers.add(each.cached.queued.number)
        elif each.subject.kind == "pull" and each.is_open and each.target == queued.target:
            numbers.add(each.subject.number)
    pulls = [group.pull(number) for number in sorted(filter(None, numbers))]
    return [row for pull in pulls if (row := subjects.find(connection, pull) or SubjectRow(pull)).is_open]
