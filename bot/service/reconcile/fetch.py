"""Answers the gate's needs, from GitHub and from the database."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from bot.gate import reads
from bot.gate.facts import Comparison, Issue, Pull
from bot.gate.fail_closed import TRIES_BEFORE_CALLING_A_PERSON
from bot.gate.observations import Conversation, TimelineEvent
from bot.gate.people import Permission
from bot.gate.reads import Need, S, Snapshot
from bot.gate.record import Subject
from bot.github import artifacts, ci, diffs, listings
from bot.github.errors import GitHubError, if_found
from bot.github.repository import RepositoryApi, read_file
from bot.service import tasks
from bot.service.parsing import parsing
from bot.service.runtime import Runtime
from bot.store import repositories

T = TypeVar("T")


@dataclass(frozen=True)
class Fetcher:
    runtime: Runtime
    api: RepositoryApi
    failures: int  # how often this job has already failed
    _timelines: dict[int, asyncio.Task[tuple[list[TimelineEvent], Conversation]]] = field(default_factory=dict)

    async def settle(
        self, step: Callable[..., T | Need], history: object, snapshot: Snapshot[S], events: object
    ) -> tuple[T, Snapshot[S]]:
        """Call the pure step, and read what it needs, until it has a result."""
        while isinstance(result := await parsing(step, history, snapshot, events, self.runtime.github_now()), Need):
            snapshot = snapshot.plus(
                result, await asyncio.gather(*(self._answer(snapshot, read) for read in result.reads))
            )
        return result, snapshot

    async def _answer(self, snapshot: Snapshot[Any], read: reads.Read[Any]) -> object:
        api, pull, tip = self.api, snapshot.subject, snapshot.target_tip
        database, now, here = self.runtime.database, self.runtime.github_now(), self.api.repository.id
        match read:
            case reads.Compare():
                return await diffs.compare(api, tip, pull.head, pull.number)
            case reads.CompareIfAble():
                return await self._compare_if_able(tip, pull)
            case reads.DiffAt(sha):
                earlier = await if_found(diffs.compare(api, tip, sha))
                return earlier and earlier.diff
            case reads.TargetChanges(since):
                return (await diffs.compare(api, since, tip)).diff
            case reads.PushedPaths(before, after):
                return await diffs.paths_between(api, before, after)
            case reads.DescendsFrom(base):
                return await diffs.descends(api, base, pull.head)
            case reads.File(path, sha):
                return await read_file(api.installation, api.repository.name, path, sha, immutable=True)
            case reads.FilesIn(sha):
                return await diffs.blobs_at(api, sha)
            case reads.IsFolder(path, sha):
                return await api.is_folder(path, sha)
            case reads.ReviewOfTests():
                return await self.runtime.reviews.read(api, pull.head, read)
            case reads.BranchRules():
                return await api.rules(pull.final_target)
            case reads.CiResults(sha):
                return await ci.read_ci(api, sha)
            case reads.WorkflowRuns(sha):
                return await ci.list_runs(api, sha)
            case reads.ArtifactsOf(run):
                return await artifacts.list_artifacts(api, run)
            case reads.ProofIn(artifact):
                return await self.runtime.artifacts.proof(api, artifact)
            case reads.FaultIn(artifact):
                return await self.runtime.artifacts.fault(api, artifact)
            case reads.SummaryOf():
                return await self.runtime.artifacts.summary(api, read)
            case reads.LinkedRun(url):
                return await ci.check_failure(api, url)
            case reads.OwnGreenCheck(at):
                return await ci.own_green_at(api, pull, at)
            case reads.Comments(number) if isinstance(pull, Issue):
                return await api.conversation(number) if pull.has_comments else Conversation()
            case reads.Comments(number):
                return (await self._timeline(number))[1]
            case reads.Timeline(number):
                return (await self._timeline(number))[0]
            case reads.Assignments(number):
                return await api.assignments(number)
            case reads.Reviews(number):
                return await api.reviews(number)
            case reads.PermissionOf(login, teams):
                is_sender = await self.runtime.sender.is_named(login)
                return Permission(login) if is_sender else await api.permission(login, teams)
            case reads.SenderLogin():
                sender = await self.runtime.sender.login()
                return sender if sender and (await api.permission(sender)).role != "none" else None
            case reads.TeamCanReview(name):
                return await api.can_review(name, snapshot.target_tip)
            case reads.Admins():
                return await api.admins()
            case reads.IssueNamed(repository, number):
                return await self._issue_named(repository, number)
            case reads.IssueOf(subject):
                return await self._issue_of(subject)
            case reads.PullAsIssue(number):
                return await api.issue(number, or_pull=True)
            case reads.IssuesTouched(since):
                return [item.issue for item in await listings.touched_since(api, since) if not item.is_pull]
            case reads.PullsOnCommit(sha):
                return [pull for pull in await api.pulls_with(sha) if pull.head == sha and not pull.closed_at]
            case reads.OpenPulls():
                return await api.open_pulls()
            case reads.StoredTask(issue):
                return await database.run(tasks.load_issue, issue, now)
            case reads.StoredDispatches(start, end):
                return await database.run(tasks.load_dispatched, here, start, end, now)
            case reads.StoredWithTaskId(task_id):
                return await database.run(tasks.load_with_task_id, here, task_id, now)
            case reads.StoredPullsInto(branch):
                return await database.run(tasks.load_targeting, here, branch, now)
            case reads.StoredOpenPulls(issue):
                return await database.run(tasks.open_pulls, here, issue)
        raise NotImplementedError(read)

    def _timeline(self, number: int) -> asyncio.Task[tuple[list[TimelineEvent], Conversation]]:
        """One read answers two needs."""
        if number not in self._timelines:
            self._timelines[number] = asyncio.create_task(self.api.timeline(number))
        return self._timelines[number]

    async def _compare_if_able(self, tip: str, pull: Pull) -> Comparison | None:
        try:
            return await diffs.compare(self.api, tip, pull.head, pull.number)
        except GitHubError as error:
            if error.retry_after or not (error.status in (404, 422) or self.failures >= TRIES_BEFORE_CALLING_A_PERSON):
                raise
            return None

    async def _issue_named(self, repository: str, number: int) -> Issue | None:
        api = await self.api.other(repository)
        issue = await api.issue(number) if api else None
        if issue and api is not self.api:
            await self.runtime.database.run(repositories.refresh, issue.repository)
        return issue

    async def _issue_of(self, subject: Subject) -> Issue | None:
        home = await self.runtime.database.run(repositories.find, subject.repository)
        return await self.runtime.api(home).issue(subject.number) if home else None
