"""Everything that the rules may look at, with the readings that several of them share."""

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from datetime import datetime
from functools import cached_property
from typing import Self

from bot.contract.frozen import Frozen
from bot.contract.model import Checkpoint, Reading
from bot.contract.ordered import union
from bot.contract.policy import PolicyReading
from bot.contract.policy.model import Policy, SurfacePolicy
from bot.gate.ci.checks import Check, Tally, current_checks
from bot.gate.ci.deciding import tally
from bot.gate.ci.unresolved import with_unresolved
from bot.gate.entries import FIRST_RUN, Decided, Entry, Retargeted, Transition
from bot.gate.facts import Ci, Diff, Pull, Reports, Target
from bot.gate.findings import Finding
from bot.gate.record import Record, Task
from bot.gate.state import checkpoints
from bot.gate.state.allowances import Grants, PathStatus
from bot.gate.state.attempts import Lifecycle, fold_lifecycle
from bot.gate.state.contract_versions import Contracts
from bot.gate.state.sources import linear_key
from bot.gate.state.terms import Terms
from bot.gate.state.usage import Spent, spent
from bot.testsuite.diff.flags import Review
from bot.workflows.privileges import WorkflowEdit


def names_repository(name: str, repository: str) -> bool:
    """A contract may leave out the owner."""
    return name.lower() in (repository.lower(), repository.lower().rpartition("/")[2])


class Case(Frozen):
    pull: Pull
    diff: Diff
    target: Target  # the state of the branch that `pull.target` names
    ci: Ci | None  # None away from GitHub, where CI and approvals cannot be checked
    task: Task
    policy_file: PolicyReading
    now: datetime
    descends: Mapping[str, bool | None] = field(
        default_factory=dict
    )  # by declared base; None if there is no such commit
    unclaimed: tuple[Record, ...] = ()  # issues dispatched shortly before this opened, with no pull request yet
    proposed_policy: PolicyReading | None = None  # the policy file as this pull request would leave it
    assisted: bool = False  # a person's pull request: `diff` holds only what an agent pushed to it
    same_task_id: tuple[Record, ...] = ()  # pull requests for other issues that declare the same task id
    contract: Reading | None = None  # away from GitHub: the one confirmed version, as there is no history to fold
    folders: tuple[str, ...] = ()  # of the words in "Allowed: billing", those that are folders on the target
    tests: Review | None = None  # what the diff does to the tests; None in mid-run, and in a case from the ledger
    reports: Reports | None = None  # None where the policy names none, or CI has yet to say anything
    proof_fault: Finding | None = None  # why the proof that a run offered does not count
    workflow_edits: Mapping[str, WorkflowEdit] = field(default_factory=dict)  # by path

    def plus(self, entries: Iterable[Entry]) -> Self:
        task = self.task.plus(entries)
        return self if task is self.task else replace(self, task=task)

    @property
    def record(self) -> Record:
        return self.task.own

    @property
    def policy(self) -> Policy:
        return self.policy_file.policy

    @cached_property
    def terms(self) -> Terms:
        if self.contract is None:
            return Terms.of(self.task, self.policy)
        return Terms(Contracts.of(self.contract, self.now), self.policy)

    @property
    def task_id(self) -> str | None:
        """What joins it to pull requests with which it shares no issue."""
        return self.terms.confirmed.task_id or linear_key(self.task)

    @cached_property
    def lifecycle(self) -> Lifecycle:
        return fold_lifecycle(self.record)

    @cached_property
    def spent(self) -> Spent:
        return spent(self.task, self.now)

    @cached_property
    def grants(self) -> Grants:
        return Grants(self.task, self.terms, self.diff.blobs, self.folders)

    @cached_property
    def paths(self) -> list[PathStatus]:
        return [self.grants.status(path, self.diff.blobs) for path in sorted(self.diff.blobs)]

    @cached_property
    def surfaces(self) -> tuple[str, ...]:
        return union(self.terms.scope.surfaces_of(path) for path in sorted(self.diff.blobs))

    @cached_property
    def policy_surfaces(self) -> list[SurfacePolicy]:
        """The touched surfaces that the policy lists."""
        listed = self.policy.surfaces
        return [listed[name] for name in self.surfaces if name in listed] if listed else []

    @cached_property
    def checks(self) -> list[Check]:
        retargeted = self.record.last(Retargeted)
        return current_checks(self.ci or Ci(), self.policy, retargeted.at if retargeted else None)

    @cached_property
    def tally(self) -> Tally:
        found = tally(self.checks, self.policy, self.terms.checks, self.target.required, self.terms.extra_checks)
        is_read = self.ci and self.ci.is_read
        return with_unresolved(found, self.record, self.checks, self.pull.head, self.policy) if is_read else found

    @cached_property
    def listed_checkpoints(self) -> tuple[Checkpoint, ...]:
        """Those of the contract and the touched surfaces, whether or not their boundary has been reached."""
        classes = [surface.task_class for surface in self.policy_surfaces if surface.task_class]
        return checkpoints.required_checkpoints(self.terms, classes)

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        """The checkpoints that apply to this candidate."""
        home = next(iter(self.terms.confirmed.repositories), None)
        here = self.pull.repository
        applies = {
            checkpoints.EXPANSION: any(status.ruling.fate != "allowed" for status in self.paths),
            checkpoints.RETRY: self.spent.last_setback is not None,
            checkpoints.REPOSITORY: (
                not names_repository(home, here.name) if home else self.task.origin.subject.repository != here.id
            ),
        }
        required = self.listed_checkpoints
        return [checkpoint for checkpoint in required if applies.get(checkpoint.before, True)]

    @cached_property
    def dispatcher(self) -> str | None:
        """Whoever set the agent to work."""
        if dispatch := self.task.dispatch:
            return dispatch.by
        people = [actor.login for actor in (self.pull.author, *self.pull.assignees) if not actor.is_bot]
        starters = [
            transition.by
            for transition in self.record.all(Transition)
            if transition.signal == "restart" or transition.reason == FIRST_RUN
        ]
        return next(iter([*people, *starters]), None)

    @property
    def people(self) -> tuple[str, ...]:
        """Who is asked when the task needs a person."""
        return self.terms.confirmed.receivers or tuple(filter(None, [self.dispatcher]))

    @property
    def barred(self) -> str | None:
        """Who may not accept."""
        return None if self.policy.self_accept else self.dispatcher

    def still_covers(self, decision: Decided) -> bool:
        """An approval holds for the same content, on the same target, under the same contract."""
        return (
            (decision.content, decision.target) == (self.diff.content, self.pull.target)
            and (decision.sha == self.pull.head or self.diff.complete)
            and self.has_same_terms(decision)
        )

    def has_same_terms(self, decision: Decided) -> bool:
        """Whether the contract is as it was at the decision, and the work has not been sent back since."""
        versions, reworks = self.terms.contracts.confirmed, self.record.decisions("rework", "reject")
        changes = [*(version.at for version in versions[-1:]), *(rework.at for rework in reworks[-1:])]
        return decision.contract == self.terms.contracts.digest and all(at <= decision.at for at in changes)

    def for_this_commit(self, verb: str, subject: str | None = None) -> Decided | None:
        """The latest decision of a kind that never carries over to another commit or target."""
        wanted = (subject, self.pull.head, self.pull.target)
        found = [
            decision
            for decision in self.record.decisions(verb)
            if (decision.subject, decision.sha, decision.target) == wanted
        ]
        return found[-1] if found else None
