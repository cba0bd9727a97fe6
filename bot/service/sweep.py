"""Sweeps one repository: compares GitHub's lists with what is known, and wakes only the subjects that differ."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http import HTTPStatus

from sqlalchemy import Connection

from bot.contract.policy import PolicyReading
from bot.gate import gating
from bot.gate.facts import Pull
from bot.gate.observations import BranchMoved
from bot.gate.people import is_agent
from bot.gate.record import Subject
from bot.gate.watch import fingerprint
from bot.github import diffs
from bot.github.ci import read_ci
from bot.github.errors import GitHubError
from bot.github.listings import Touched, touched_since
from bot.github.repository import RepositoryApi
from bot.service import pacing
from bot.service.parsing import parsing
from bot.service.runtime import Runtime
from bot.store import inbox, paces, subjects, sweeps
from bot.store.inbox import Job
from bot.store.subjects import Known

# GitHub's clock is not ours, and its lists can lag.
OVERLAP = timedelta(minutes=1)
# An older assignment is history. Taking it up now would only post its expiry.
LONGEST_LOOK_BACK = timedelta(days=7)

log = logging.getLogger(__name__)


async def sweep_repository(runtime: Runtime, job: Job) -> None:
    pacing.require_quota(runtime, job.installation, pacing.SWEEP)
    database, api, started = runtime.database, runtime.api(job.repository), runtime.now()
    reached_at, swept_at = (job.coverage.reached_at, job.coverage.swept_at) if job.coverage else (started, started)
    pulls, touched = await asyncio.gather(
        api.open_pulls(), touched_since(api, max(swept_at - OVERLAP, started - LONGEST_LOOK_BACK))
    )
    known, pending = await database.run(_stored, job.repository.id, touched)
    policy_file = await _policy(runtime, api) if pulls or touched else PolicyReading()
    sweep = _Sweep(api, policy_file, known)

    listed = {job.subject.pull(pull.number): pull for pull in pulls}
    changed = [each for each in known if each.kind == "pull" and known[each].is_open and each not in listed]
    changed += [_subject_of(each) for each in touched if sweep.needs_a_look(each)]
    backfill = []
    for subject, pull in listed.items():
        if subject not in known and pull.updated_at < reached_at:
            if subject.key not in pending:
                backfill.append(pull)
        elif pending.get(subject.key, True) and await sweep.has_changed(subject, pull):
            changed.append(subject)
    # One with news or a retry pending will be looked at anyway.
    changed = [each for each in dict.fromkeys(changed) if pending.get(each.key, True)]
    await database.run(_save, job, changed, backfill, started, runtime.now())
    if changed or backfill:
        log.info("The sweep found %d changed, and %d to backfill.", len(changed), len(backfill))


@dataclass(frozen=True)
class _Sweep:
    api: RepositoryApi
    policy_file: PolicyReading
    known: Mapping[Subject, Known]
    _targets: dict[str, tuple[str, str]] = field(default_factory=dict)  # each one's tip, and its rules in brief

    def needs_a_look(self, touched: Touched) -> bool:
        """For what the list of open pull requests cannot show."""
        issue, policy, is_known = touched.issue, self.policy_file.policy, _subject_of(touched) in self.known
        if touched.is_pull:
            return not issue.is_open and not is_known and is_agent(issue.author, policy)
        return is_known or (issue.is_open and any(is_agent(each, policy) for each in issue.assignees))

    async def has_changed(self, subject: Subject, pull: Pull) -> bool:
        known = self.known.get(subject)
        if known is None or not known.is_open or not known.view.report:
            return True
        if (known.head, known.target) != (pull.head, pull.target):
            return True
        if known.view.basis and known.view.basis.policy != fingerprint(self.policy_file):
            return True
        if not known.is_gated:
            # Talk on a person's pull request changes nothing, so its time of update is not compared.
            return await parsing(gating.is_gated_on_sight, pull, self.policy_file.policy)
        try:
            return await self._has_lost_its_basis(known, pull)
        except GitHubError as error:
            if error.retry_after or not error.status or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
            # One pull request's trouble must not end the sweep. Its own look will say what is wrong.
            return True

    async def _has_lost_its_basis(self, known: Known, pull: Pull) -> bool:
        basis, watch = known.view.basis, known.view.watch
        if not basis or not watch or pull.updated_at > basis.updated_at:
            return True
        if pull.target not in self._targets:
            self._targets[pull.target] = await self.api.tip(pull.target), fingerprint(await self.api.rules(pull.target))
        tip, rules = self._targets[pull.target]
        if basis.rules not in (None, rules):
            return True
        if tip != basis.tip and (watch.target == "any_move" or not watch.after([await self._move(basis.tip, tip)])):
            return True
        return basis.ci is not None and basis.ci != fingerprint(await read_ci(self.api, pull.head))

    async def _move(self, old: str, new: str) -> BranchMoved:
        """What the pushes between the two tips would have told."""
        comparison = await diffs.compare(self.api, old, new)
        is_whole = comparison.diff.complete and not comparison.behind
        return BranchMoved(paths=tuple(comparison.diff.blobs) if is_whole else None)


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
) -> tuple[dict[Subject, Known], dict[str, bool]]:
    known = {each.subject: each for each in subjects.open_in(connection, repository, "pull")}
    for subject in set(map(_subject_of, touched)) - known.keys():
        if found := subjects.find(connection, subject):
            known[subject] = found
        elif subjects.of_task(connection, subject):
            # An issue that only a pull request named has a record, and no row of its own.
            known[subject] = Known(subject)
    return known, inbox.pending_in(connection, repository)


def _save(
    connection: Connection, job: Job, changed: list[Subject], backfill: list[Pull], started: datetime, now: datetime
) -> None:
    inbox.wake(connection, changed, job.installation, now)
    for pull in sorted(backfill, key=lambda pull: pull.updated_at, reverse=True):
        turn = paces.book(connection, job.installation, pacing.BACKFILLING, now)
        inbox.schedule(connection, job.subject.pull(pull.number), job.installation, now, turn)
    sweeps.note_swept(connection, job.repository.id, started)
