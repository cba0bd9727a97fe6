"""Sweeps one repository: compares GitHub's lists with what is known, and wakes only the subjects that differ."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http import HTTPStatus

from sqlalchemy import Connection

from bot.contract.policy import PolicyReading
from bot.gate.events import gating
from bot.gate.facts import Pull
from bot.gate.invalidation import hash_of
from bot.gate.observations import DeployAsked
from bot.gate.people import is_agent
from bot.gate.record import Subject
from bot.github import deploys, diffs
from bot.github.ci import read_ci
from bot.github.errors import GitHubError
from bot.github.listings import Touched, touched_since
from bot.github.repository import RepositoryApi
from bot.service import quota
from bot.service.maintenance import backfilling
from bot.service.parsing import parsing
from bot.service.runtime import Runtime
from bot.store import subjects
from bot.store.queue import backfill, inbox, sweeps
from bot.store.queue.inbox import InboxJob
from bot.store.subjects import SubjectRow

# GitHub's clock is not ours, and its lists can lag.
OVERLAP = timedelta(minutes=1)
# An older assignment is history. Taking it up now would only post its expiry.
FURTHEST_BACK = timedelta(days=7)

log = logging.getLogger(__name__)


async def sweep_repository(runtime: Runtime, job: InboxJob) -> None:
    quota.require_quota(runtime, job.installation, quota.SWEEP)
    database, api, started = runtime.database, runtime.api(job.repository), runtime.now()
    reached_at, swept_at = (job.coverage.reached_at, job.coverage.swept_at) if job.coverage else (started, started)
    pulls, touched = await asyncio.gather(
        api.open_pulls(), touched_since(api, max(swept_at - OVERLAP, started - FURTHEST_BACK))
    )
    rows, pending = await database.run(_stored, job.repository.id, touched)
    policy_file = await _policy(runtime, api) if rows or touched else PolicyReading()
    sweep = _Sweep(api, policy_file, rows)

    listed = {job.subject.pull(pull.number): pull for pull in pulls}
    changed = [
        subject for subject in rows if subject.kind == "pull" and rows[subject].is_open and subject not in listed
    ]
    changed += [_subject_of(item) for item in touched if sweep.needs_reconciling(item)]
    dormant = []
    for subject, pull in listed.items():
        if subject not in rows and pull.updated_at < reached_at:
            if subject.key not in pending:
                dormant.append(pull)
        elif pending.get(subject.key, True) and await sweep.has_changed(subject, pull):
            changed.append(subject)
    # One with an event or a retry pending will be reconciled anyway.
    changed = [subject for subject in dict.fromkeys(changed) if pending.get(subject.key, True)]
    await database.run(_save, job, changed, dormant, started, runtime.now())
    if deploys.PERMISSION in api.installation.permissions and await deploys.waiting_runs(api):
        # GitHub asks once, and the job would wait 30 days for the answer.
        search = (DeployAsked(at=started),)
        await database.run(inbox.wake, [Subject.of_deploys(job.repository.id)], job.installation, started, search)
    if changed or dormant:
        log.info("The sweep found %d changed, and %d to backfill.", len(changed), len(dormant))


@dataclass(frozen=True)
class _Sweep:
    api: RepositoryApi
    policy_file: PolicyReading
    rows: Mapping[Subject, SubjectRow]
    _targets: dict[tuple[str, str], tuple[str, str]] = field(default_factory=dict)  # the tip, and the rules in brief

    def needs_reconciling(self, touched: Touched) -> bool:
        """For what the list of open pull requests cannot show."""
        issue, policy, is_known = touched.issue, self.policy_file.policy, _subject_of(touched) in self.rows
        if touched.is_pull:
            return not issue.is_open and not is_known and is_agent(issue.author, policy)
        return is_known or (issue.is_open and any(is_agent(assignee, policy) for assignee in issue.assignees))

    async def has_changed(self, subject: Subject, pull: Pull) -> bool:
        row = self.rows.get(subject)
        if row is None or not row.is_open or not row.status.is_judged:
            return True
        if (row.head, row.target) != (pull.head, pull.target):
            return True
        if row.cached.fingerprint and row.cached.fingerprint.policy != hash_of(self.policy_file):
            return True
        if not row.is_gated:
            # A comment on a person's pull request changes nothing, so its time of update is not compared.
            return await parsing(gating.looks_gated, pull, self.policy_file.policy)
        try:
            return await self._differs(row, pull)
        except GitHubError as error:
            if error.retry_after or not error.status or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
            # One pull request's trouble must not end the sweep. Its own reconcile will say why.
            return True

    async def _differs(self, row: SubjectRow, pull: Pull) -> bool:
        last, watch = row.cached.fingerprint, row.cached.watch
        if row.cached.progress_written_at:
            return False  # It is not green, and polls by itself.
        if not last or not watch or pull.updated_at > last.updated_at:
            return True
        if (key := (pull.target, pull.final_target)) not in self._targets:
            self._targets[key] = await self.api.tip(pull.target), hash_of(await self.api.rules(pull.final_target))
        tip, rules = self._targets[key]
        if last.rules not in (None, rules):
            return True
        if tip != last.tip and (
            watch.target == "any_move" or not watch.after([await diffs.branch_move(self.api, last.tip, tip)])
        ):
            return True
        return last.ci is not None and last.ci != hash_of(await read_ci(self.api, pull.head))


async def _policy(runtime: Runtime, api: RepositoryApi) -> PolicyReading:
    try:
        return await runtime.policies.read(api, await api.default_tip(), runtime.now())
    except GitHubError as error:
        if error.status == HTTPStatus.CONFLICT:
            return PolicyReading()  # The repository has no commit yet.
        raise


def _subject_of(touched: Touched) -> Subject:
    return Subject("pull" if touched.is_pull else "issue", touched.issue.repository.id, str(touched.issue.number))


def _stored(
    connection: Connection, repository: int, touched: Sequence[Touched]
) -> tuple[dict[Subject, SubjectRow], dict[str, bool]]:
    rows = {row.subject: row for row in subjects.open_in(connection, repository, "pull")}
    for subject in set(map(_subject_of, touched)) - rows.keys():
        if found := subjects.find(connection, subject):
            rows[subject] = found
        elif subjects.of_task(connection, subject):
            # An issue that only a pull request named has a record, and no row of its own.
            rows[subject] = SubjectRow(subject)
    return rows, inbox.pending_in(connection, repository)


def _save(
    connection: Connection,
    job: InboxJob,
    changed: list[Subject],
    dormant: list[Pull],
    started: datetime,
    now: datetime,
) -> None:
    inbox.wake(connection, changed, job.installation, now)
    if dormant:
        backfill.add(connection, {job.subject.pull(pull.number): pull.updated_at for pull in dormant})
    sweeps.note_swept(connection, job.repository.id, started)
    if dormant or (job.coverage and job.coverage.is_new and backfill.count_waiting(connection, job.installation)):
        # Not a timer, which could be merged with one that a running job is about to finish.
        inbox.wake(connection, [backfilling.subject_for(job.installation)], job.installation, now)
