"""Builds the case for one pull request: reads the facts, and records what has happened since the last look."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.contract.policy import PolicyReading
from bot.gate import scene, signs, trips, writings
from bot.gate.case import Case
from bot.gate.checkpoints import FAILING_CHECK
from bot.gate.decide import decide
from bot.gate.entries import FailureChecked
from bot.gate.facts import Ci, Diff, Pull, Target
from bot.gate.lifecycle import RUNNING, fold_life
from bot.gate.notes import task_notes
from bot.gate.observations import Happened, Observation, Reviewed, Wrote
from bot.gate.orders import new_orders, withdrawals
from bot.gate.record import Record, Task
from bot.gate.terms import Terms
from bot.gate.watch import can_do_without_ci
from bot.github import diffs
from bot.github.ci import check_failure, list_runs, read_ci
from bot.github.errors import GitHubError
from bot.github.repository import Conversation, RepositoryApi
from bot.service import assisted
from bot.service.holds import TRIES_BEFORE_CALLING_A_PERSON
from bot.service.parsing import parsing
from bot.service.people import look_up
from bot.service.policies import proposed_policy
from bot.service.runtime import Runtime
from bot.service.scripts import with_scripts
from bot.service.tasks import TaskFinder, load_namesakes, load_task, subject_of


@dataclass(frozen=True)
class Reading:
    """What one look at a pull request found."""

    pull: Pull
    record: Record
    case: Case | None = None  # None if it is closed, or not an agent's task
    conversation: Conversation | None = None
    proposed_policy: PolicyReading | None = None
    rivals: Sequence[Pull] = ()  # agents' other pull requests on the same commit


class ReadAgainError(Exception):
    """What was just recorded, such as a `link`, a contract or an attempt's end, calls for facts that were not read."""

    def __init__(self, record: Record) -> None:
        self.record = record


@dataclass(frozen=True)
class CaseBuilder:
    runtime: Runtime
    api: RepositoryApi
    pull: Pull
    policy_file: PolicyReading
    default_tip: str
    seen: Sequence[Observation]
    attempts: int  # how often this look has already failed

    @property
    def _finder(self) -> TaskFinder:
        return TaskFinder(self.runtime, self.api, self.policy_file.policy)

    async def gated(self, record: Record) -> Reading:
        expects_an_ending = any(isinstance(each, Happened) for each in self.seen)
        with_ci = expects_an_ending or fold_life(record).state is not RUNNING
        while True:
            try:
                return await self._gated(record, with_ci)
            except ReadAgainError as again:
                record, with_ci = again.record, True

    async def _gated(self, record: Record, with_ci: bool) -> Reading:
        api, pull = self.api, self.pull
        task, (diff, target, tip), ci, conversation, timeline, reviews = await asyncio.gather(
            self._task(record),
            self._diff_and_target(),
            self._ci(with_ci),
            api.conversation(pull.number),
            api.signs(pull.number),
            self._reviews(with_ci),
        )
        # Comments and reviews are read back as well as delivered, so that a lost `reject` is not lost.
        seen = [*await self._with_true_author(self.seen), *conversation.others, *timeline]
        task = replace(task, own=await self._note(task.own, seen, ci))
        terms = await parsing(Terms.of, task, self.policy_file.policy)
        if not with_ci and not can_do_without_ci(task.own, terms, pull.head):
            raise ReadAgainError(task.own)
        if target.behind and terms.base_moved == "overlap" and not target.has_queue:
            target = replace(target, moved=(await diffs.compare(api, diff.base, tip)).diff)
        descends = {base: await diffs.descends(api, base, pull.head) for base in terms.values("base")}
        now = self.runtime.now()
        unclaimed = () if task.was_dispatched_for_this else await self._finder.unclaimed(task.own, pull)
        task, proposal = await asyncio.gather(self._check_failure(task), proposed_policy(api, diff, pull.head))
        case = Case(pull, diff, target, ci, task, self.policy_file, now, descends, unclaimed, proposal)
        if task_id := terms.confirmed.task_id:
            case = replace(case, namesakes=await self.runtime.database.run(load_namesakes, task, task_id, now))
        case = case.plus([*scene.note_scene(case), *trips.inherited_expiry(case)])
        case = await self._obey(case, seen, reviews)
        case = await with_scripts(api, case, tip)
        case = case.plus(trips.tripped(case))
        if not with_ci and not can_do_without_ci(case.record, case.terms, pull.head):
            raise ReadAgainError(case.record)
        return Reading(pull, case.record, case, conversation)

    async def ungated(self, record: Record, last_head: str | None) -> Reading:
        """A person's pull request is a case only if an agent changed a protected path in it."""
        api, pull, policy = self.api, self.pull, self.policy_file.policy
        try:
            comparison = await self._comparison()
        except GitHubError as error:
            # GitHub cannot compare some diffs at all. With no sign of an agent, that is nothing to a person.
            may_pass = error.status in (404, 422) or self.attempts >= TRIES_BEFORE_CALLING_A_PERSON
            if error.retry_after or not may_pass or assisted.shows_an_agent(record, pull):
                raise
            return Reading(pull, record)
        record = record.plus(assisted.unseen_pushes(record, pull, comparison.commits, last_head, policy))
        diff, proposal = await asyncio.gather(
            assisted.protected_changes(api, record, comparison.diff, policy),
            proposed_policy(api, comparison.diff, pull.head),
        )
        if diff is None:
            return Reading(pull, record, proposed_policy=proposal)
        conversation = await api.conversation(pull.number)
        now = self.runtime.now()
        case = Case(pull, diff, Target(), Ci(), Task(record), self.policy_file, now, {}, (), proposal, assisted=True)
        case = await self._obey(case, [*self.seen, *conversation.others])
        return Reading(pull, case.record, case, conversation)

    async def _task(self, record: Record) -> Task:
        record = await self._finder.link(record, self.pull, self.seen)
        task = await self.runtime.database.run(load_task, record, self.runtime.now())
        return await self._finder.with_issue_as_it_stands(task)

    async def _ci(self, is_wanted: bool) -> Ci:
        return await read_ci(self.api, self.pull.head) if is_wanted else Ci(is_read=False)

    async def _reviews(self, is_wanted: bool) -> list[Reviewed]:
        return await self.api.reviews(self.pull.number) if is_wanted else []

    async def _diff_and_target(self) -> tuple[Diff, Target, str]:
        api, pull = self.api, self.pull
        comparison, (has_queue, required) = await asyncio.gather(self._comparison(), api.rules(pull.target))
        return comparison.diff, Target(comparison.behind, None, has_queue, required), comparison.base

    async def _comparison(self) -> diffs.Comparison:
        api, pull = self.api, self.pull
        tip = self.default_tip if pull.target == pull.repository.default_branch else await api.tip(pull.target)
        return await diffs.compare(api, tip, pull.head, pull.number)

    async def _with_true_author(self, seen: Sequence[Observation]) -> list[Observation]:
        """Only the issues API says when an agent's App opened a pull request in a person's name."""
        author = self.pull.author
        if author.is_bot or not any(isinstance(each, Wrote) and each.by.id == author.id for each in seen):
            return list(seen)
        as_issue = await self.api.issue(self.pull.number, or_pull=True)
        return [
            replace(each, by=as_issue.author)
            if as_issue and isinstance(each, Wrote) and each.by.id == author.id
            else each
            for each in seen
        ]

    async def _note(self, record: Record, seen: Sequence[Observation], ci: Ci) -> Record:
        events = [each for each in seen if isinstance(each, Happened)]
        actors = await parsing(writings.writers, record, seen)
        actors += [each.by for each in events if signs.needs_standing(record, each)]
        people = await look_up(self.api, actors, self.policy_file.policy)
        record = await parsing(writings.note_pull, record, self.pull, seen, people)
        if not ci.is_read and any(each.what == signs.STARTED and signs.needs_standing(record, each) for each in events):
            # The agent's own run backs its start sign, and holds its log.
            ci = Ci(await list_runs(self.api, self.pull.head))
        return signs.note_signs(record, self.pull, events, ci, people, self.runtime.now())

    async def _check_failure(self, task: Task) -> Task:
        notes = task_notes(task, FAILING_CHECK)
        if not notes or any(each.url == notes[-1].text for each in task.own.all(FailureChecked)):
            return task
        result = await check_failure(self.api, notes[-1].text)
        return task.plus([FailureChecked(at=self.runtime.now(), url=notes[-1].text, result=result)] if result else [])

    async def _obey(self, case: Case, seen: Sequence[Observation], reviews: Sequence[Reviewed] = ()) -> Case:
        orders = await parsing(new_orders, case.record, seen, reviews)
        if case.ci and not case.ci.is_read and any(order.command.verb == "approve" for order in orders):
            raise ReadAgainError(case.record)
        people = await look_up(self.api, (order.by for order in orders), case.policy, case.terms.teams)
        for order in orders:
            named = order.issue if people.is_person(order.by) else None
            issue = await self._finder.named(named) if named else None
            read_for = case.record.link, case.terms.contracts.digest
            case = case.plus(decide(case, order, people, subject_of(issue).key if issue else None))
            if (case.record.link, case.terms.contracts.digest) != read_for and not case.assisted:
                raise ReadAgainError(case.record)
        return case.plus(withdrawals(case.record, [*(each for each in seen if isinstance(each, Reviewed)), *reviews]))
