"""Finds the task that a pull request belongs to, and loads its records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from bot.contract.policy import Policy
from bot.contract.pull_body import IssueReference, closing_references, parse_issue_reference
from bot.gate.entries import Dispatched, Linked, Opened
from bot.gate.facts import Issue, Pull
from bot.gate.observations import Observation, Wrote
from bot.gate.people import People, is_agent
from bot.gate.record import DISPATCH_WINDOW, Record, Subject, Task
from bot.gate.terms import recorded_policy
from bot.gate.writings import note_issue
from bot.github import listings
from bot.github.repository import RepositoryApi
from bot.service.parsing import parsing
from bot.service.runtime import Runtime
from bot.store import ledger, repositories, subjects
from bot.store.errors import ConflictError

MAX_REFERENCES = 5


def subject_of(issue: Issue) -> Subject:
    return Subject("issue", issue.repository.id, str(issue.number))


def load_task(connection: Connection, own: Record, now: datetime) -> Task:
    """As stored. For an issue's record, the siblings are its pull requests."""
    link = own.link
    issue = Subject.parse(link.issue) if link and link.issue else None
    members = subjects.of_task(connection, issue or own.subject) if issue or own.subject.kind == "issue" else []
    others = [ledger.load(connection, each.subject, now) for each in members if each.subject != own.subject]
    siblings = tuple(record for record in others if record.all(Opened))
    return Task(own, ledger.load(connection, issue, now) if issue else None, siblings)


def require_unchanged(connection: Connection, task: Task, now: datetime) -> None:
    """Raises `ConflictError` if the task's other records are no longer as they were read."""
    require_same(task.records, load_task(connection, task.own, now).records)


def require_same(read: Sequence[Record], stored: Sequence[Record]) -> None:
    if {(each.subject, each.sequence) for each in read} != {(each.subject, each.sequence) for each in stored}:
        raise ConflictError("Another part of the task changed meanwhile.")


def load_namesakes(connection: Connection, task: Task, task_id: str, now: datetime) -> tuple[Record, ...]:
    """The open pull requests here that declare the same task id under another issue."""
    own = {record.subject for record in task.records}
    found = subjects.declaring(connection, task.own.subject.repository, task_id)
    records = (ledger.load(connection, each.subject, now) for each in found if each.subject not in own)
    return tuple(record for record in records if record.all(Opened))


def load_unclaimed(connection: Connection, pull: Pull, now: datetime) -> tuple[Record, ...]:
    start = pull.created_at - DISPATCH_WINDOW
    dispatched = subjects.dispatched_between(connection, pull.repository.id, start, pull.created_at)
    tasks = (load_task(connection, ledger.load(connection, each.subject, now), now) for each in dispatched)
    # Only a pull request that opened since the latest dispatch answered it, whatever has become of it.
    return tuple(
        task.own
        for task in tasks
        if (dispatch := task.dispatch) and all(each.opened.at < dispatch.at for each in task.siblings)
    )


@dataclass(frozen=True)
class TaskFinder:
    runtime: Runtime
    api: RepositoryApi
    policy: Policy

    async def link(self, record: Record, pull: Pull, seen: Sequence[Observation]) -> Record:
        """Join the task of the first closing reference. Once stored, no edit of the body can undo that."""
        edits = sorted((each for each in seen if isinstance(each, Wrote)), key=lambda each: each.at)
        bodies = [*(text for each in edits for text in (each.before, each.body) if text), pull.body]
        for body in dict.fromkeys(bodies) if record.link is None else ():
            ranked: list[tuple[bool, bool, int, Issue]] = []
            for reference in (await parsing(closing_references, body, pull.repository.name))[:MAX_REFERENCES]:
                if issue := await self._find(reference):
                    ranked.append((not await self._is_dispatched(issue), reference.quoted, len(ranked), issue))
            if ranked:
                return record.plus([Linked(at=self.runtime.now(), issue=subject_of(min(ranked)[-1]).key)])
        return record

    async def unclaimed(self, own: Record, pull: Pull) -> tuple[Record, ...]:
        """The dispatches that this pull request may be answering, whether or not their deliveries have come."""
        may_have_lost_its_link = own.link is None and is_agent(pull.author, self.policy)
        # GitHub first: a dispatch that is recorded meanwhile is then found by one or the other.
        unheard = await self._unheard_dispatches(pull) if may_have_lost_its_link else []
        recorded = await self.runtime.database.run(load_unclaimed, pull, self.runtime.now())
        return tuple({record.subject: record for record in (*unheard, *recorded)}.values())

    async def _unheard_dispatches(self, pull: Pull) -> list[Record]:
        """Unsaved, because the delivery that says who wrote the contract may yet come."""
        database, now, start = self.runtime.database, self.runtime.now(), pull.created_at - DISPATCH_WINDOW
        found = []
        for issue in (each.issue for each in await listings.touched_since(self.api, start) if not each.is_pull):
            if not issue.is_open or all(each.id != pull.author.id for each in issue.assignees):
                continue
            record = await database.run(ledger.load, subject_of(issue), now)
            pulls = await database.run(subjects.of_task, record.subject)
            if pulls or record.all(Dispatched):
                continue
            if dispatches := [
                Dispatched(at=at, by=by.login, agent=agent)
                for at, by, agent in await self.api.assignments(issue.number)
                if agent.id == pull.author.id and start <= at <= pull.created_at
            ]:
                found.append((await parsing(note_issue, record, issue, (), People(self.policy), now)).plus(dispatches))
        return found

    async def named(self, text: str) -> Issue | None:
        reference = parse_issue_reference(text, self.api.repository.name)
        return await self._find(reference) if reference else None

    async def with_issue_as_it_stands(self, task: Task) -> Task:
        """The issue's own deliveries may be late or lost. A deleted issue leaves its record as it was."""
        if task.issue is None:
            return task
        subject = task.issue.subject
        home = await self.runtime.database.run(repositories.find, subject.repository)
        issue = await self.runtime.api(home).issue(subject.number) if home else None
        if issue is None:
            return task if task.issue.all(Opened) else Task(task.own.plus(task.issue.unsaved))
        # The issue's record keeps its own repository's policy.
        policy = self.policy if subject.repository == self.api.repository.id else recorded_policy(task.issue)
        noted = await parsing(note_issue, task.issue, issue, (), People(policy), self.runtime.now())
        return Task(task.own, noted, task.siblings)

    async def _find(self, reference: IssueReference) -> Issue | None:
        owner = self.api.repository.name.partition("/")[0]
        # An installation has one owner. Anyone else's issue is someone else's task, even where it is public.
        if reference.repository.partition("/")[0].lower() != owner.lower():
            return None
        api = await self.api.other(reference.repository)
        issue = await api.issue(reference.number) if api else None
        if issue and api is not self.api:
            await self.runtime.database.run(repositories.refresh, issue.repository)
        return issue

    async def _is_dispatched(self, issue: Issue) -> bool:
        record = await self.runtime.database.run(ledger.load, subject_of(issue), self.runtime.now())
        return bool(record.all(Dispatched)) or any(is_agent(each, self.policy) for each in issue.assignees)
