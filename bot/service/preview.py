"""Judges a pull request as the App would, from what GitHub still shows of its history."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bot.contract.policy import PolicyReading
from bot.contract.policy.in_force import in_force
from bot.contract.surfaces import POLICY_PATH
from bot.gate import reads
from bot.gate.events import closing
from bot.gate.events.commands import gives_commands
from bot.gate.events.timeline import STARTED
from bot.gate.facts import Issue, Pull
from bot.gate.observations import Act, Commented, Observation, Pushed, Reviewed, Wrote
from bot.gate.people import is_agent
from bot.gate.plan import History, Result
from bot.gate.reads import Need, Snapshot, or_need
from bot.gate.reconcile import reconcile
from bot.gate.reconcile_issue import note_what_happened
from bot.gate.record import Record, Subject, Task
from bot.github import shapes
from bot.github.personal import TokenReader, naming_the_call
from bot.github.repository import RepositoryApi, read_file
from bot.report import comments
from bot.report.report import Report, report_on, report_without_case
from bot.service.clock import system_clock
from bot.service.policies import owners_reading, owners_repository
from bot.service.reconcile.fetch import Fetcher
from bot.service.runtime import Runtime
from bot.service.settings import Settings
from bot.store import repositories
from bot.store.sql import tables
from bot.store.sqlite import SqliteDatabase

MOST_MOMENTS_REPLAYED = 20
_JUST_BEFORE = timedelta(milliseconds=500)  # GitHub's times are whole seconds


@dataclass(frozen=True)
class Preview:
    pull: Pull
    report: Report
    comment: str | None  # None for a person's pull request, which passes in silence


async def preview_pull(settings: Settings, token: str, name: str, number: int, policy: PolicyReading | None) -> Preview:
    """`policy` stands in for the repository's own file. Raises `GitHubError`."""
    async with _runtime(settings, token) as runtime:
        with naming_the_call():
            raw = await runtime.github.installation(1).get(f"/repos/{name}/pulls/{number}")
            pull, base = shapes.pull(raw, 1), raw["base"]["sha"]
        api = runtime.api(await runtime.database.run(repositories.refresh, pull.repository))
        with naming_the_call():
            policy_file = await _policy(runtime, api, policy)
            # Once it is merged, the target's own tip contains it.
            tip = base if pull.closed_at else await api.tip(pull.target)
        as_open = replace(pull, closed_at=None, merged_by=None, merge_commit=None)
        result = await _replay(_PreviewFetcher(runtime, api, 0), Snapshot(as_open, policy_file, tip), pull.closed_at)
    assert result.verdict, "an open pull request always has one"
    if result.case is None:
        return Preview(pull, report_without_case(result.verdict), None)
    report, details = report_on(result.case, result.verdict), f"{pull.repository.url}/pull/{number}/checks"
    return Preview(pull, report, comments.verdict_comment(result.case, result.verdict, report, details).text)


@asynccontextmanager
async def _runtime(settings: Settings, token: str) -> AsyncIterator[Runtime]:
    """The server's reads expect a database. They get an empty one, in which no task is ever saved."""
    github = TokenReader(token, settings.api_url, settings.github_api_version)
    with TemporaryDirectory(prefix="checkpoint-") as folder:
        database = SqliteDatabase(Path(folder, "empty.db"))
        try:
            await database.run(tables.metadata.create_all)
            yield Runtime(settings, database, github, system_clock)
        finally:
            await github.close()
            await database.close()


async def _policy(runtime: Runtime, api: RepositoryApi, given: PolicyReading | None) -> PolicyReading:
    if given is None:
        return await runtime.policies.read(api, await api.default_tip(), runtime.now(), for_agent=True)
    owners = await read_file(api.installation, owners_repository(api), POLICY_PATH)
    return in_force(await owners_reading(api, owners or ""), given)


async def _replay(fetcher: Fetcher, snapshot: Snapshot[Pull], closed_at: datetime | None) -> Result:
    """Takes a step around each decision and each new run, since what those mean depends on how things then stood."""
    pull, api = snapshot.subject, fetcher.api
    with naming_the_call():
        pushes = await _pushes(api, pull)
    with naming_the_call():
        timeline, conversation = await api.timeline(pull.number)
    with naming_the_call():
        reviews = await api.reviews(pull.number)
    remarks: list[Commented | Reviewed] = [*conversation.others, *reviews]
    turns = [act.at for act in remarks if gives_commands(act)]
    turns += [event.at for event in timeline if event.what == STARTED][1:]
    end = closed_at or fetcher.runtime.github_now()
    turns = sorted(at for at in set(turns) if at <= end)[-MOST_MOMENTS_REPLAYED:]
    opening = Wrote(at=pull.created_at, by=pull.author, body=pull.body, draft=pull.draft)
    events: list[Act] = [opening, *pushes, *remarks]
    history = History(Record(Subject("pull", pull.repository.id, str(pull.number))))
    for moment in [*(moment for at in turns for moment in (at - _JUST_BEFORE, at)), end]:
        head = next((push.head for push in reversed(pushes) if push.at <= moment), pushes[0].head)
        if (head := pull.head if moment is end else head) != snapshot.subject.head:
            snapshot = Snapshot(replace(pull, head=head), snapshot.policy_file, snapshot.target_tip)
        due, events = (
            [event for event in events if event.at <= moment],
            [event for event in events if event.at > moment],
        )
        result, snapshot = await fetcher.settle(_step_at, history, snapshot, (due, moment))
        history = History(result.record, result.status)
    return result


def _step_at(history: History, snapshot: Snapshot[Pull], due: tuple[Any, datetime], _now: datetime) -> Result | Need:
    events, moment = due
    return or_need(lambda: reconcile(history, closing.rewind(snapshot, history.record, moment), events, moment))


async def _pushes(api: RepositoryApi, pull: Pull) -> Sequence[Pushed]:
    """GitHub does not list pushes, so each commit is taken to have been pushed by its author when it was made."""
    pushes = []
    for raw in await api.get_all(f"pulls/{pull.number}/commits"):
        commit, made_at = shapes.commit(raw), shapes.moment(raw["commit"]["committer"]["date"])
        at = min(max(made_at, pull.created_at), pull.updated_at)
        pushes.append(Pushed(at=at, by=commit.author, head=commit.sha, before=next(iter(commit.parents), None)))
    return pushes or [Pushed(at=pull.created_at, by=pull.author, head=pull.head)]


@dataclass(frozen=True)
class _PreviewFetcher(Fetcher):
    """Reads from GitHub the record of each issue that the pull request names. The App would have it stored."""

    _named: set[Subject] = field(default_factory=set)

    async def _answer(self, snapshot: Snapshot[Any], read: reads.Read[Any]) -> object:
        with naming_the_call():
            match read:
                case reads.StoredTask(issue) if issue in self._named:
                    return Task(await self._issue_record(snapshot, issue))
                case reads.StoredOpenPulls(issue) if issue:
                    return [Subject("pull", self.api.repository.id, "0")]  # the one that is previewed
            return await super()._answer(snapshot, read)

    async def _issue_named(self, repository: str, number: int) -> Issue | None:
        if issue := await super()._issue_named(repository, number):
            self._named.add(Subject.of_issue(issue))
        return issue

    async def _issue_record(self, snapshot: Snapshot[Any], subject: Subject) -> Record:
        """As if its author had written the present text, and it had not changed since."""
        if (issue := await self._issue_of(subject)) is None:
            return Record(subject)
        fetcher = _PreviewFetcher(self.runtime, self.runtime.api(issue.repository), 0)
        assignments = await fetcher.api.assignments(issue.number)
        events: list[Observation] = [
            Wrote(at=issue.created_at, by=issue.author, body=issue.body),
            *(replace(event, body=issue.body) for event in assignments if is_agent(event.assignee, snapshot.policy)),
        ]

        def step(record: Record, of_issue: Snapshot[Any], _events: object, _now: datetime) -> Record | Need:
            return or_need(lambda: note_what_happened(record, of_issue, events, issue.created_at, None))

        of_issue = Snapshot(issue, snapshot.policy_file, snapshot.target_tip)
        return (await fetcher.settle(step, Record(subject), of_issue, events))[0]
