"""What the decision on a deploy can ask to have read."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from bot.gate.facts import Commit, Pull
from bot.gate.people import Actor
from bot.gate.reads import Read
from bot.gate.record import Task

MAX_COMMITS = 1000


@dataclass(frozen=True)
class Run:
    id: int
    attempt: int
    sha: str
    branch: str | None
    started_at: datetime
    updated_at: datetime
    is_over: bool = False
    succeeded: bool = False


@dataclass(frozen=True)
class Range:
    commits: tuple[Commit, ...]  # those that the head has, and the base lacks
    is_behind: bool = False
    is_whole: bool = True


@dataclass(frozen=True)
class Move:
    """One change of a branch's tip."""

    before: str
    after: str
    by: Actor
    is_merge: bool  # of a pull request, alone or in the queue


@dataclass(frozen=True)
class KnownPull:
    task: Task
    is_open: bool
    is_gated: bool


class RunNow(Read[Run | None]):
    run: int


class AttemptOf(Read[Run | None]):
    run: int
    attempt: int


class HasPassedAJob(Read[bool]):
    run: int
    attempt: int


class DeploymentStates(Read[frozenset[str]]):
    """All that it has had, since a later success makes this one `inactive`."""

    deployment: int


class WaitingRuns(Read[tuple[Run, ...]]):
    pass


class PendingEnvironments(Read[tuple[str, ...]]):
    run: int


class HasOurRule(Read[bool]):
    environment: str


class Between(Read[Range | None]):
    """None if the two cannot be compared."""

    base: str
    head: str


class CommitNamed(Read[str | None]):
    prefix: str


class PullsWith(Read[tuple[Pull, ...]]):
    """The open and merged pull requests that hold a commit. It is empty for some seconds after a merge."""

    sha: str


class Moves(Read[tuple[Move, ...]]):
    """The latest."""

    branch: str


class StoredReceipts(Read[Mapping[str, int]]):
    """The pull requests of the latest receipts, by merge commit."""


class StoredPull(Read[KnownPull | None]):
    number: int
