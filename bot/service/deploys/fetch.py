"""Answers the needs of the decision on a deploy."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from bot.gate.deploys import reads
from bot.gate.deploys.entries import DeployVerdict
from bot.gate.deploys.verdict import Question, ask
from bot.gate.entries import Opened
from bot.gate.facts import Repository
from bot.gate.reads import Read, Snapshot
from bot.gate.record import Record, Subject, Task
from bot.github import deploys
from bot.service.receipts import merges_in
from bot.service.reconcile.fetch import Fetcher
from bot.service.runtime import Runtime
from bot.service.tasks import load_task
from bot.store import ledger, receipts, subjects

# An older merge is found through GitHub's lookup.
LATEST_RECEIPTS = 200


class DeployFetcher(Fetcher):
    async def begin(self) -> tuple[Record, Snapshot[Repository]]:
        runtime, repository, tip = self.runtime, self.api.repository, await self.api.default_tip()
        policy_file = await runtime.policies.read(self.api, tip, runtime.now(), for_agent=True)
        record = await runtime.database.run(ledger.load, Subject.of_deploys(repository.id), runtime.now())
        return record, Snapshot(repository, policy_file, tip)

    async def _answer(self, snapshot: Snapshot[Any], read: Read[Any]) -> object:
        api, database, here = self.api, self.runtime.database, self.api.repository.id
        match read:
            case reads.RunNow(run):
                return await deploys.run(api, run)
            case reads.AttemptOf(run, attempt):
                return await deploys.run(api, run, attempt)
            case reads.HasPassedAJob(run, attempt):
                return await deploys.has_passed_a_job(api, run, attempt)
            case reads.DeploymentStates(deployment):
                return await deploys.deployment_states(api, deployment)
            case reads.WaitingRuns():
                return await deploys.waiting_runs(api)
            case reads.PendingEnvironments(run):
                return await deploys.pending_environments(api, run)
            case reads.HasOurRule(environment):
                return await deploys.has_our_rule(api, environment)
            case reads.Between(base, head):
                return await deploys.between(api, base, head)
            case reads.CommitNamed(prefix):
                return await deploys.commit_named(api, prefix)
            case reads.PullsWith(sha):
                return await api.pulls_with(sha)
            case reads.Moves(branch):
                return await deploys.moves(api, branch)
            case reads.StoredReceipts():
                return await database.run(_receipts, here)
            case reads.StoredPull(number):
                return await database.run(_pull, Subject("pull", here, str(number)), self.runtime.now())
        return await super()._answer(snapshot, read)


async def verdict_for(runtime: Runtime, repository: Repository, question: Question) -> DeployVerdict:
    """It writes nothing, here or on GitHub."""
    fetcher = DeployFetcher(runtime, runtime.api(repository), 0)
    judgement, _ = await fetcher.settle(ask, *await fetcher.begin(), question)
    return judgement.verdict


def _receipts(connection: Connection, repository: int) -> dict[str, int]:
    merges = merges_in(connection, receipts.newest_first(connection, repository, 0, LATEST_RECEIPTS))
    return {merge.merge_commit: pull.number for pull, merge in merges if merge.merge_commit}


def _pull(connection: Connection, pull: Subject, now: datetime) -> reads.KnownPull | None:
    if (row := subjects.find(connection, pull)) is None:
        return None
    record = ledger.load(connection, pull, now)
    task = load_task(connection, record, now) if row.is_gated and record.all(Opened) else Task(record)
    return reads.KnownPull(task, row.is_open, row.is_gated)
