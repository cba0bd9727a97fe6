"""The server's side of an agent's calls: finds its task, and records what it says. A token can only add claims."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection

from bot.agent.answers import BadCallError, claims, may_remind, what_is_left
from bot.agent.calls import HookCall, TaskLocator
from bot.contract.model import Evidence
from bot.gate.assembly import read_case, recorded_case
from bot.gate.case import Case
from bot.gate.entries import Candidate, Dispatched, Entry, EvidenceSeen, Progressed, Refused, Transition, Uncommitted
from bot.gate.facts import Pull
from bot.gate.reads import Need, Snapshot, or_need
from bot.gate.record import MAX_RECORD_BYTES, Record, Subject, Task
from bot.gate.rules.duplicate import is_active
from bot.gate.state.terms import recorded_policy
from bot.github.errors import GitHubError
from bot.report.agent import Messages
from bot.service.bot import Bot
from bot.service.quota import ROUTINE, short_until
from bot.service.reconcile.fetch import Fetcher
from bot.service.tasks import load_task
from bot.store import ledger, repositories, subjects
from bot.store.errors import ConflictError
from bot.store.queue import inbox
from bot.store.tokens import Token

MAX_ENTRIES = 5000
# Snapshots must leave room for the evidence that the gate asks for.
MAX_BYTES_FOR_SNAPSHOTS = MAX_RECORD_BYTES * 3 // 4
_LIMITS = f"{MAX_ENTRIES:,} entries or {MAX_RECORD_BYTES >> 20} MiB"
TRIES = 20
SECONDS_TO_READ_THE_WORK = 4  # the hook waits for five

T = TypeVar("T")


class NoSuchTaskError(Exception):
    def __init__(self) -> None:
        super().__init__("No such task in this token's repository. Give the number of its issue or pull request.")


@dataclass(frozen=True)
class AgentApi:
    bot: Bot
    token: Token

    async def read(self, where: TaskLocator) -> Messages:
        runtime = self.bot.runtime
        return Messages((await runtime.database.run(_load, self.token.repository, where, runtime.now()))[1])

    async def pushed_work(self, call: HookCall) -> Case | None:
        """The agent's commit as a finished attempt. None unless that is all of its work, and GitHub has it."""
        runtime, case = self.bot.runtime, (await self.read(call)).case
        is_short = short_until(runtime, case.pull.repository.installation, ROUTINE)
        has_edits = any(not line.startswith("??") for line in (call.status or "").splitlines())
        if not (call.head and may_remind(case, call)) or is_short or has_edits:
            return None
        api, task = runtime.api(case.pull.repository), case.task.plus([Transition(at=case.now, signal="finish")])
        with suppress(GitHubError, TimeoutError):
            async with asyncio.timeout(SECONDS_TO_READ_THE_WORK):
                snapshot = Snapshot(case.pull, case.policy_file, await api.tip(case.pull.target))
                return (await Fetcher(runtime, api, 0).settle(_without_ci, task, snapshot, ()))[0]
        return None

    async def claim(self, where: TaskLocator, records: Sequence[Evidence]) -> str:
        """Records evidence, and says what is left to do."""
        _, messages = await self.handle(where, lambda messages: (None, claims(messages.case, records)))
        return what_is_left(messages)

    async def handle(
        self, where: TaskLocator, act: Callable[[Messages], tuple[T, Sequence[Entry]]]
    ) -> tuple[T, Messages]:
        """Runs `act` on the task, and saves its entries. Returns its result, and the task as it then stands."""
        with suppress(ConflictError):
            return await self._try(where, act)
        # Calls that arrived together would otherwise collide again on every try.
        async with self.bot.runtime.database.lock(f"agents:{self.token.repository}"):
            for _ in range(TRIES - 1):
                with suppress(ConflictError):
                    return await self._try(where, act)
            return await self._try(where, act)

    async def _try(
        self, where: TaskLocator, act: Callable[[Messages], tuple[T, Sequence[Entry]]]
    ) -> tuple[T, Messages]:
        runtime = self.bot.runtime
        task, case = await runtime.database.run(_load, self.token.repository, where, runtime.now())
        result, entries = act(Messages(case))
        if entries:
            await runtime.database.run(_append, task, entries, case)
        if any(map(_bears_on_the_verdict, entries)):
            self.bot.worker.nudge()
        return result, Messages(case.plus(entries))


def _without_ci(task: Task, snapshot: Snapshot[Pull], _events: object, now: datetime) -> Case | Need:
    return or_need(lambda: read_case(task, snapshot, None, now))


def _load(connection: Connection, repository_id: int, where: TaskLocator, now: datetime) -> tuple[Task, Case]:
    repository = repositories.find(connection, repository_id)
    record = _locate(connection, repository_id, where, now)
    if repository is None or record is None:
        raise NoSuchTaskError
    task = load_task(connection, record, now)
    active = [pull for pull in task.neighbours if is_active(pull)] if record.subject.kind == "issue" else []
    if active:
        task = load_task(connection, next((pull for pull in active if _is_on(pull, where.branch)), active[0]), now)
    return task, recorded_case(task, repository, recorded_policy(task.own), now, task.own.last(Candidate), where.head)


def _locate(connection: Connection, repository: int, where: TaskLocator, now: datetime) -> Record | None:
    for number in where.numbers:
        pull = ledger.load(connection, Subject("pull", repository, str(number)), now)
        if pull.all(Candidate):
            return pull
        issue = ledger.load(connection, Subject("issue", repository, str(number)), now)
        if issue.all(Dispatched):
            return issue
    gated = subjects.open_in(connection, repository, "pull", gated=True) if where.branch else []
    records = (ledger.load(connection, row.subject, now) for row in reversed(gated))
    # Anyone can name a fork's branch like the agent's, so an agent's own pull request comes first.
    return max(
        (pull for pull in records if _is_on(pull, where.branch)), key=lambda pull: pull.opened.by_agent, default=None
    )


def _is_on(record: Record, branch: str | None) -> bool:
    candidate = record.last(Candidate)
    return candidate is not None and candidate.branch == branch


def _append(connection: Connection, task: Task, entries: Sequence[Entry], case: Case) -> None:
    """Evidence and snapshots belong to the task, and outlive a pull request. A token writes only in its repository."""
    shares = task.issue is not None and task.issue.subject.repository == task.own.subject.repository
    shared = [entry for entry in entries if shares and isinstance(entry, EvidenceSeen | Progressed)]
    own = [entry for entry in entries if entry not in shared]
    for record, new in ((task.origin, shared), (task.own, own)):
        if record.size >= MAX_BYTES_FOR_SNAPSHOTS and any(isinstance(entry, Progressed) for entry in new):
            raise BadCallError("This task's record has no room for more snapshots. Go on without saving progress.")
        if new and len(record.entries) - len(record.all(Refused)) < MAX_ENTRIES and record.size < MAX_RECORD_BYTES:
            ledger.append(connection, record.plus(new))
        # A hook's answer must still be given, so what it merely notes in passing is dropped.
        elif any(not isinstance(entry, Transition | Uncommitted) for entry in new):
            raise BadCallError(f"This task's record is full, at {_LIMITS}. Stop, and tell a person.")
    if any(map(_bears_on_the_verdict, entries)):
        inbox.wake(connection, [task.own.subject], case.pull.repository.installation, case.now)


def _bears_on_the_verdict(entry: Entry) -> bool:
    return not isinstance(entry, Transition | Progressed)
