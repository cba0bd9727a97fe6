"""What has been read so far, and how pure code asks for more."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar, cast

from bot.contract.policy import Policy, PolicyReading
from bot.gate.facts import Issue, Pull, Repository
from bot.gate.people import Actor, People, could_be_person
from bot.gate.reads import PermissionOf, Read

S = TypeVar("S", Pull, Issue, Repository)
T = TypeVar("T")


@dataclass(frozen=True)
class Need:
    """What must be read before the answer can be given. The reads may be made at the same time."""

    reads: tuple[Read[Any], ...]


class _UnreadError(Exception):
    def __init__(self, need: Need) -> None:
        self.need = need


@dataclass(frozen=True)
class Snapshot(Generic[S]):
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
        reads = [PermissionOf(each.login, tuple(teams)) for each in actors if could_be_person(each, self.policy)]
        self.require(reads)
        return People(self.policy, {read.login: self[read] for read in reads}, not self.policy_file.is_guessed)


def or_need(work: Callable[[], T]) -> T | Need:
    """The result of pure work on a snapshot, or the first thing that it looked for there and did not find."""
    try:
        return work()
    except _UnreadError as unread:
        return unread.need
