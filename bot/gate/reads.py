"""The things that the gate can ask to have read. Each is a value, typed by its answer, which a snapshot holds."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, cast

from bot.contract.frozen import Frozen
from bot.contract.model import NamedCheck
from bot.contract.policy import PolicyReading
from bot.contract.policy.model import Policy
from bot.gate.facts import Artifact, Ci, Comparison, Diff, Issue, Pull, Repository, Unreadable, WorkflowRun
from bot.gate.observations import Assigned, Conversation, Reviewed, TimelineEvent
from bot.gate.people import Actor, People, Permission, could_be_person
from bot.gate.record import Record, Subject, Task
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.flags import ChangedTest, Review
from bot.testsuite.reports.summary import Summary

if TYPE_CHECKING:
    from bot.testsuite.proof import Proof  # noqa: F401 - named in a string, as it loads pydantic

S = TypeVar("S", Pull, Issue, Repository)
T = TypeVar("T", covariant=True)

NOT_TEXT = "(not a text file of under 1 MB)"  # what such a `File` reads as


class Read(Frozen, Generic[T]):
    """One question, about the repository in hand unless it names another. Each subclass is a frozen dataclass."""


class Compare(Read[Comparison]):
    """The pull request's head with the tip of its target."""


class CompareIfAble(Read[Comparison | None]):
    """The same, or None where GitHub cannot compare them."""


class DiffAt(Read[Diff | None]):
    """The pull request's diff at an earlier head, or None if that commit is gone."""

    sha: str


class TargetChanges(Read[Diff]):
    """What the target has gained since a commit."""

    since: str


class PushedPaths(Read[frozenset[str] | None]):
    """None where they cannot all be listed."""

    before: str
    after: str


class DescendsFrom(Read[bool | None]):
    """Whether the head does. None if there is no such commit."""

    base: str


class File(Read[str | None]):
    path: str
    sha: str


class FilesIn(Read[Collection[str] | None]):
    """Every file in a commit, or None if GitHub's list is cut short."""

    sha: str


class IsFolder(Read[bool]):
    path: str
    sha: str


class ReviewOfTests(Read[Review]):
    """What these changes do to the tests. It is a read so that the parsing is done once, and away from the step."""

    base: str
    changes: tuple[Change, ...]


class BranchRules(Read[tuple[bool, tuple[NamedCheck, ...]]]):
    """Whether the target has a merge queue, and its required checks."""


class CiResults(Read[Ci]):
    sha: str


class WorkflowRuns(Read[tuple[WorkflowRun, ...]]):
    """Without their jobs."""

    sha: str


class ArtifactsOf(Read[tuple[Artifact, ...]]):
    """The newest of each name."""

    run: int


class ProofIn(Read["Proof | Unreadable"]):
    artifact: Artifact


class FaultIn(Read[Unreadable | None]):
    """None if the artifact's test reports can be read."""

    artifact: Artifact


class SummaryOf(Read[Summary | Unreadable]):
    """Of artifacts with no fault. It is a read so that the cases never reach the step."""

    head: tuple[Artifact, ...]
    base: tuple[Artifact, ...]
    changed: tuple[ChangedTest, ...]


class LinkedRun(Read[Literal["failed", "never_failed", "missing"] | None]):
    """None if the run is hosted elsewhere, or has yet to finish."""

    url: str


class OwnGreenCheck(Read[tuple[datetime, str] | None]):
    """When our check on the head was written, and its outcome, if it was green at that moment."""

    at: datetime


class Comments(Read[Conversation]):
    number: int


class Timeline(Read[list[TimelineEvent]]):
    number: int


class Assignments(Read[list[Assigned]]):
    """From the timeline, which does not say what the issue's body was."""

    number: int


class Reviews(Read[list[Reviewed]]):
    number: int


class PermissionOf(Read[Permission]):
    login: str
    teams: tuple[str, ...]


class TeamCanReview(Read[bool]):
    """Whether a team that the target's CODEOWNERS names has members and write access."""

    name: str


class Admins(Read[tuple[str, ...]]):
    """The logins of some of the repository's admins."""


class SenderLogin(Read[str | None]):
    """The login of the service account that sends work back to agents, if there is one and it can write here."""


class IssueNamed(Read[Issue | None]):
    repository: str
    number: int


class IssueOf(Read[Issue | None]):
    subject: Subject


class PullAsIssue(Read[Issue | None]):
    """Only the issues API says when an App opened a pull request in a person's name."""

    number: int


class IssuesTouched(Read[list[Issue]]):
    since: datetime


class PullsOnCommit(Read[list[Pull]]):
    sha: str


class OpenPulls(Read[list[Pull]]):
    pass


class StoredTask(Read[Task]):
    """An issue's record, with those of its pull requests as siblings."""

    issue: Subject


class StoredDispatches(Read[list[Task]]):
    """The open issues that were last dispatched in this time."""

    start: datetime
    end: datetime


class StoredWithTaskId(Read[tuple[Record, ...]]):
    """The pull requests that declare it."""

    task_id: str


MOST_INTO_A_BRANCH = 100


class StoredPullsInto(Read[tuple[Record, ...]]):
    """The newest gated pull requests, open or closed, that target a branch."""

    branch: str


class StoredOpenPulls(Read[list[Subject]]):
    """An issue's, wherever they are. With no issue, the repository's."""

    issue: Subject | None = None


class Need(Frozen):
    """What must be read before the answer can be given. The reads may be made at the same time."""

    reads: tuple[Read[Any], ...]


class _UnreadError(Exception):
    def __init__(self, need: Need) -> None:
        self.need = need


class Snapshot(Frozen, Generic[S]):
    """A pull request, an issue or a repository as it stands, its policy, and the answer to each `Need` so far."""

    subject: S
    policy_file: PolicyReading
    target_tip: str
    answers: Mapping[Read[Any], object] = field(default_factory=dict)

    @property
    def policy(self) -> Policy:
        return self.policy_file.policy

    def plus(self, need: Need, answers: Iterable[object]) -> Self:
        return replace(self, answers={**self.answers, **dict(zip(need.reads, answers, strict=True))})

    def __getitem__(self, read: Read[T]) -> T:
        self.require([read])
        return cast(T, self.answers[read])

    def require(self, reads: Iterable[Read[Any]]) -> None:
        """Asks for several things at once, so that none waits for another."""
        if unread := tuple(read for read in dict.fromkeys(reads) if read not in self.answers):
            raise _UnreadError(Need(unread))

    def people(self, actors: Iterable[Actor], teams: Sequence[str] = ()) -> People:
        policy = self.policy.with_floors_agents
        reads = [PermissionOf(actor.login, tuple(teams)) for actor in actors if could_be_person(actor, policy)]
        self.require(reads)
        return People(self.policy, {read.login: self[read] for read in reads}, not self.policy_file.is_guessed)


def or_need(work: Callable[[], T]) -> T | Need:
    """The result of pure work on a snapshot, or the first thing that it looked for there and did not find."""
    try:
        return work()
    except _UnreadError as unread:
        return unread.need
