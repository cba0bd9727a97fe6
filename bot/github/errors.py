"""What can go wrong with a call to GitHub."""

from collections.abc import Awaitable, Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import TypeVar

from httpx import Response

UNSTATED_WAIT = timedelta(minutes=1)
T = TypeVar("T")


class GitHubError(Exception):
    def __init__(self, message: str, status: int | None = None, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after  # set when a rate limit was hit

    @property
    def is_denial(self) -> bool:
        """The App may lack a permission, or have lost the repository."""
        return not self.retry_after and self.status in (401, 403, 404, 410)

    @property
    def blames_the_request(self) -> bool:
        """Neither waiting nor an admin would change the answer."""
        return self.status in (400, 404, 410, 422)


class NotFoundError(GitHubError):
    pass


class ReservedError(GitHubError):
    """The call was not made, as what is left of the quota is kept for withdrawing green."""

    def __init__(self, until: datetime, now: datetime) -> None:
        super().__init__("What is left of the quota is kept for withdrawing green.", None, until - now)
        self.until = until


async def if_found(call: Awaitable[T]) -> T | None:
    try:
        return await call
    except NotFoundError:
        return None


def refusal(call: str, answer: Response) -> GitHubError:
    status, headers = answer.status_code, answer.headers
    try:
        reason = str(answer.json()["message"])[:200].rstrip(".")
    except (ValueError, KeyError, TypeError):
        reason = "no reason given"
    message = f"GitHub answered {status} to {call}: {reason}."
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return NotFoundError(message, status)
    if status not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return GitHubError(message, status)
    if headers.get("retry-after", "").isdecimal():
        return GitHubError(message, status, timedelta(seconds=max(int(headers["retry-after"]), 1)))
    if headers.get("x-ratelimit-remaining") == "0":
        return GitHubError(message, status, time_to_reset(headers))
    # A secondary limit may show only in its message.
    is_limit = status == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in reason.lower()
    return GitHubError(message, status, UNSTATED_WAIT if is_limit else None)


def time_to_reset(headers: Mapping[str, str]) -> timedelta:
    """By GitHub's own clock, so that ours need not agree with it."""
    try:
        reset = datetime.fromtimestamp(int(headers["x-ratelimit-reset"]), UTC)
        return max(reset - parsedate_to_datetime(headers["date"]), timedelta(seconds=1))
    except (KeyError, ValueError, TypeError):
        return UNSTATED_WAIT
