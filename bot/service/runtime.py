"""What every job works with."""

from dataclasses import dataclass, field
from datetime import datetime

from bot.gate.facts import Repository
from bot.github.client import GitHubApp
from bot.github.repository import RepositoryApi
from bot.service.artifacts import Artifacts
from bot.service.clock import Clock
from bot.service.metrics import Metrics
from bot.service.policies import Policies
from bot.service.reviews import TestReviewer
from bot.service.sender import Sender
from bot.service.settings import Settings
from bot.store.database import Database


@dataclass
class Bookmark:
    """How far back a list must next be read. None after a start, when all of it must."""

    at: datetime | None = None


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    database: Database
    github: GitHubApp
    now: Clock
    policies: Policies = field(init=False)
    sender: Sender = field(init=False)
    metrics: Metrics = field(default_factory=Metrics)
    reviews: TestReviewer = field(default_factory=TestReviewer)
    artifacts: Artifacts = field(default_factory=Artifacts)
    deliveries_read: Bookmark = field(default_factory=Bookmark)

    def __post_init__(self) -> None:
        # Rate limits must end by the same clock as the timers that wait for them.
        self.github.now = self.now
        object.__setattr__(self, "policies", Policies(self.database))
        object.__setattr__(self, "sender", Sender(self.settings, self.database, self.now))

    def github_now(self) -> datetime:
        """The time for the pure steps. Timers run by `now`."""
        return self.github.clock.theirs(self.now())

    def api(self, repository: Repository) -> RepositoryApi:
        return RepositoryApi(self.github.installation(repository.installation), repository)
