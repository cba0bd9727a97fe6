"""Finds the policy for a repository: on its default branch, else in its owner's `.github` repository."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime, timedelta

from cachetools import LRUCache

from bot.contract.policy import POLICY_PATH, Policy, PolicyReading, read_policy
from bot.contract.policy.fallback import MOST_VERSIONS, fall_back
from bot.gate.facts import Repository
from bot.github.repository import RepositoryApi, commits_touching, earlier_tips, read_file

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
        own = self._at_commit[key]
        text = await self._of_owner(api, now) if own is None else own
        reading = self._reading(text)
        if reading.errors:
            last = None if own is None else await self._last_readable(api, api.repository.name, tip)
            last = last or await self._owners_last_readable(api, now)
            reading = await asyncio.to_thread(fall_back, text, last)
        self._last[api.repository.id] = reading
        return reading

    def last_read(self, repository: Repository) -> PolicyReading | None:
        """For when GitHub cannot be read."""
        return self._last.get(repository.id)

    def forget_owner(self, installation: int) -> None:
        self._absent_until.pop(installation, None)

    def _reading(self, text: str) -> PolicyReading:
        if text not in self._readings:
            self._readings[text] = read_policy(text)
        return self._readings[text]

    async def _last_readable(self, api: RepositoryApi, repository: str, tip: str | None = None) -> Policy | None:
        """From GitHub's history, so that it is the same after a restart, on every replica and for a new install."""
        async for sha in _once_in_force(api, repository, tip):
            text = await read_file(api.installation, repository, POLICY_PATH, sha, immutable=True)
            if text is None:
                break  # What came before a deletion was no longer in force.
            if not (reading := self._reading(text)).errors:
                return reading.policy
        return None

    async def _owners_last_readable(self, api: RepositoryApi, now: datetime) -> Policy | None:
        if not (text := await self._of_owner(api, now)):
            return None
        reading = self._reading(text)
        return await self._last_readable(api, _owners_repository(api)) if reading.errors else reading.policy

    async def _of_owner(self, api: RepositoryApi, now: datetime) -> str:
        if now < self._absent_until.get(api.installation.id, now):
            return ""
        text = await read_file(api.installation, _owners_repository(api), POLICY_PATH)
        if text is None:
            self._absent_until[api.installation.id] = now + ABSENCE_HOLDS_FOR
        return text or ""


async def _once_in_force(api: RepositoryApi, repository: str, tip: str | None) -> AsyncIterator[str]:
    """The branch's earlier tips come first: the file's own history also has the drafts of a merged pull request."""
    tips = await earlier_tips(api.installation, repository, api.repository.default_branch if tip else None, tip)
    for sha in tips:
        yield sha
    for sha in await commits_touching(api.installation, repository, POLICY_PATH, [tip, *tips][-1], MOST_VERSIONS):
        yield sha


def _owners_repository(api: RepositoryApi) -> str:
    return f"{api.repository.name.partition('/')[0]}/{OWNER_REPOSITORY}"
