"""Passes what happened to a commit or a branch on to the pull requests that it could affect. It calls no API."""

from datetime import datetime

from sqlalchemy import Connection

from bot.contract.policy import POLICY_PATH
from bot.gate.observations import BranchMoved, Clicked
from bot.service.policies import OWNER_REPOSITORY
from bot.service.runtime import Runtime
from bot.store import ledger, repositories, subjects
from bot.store.queue import inbox
from bot.store.queue.inbox import InboxJob


async def fan_out_commit(runtime: Runtime, job: InboxJob) -> None:
    await runtime.database.run(_to_heads, job, runtime.now())


async def fan_out_branch(runtime: Runtime, job: InboxJob) -> None:
    moves = [each for each in job.observations if isinstance(each, BranchMoved)]
    is_default = job.subject.name == job.repository.default_branch
    new_policy = is_default and any(move.paths is None or POLICY_PATH in move.paths for move in moves)
    for_owner = new_policy and job.repository.name.endswith(f"/{OWNER_REPOSITORY}")
    if for_owner:
        runtime.policies.forget_owner(job.repository.installation)
    await runtime.database.run(_to_targets, job, new_policy, for_owner, runtime.now())


def _to_heads(connection: Connection, job: InboxJob, now: datetime) -> None:
    is_click = any(isinstance(each, Clicked) for each in job.observations)
    on_commit = subjects.at_commit(connection, job.repository.id, job.subject.name)
    affected = [each.subject for each in on_commit if each.is_open and (each.is_gated or is_click)]
    inbox.wake(connection, affected, job.repository.installation, now, job.observations)


def _to_targets(connection: Connection, job: InboxJob, new_policy: bool, for_owner: bool, now: datetime) -> None:
    installation = job.repository.installation
    for repository in repositories.of_installation(connection, installation) if for_owner else [job.repository]:
        pulls = subjects.open_in(connection, repository.id, "pull", gated=not new_policy)
        if new_policy:
            # A person's pull request has a record only if an agent had a hand in it.
            affected = [
                each.subject for each in pulls if each.is_gated or ledger.noted_end_of(connection, each.subject)
            ]
        else:
            affected = [each.subject for each in pulls if each.target == job.subject.name]
        inbox.wake(connection, affected, installation, now, () if new_policy else job.observations)
