"""What GitHub has said of one installation's rate limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from bot.github.errors import GitHubError, ReservedError, time_to_reset

# The share of the quota that only the write of a check that is not green may spend.
RESERVE = 0.02


@dataclass(frozen=True)
class Quota:
    limit: int
    remaining: int
    resets_at: datetime


class Limits:
    def __init__(self) -> None:
        self._quota: Quota | None = None
        self._paused_until: datetime | None = None

    def note(self, headers: Mapping[str, str], now: datetime) -> None:
        limit, remaining = headers.get("x-ratelimit-limit", ""), headers.get("x-ratelimit-remaining", "")
        if limit.isdecimal() and remaining.isdecimal():
            self._quota = Quota(int(limit), int(remaining), now + time_to_reset(headers))

    def quota(self, now: datetime) -> Quota | None:
        """None until an answer in this hour has told. An Enterprise Server may have no limit."""
        return self._quota if self._quota and now < self._quota.resets_at else None

    def pause(self, until: datetime) -> None:
        self._paused_until = max(self._paused_until or until, until)

    def paused_until(self, now: datetime) -> datetime | None:
        return self._paused_until if self._paused_until and now < self._paused_until else None

    def refuse_if_paused(self, now: datetime) -> None:
        """GitHub may ban an App that goes on calling while it is limited."""
        if until := self.paused_until(now):
            raise GitHubError("GitHub's rate limit for this installation is being waited out.", None, until - now)

    def refuse_if_reserved(self, now: datetime) -> None:
        if (quota := self.quota(now)) and quota.remaining <= quota.limit * RESERVE:
            raise ReservedError(quota.resets_at, now)

    def forget(self) -> None:
        """For when the clock has been set back. GitHub's next answer tells again."""
        self._quota = self._paused_until = None
