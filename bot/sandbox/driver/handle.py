"""What every part of the driver holds."""

from dataclasses import dataclass

from bot.sandbox.pacing import Pacer
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World

CHECK_NAME = "checkpoint"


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
