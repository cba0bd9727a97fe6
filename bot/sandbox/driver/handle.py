"""What every part of the driver holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot.sandbox.git import Identity, Snapshot
from bot.sandbox.pacing import Pacer
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World

CHECK_NAME = "checkpoint"

Name = str | Identity
"""A login, or a name and address that need belong to no account."""


@dataclass(frozen=True)
class Place:
    world: World
    pacer: Pacer
    repo: RepoState


class Handle:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._world = place.world
        self._repo = place.repo
        self._git = place.repo.git
        self._action = place.pacer.action
        self._account = place.world.account

    def _commit(
        self,
        files: Snapshot,
        parents: Sequence[str],
        message: str,
        author: Name,
        committer: Name | None = None,
        co_authors: Sequence[Name] = (),
        age: timedelta = timedelta(),
    ) -> str:
        trailers = [f"Co-authored-by: {person.name} <{person.email}>" for person in map(self._identity, co_authors)]
        message = "\n".join([message, "", *trailers]) if trailers else message
        wrote, committed = self._identity(author), self._identity(committer or author)
        return self._git.commit(files, parents, message, wrote, self._world.now() - age, committed).sha

    def _identity(self, name: Name) -> Identity:
        return name if isinstance(name, Identity) else self._account(name).identity
