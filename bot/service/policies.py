"""Finds the policy for a repository: on its default branch, else in its owner's `.github` repository."""

from datetime import datetime, timedelta

from cachetools import LRUCache

from bot.contract.policy import POLICY_PATH, PolicyReading, read_policy
from bot.gate.facts import Repository
from bot.github.repository import RepositoryApi, read_file

OWNER_REPOSITORY = ".github"
# A 404 costs quota each time, and most owners have no such file.
ABSENCE_HOLDS_FOR = timedelta(minutes=30)


class Policies:
    def __init__(self) -> None:
        self._at_commit: LRUCache[tuple[int, str], str | None] = LRUCache(1000)
        self._readings: LRUCache[str, PolicyReading] = LRUCache(100)
        self._last: LRUCache[int, PolicyReading] = LRUCache(10_000)
        self._absent_until: LRUCache[int, datetime] = LRUCache(1000)

    async def read(self, api: RepositoryApi, tip: str, now: datetime) -> PolicyReading:
        """`tip` is the live tip of the default branch."""
        key = (api.repository.id, tip)
        if key not in self._at_commit:
            self._at_commit[key] = await read_file(api.installation, api.repository.name, POLICY_PATH, tip)
        text = self._at_commit[key]
        text = await self._of_owner(api, now) if text is None else text
        if text not in self._readings:
            self._readings[text] = read_policy(text)
        self._last[api.repository.id] = self._readings[text]
        return self._readings[text]

    def last_read(self, repository: Repository) -> PolicyReading | None:
        """For when GitHub cannot be read."""
        return self._last.get(repository.id)

    def forget_owner(self, installation: int) -> None:
        self._absent_until.pop(installation, None)

    async def _of_owner(self, api: RepositoryApi, now: datetime) -> str:
        if now < self._absent_until.get(api.installation.id, now):
            return ""
        owner = api.repository.name.partition("/")[0]
        text = await read_file(api.installation, f"{owner}/{OWNER_REPOSITORY}", POLICY_PATH)
        if text is None:
            self._absent_until[api.installation.id] = now + ABSENCE_HOLDS_FOR
        return text or ""
