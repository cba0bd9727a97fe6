"""Calls to GitHub's REST API, as the App or as one of its installations."""

import asyncio
import json
import time
import zlib
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import count
from typing import Any, cast

from cachetools import LRUCache
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from githubkit import AppAuthStrategy
from httpx import Response

from bot.github.clock import GitHubClock
from bot.github.connection import Connection
from bot.github.errors import GitHubError, NotFoundError, refusal
from bot.github.limits import Limits

PAGE_SIZE = 100
CACHE_BYTES = 16 * 1024 * 1024
# A token lasts an hour. Timing it here makes the two machines' clocks irrelevant.
TOKEN_SECONDS = 55 * 60

Params = Mapping[str, str | int]


class GitHubApp:
    def __init__(self, app_id: int, key: RSAPrivateKey, api_url: str, api_version: str) -> None:
        self.id, self.api_url, self.api_version = app_id, api_url, api_version
        # PyJWT takes a loaded key too, and is spared 50 ms of checking it each time.
        self._connection = Connection(api_url, api_version, AppAuthStrategy(app_id, cast(str, key)))
        # It holds no credentials and follows no redirect, so a token cannot reach the host of a download.
        self.downloads = Connection(api_url, api_version, redirects=False)
        self.now: Callable[[], datetime] = lambda: datetime.now(UTC)
        self.clock = GitHubClock()
        self.installations: dict[int, Installation] = {}
        # Bodies are compressed, as a few lists of pull requests would otherwise push out everything else.
        self.answers: LRUCache[object, tuple[str | None, bytes | None]] = LRUCache(
            CACHE_BYTES, getsizeof=lambda answer: len(answer[1] or b"") + 500
        )

    def installation(self, installation_id: int) -> "Installation":
        if installation_id not in self.installations:
            self.installations[installation_id] = Installation(self, installation_id)
        return self.installations[installation_id]

    async def get(self, path: str, params: Params | None = None) -> Any:
        return (await self.request("GET", path, params)).json()

    async def request(self, method: str, path: str, params: Params | None = None, body: object = None) -> Response:
        answer = await self._connection.send(method, path, body, params=params)
        if answer.is_error:
            raise refusal(f"{method} {path}", answer)
        return answer

    async def close(self) -> None:
        await self.downloads.aclose()
        await self._connection.aclose()
        for installation in self.installations.values():
            await installation.connection.aclose()
            await installation.urgent_connection.aclose()


class Installation:
    def __init__(self, app: GitHubApp, installation_id: int) -> None:
        self.app, self.id = app, installation_id
        # Its own, so that an installation that hangs uses up nobody else's connections.
        self.connection = Connection(app.api_url, app.api_version)
        # So that reads which hang cannot keep green from being withdrawn.
        self.urgent_connection = Connection(app.api_url, app.api_version)
        self.limits = Limits()
        self.permissions: Mapping[str, str] = {}  # of the last token
        self._token = ""
        self._token_expires = 0.0
        self._minting = asyncio.Lock()

    async def get(self, path: str, params: Params | None = None, *, immutable: bool = False) -> Any:
        """An unchanged answer costs no quota. An `immutable` one, pinned to a SHA, costs no call."""
        key = (self.id, path, *(params or {}).items())
        etag, packed = self.app.answers.get(key, (None, None))
        body = b""
        if not (immutable and packed):
            answer = await self.send("GET", path, params, {"If-None-Match": etag} if etag else {})
            if answer.status_code != HTTPStatus.NOT_MODIFIED:
                body, packed = answer.content, zlib.compress(answer.content, 1)
                if len(packed) < CACHE_BYTES // 4:
                    self.app.answers[key] = (answer.headers.get("etag"), packed)
        try:
            return json.loads(body or (zlib.decompress(packed) if packed else b""))
        except ValueError:
            self.app.answers.pop(key, None)
            raise GitHubError(f"GitHub's answer to GET {path} was not JSON.") from None

    async def get_all(self, path: str, params: Params | None = None, *, within: str | None = None) -> list[Any]:
        return await all_pages(lambda page: self.get(path, {**(params or {}), **page}), within)

    async def write(self, method: str, path: str, body: Mapping[str, Any], *, is_urgent: bool = False) -> Any:
        """An urgent write may spend the reserve."""
        answer = await self.send(method, path, body=body, is_urgent=is_urgent)
        try:
            return json.loads(answer.content)
        except ValueError:
            raise GitHubError(f"GitHub's answer to {method} {path} was not JSON.") from None

    def drop_token(self) -> None:
        """A token keeps the permissions that it was made with."""
        self._token_expires = 0.0

    async def redirect(self, path: str) -> str:
        """Where GitHub says that a download is."""
        answer = await self.send("GET", path, via=self.app.downloads)
        if answer.status_code != HTTPStatus.FOUND or "location" not in answer.headers:
            raise GitHubError(f"GitHub's answer to GET {path} was not a link to a download.")
        return answer.headers["location"]

    async def send(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        headers: Mapping[str, str] | None = None,
        body: object = None,
        *,
        is_urgent: bool = False,
        via: Connection | None = None,
    ) -> Response:
        self.limits.refuse_if_paused(self.app.now())
        if not is_urgent:
            self.limits.refuse_if_reserved(self.app.now())
        token, connection = None, self.urgent_connection if is_urgent else self.connection
        try:
            for _ in range(2):
                token = await self._current_token(refused=token)
                bearing = {**(headers or {}), "Authorization": f"Bearer {token}"}
                sent = self.app.now()
                answer = await (via or connection).send(method, path, body, params=params, headers=bearing)
                self.app.clock.note(answer.headers, sent, self.app.now())
                self.limits.note(answer.headers, self.app.now())
                if not _blames_the_token(answer):
                    break
            if answer.is_error:
                raise refusal(f"{method} {path}", answer)
        except GitHubError as error:
            if error.retry_after:
                self.limits.pause(self.app.now() + error.retry_after)
            raise
        return answer

    async def _current_token(self, refused: str | None) -> str:
        # githubkit would keep the token too, but with no lock, no eviction on 401, and 120 MB of models to parse it.
        async with self._minting:
            if self._token == refused or time.monotonic() >= self._token_expires:
                try:
                    response = await self.app.request("POST", f"/app/installations/{self.id}/access_tokens")
                except NotFoundError as error:
                    # Not to be mistaken for the absence of whatever was being read.
                    raise GitHubError(str(error), error.status) from None
                self._token, self._token_expires = response.json()["token"], time.monotonic() + TOKEN_SECONDS
                self.permissions = response.json().get("permissions") or {}
            return self._token


async def all_pages(read: Callable[[Params], Awaitable[Any]], within: str | None = None) -> list[Any]:
    """Pages are counted, because a page's ETag does not change when a later page appears."""
    items: list[Any] = []
    for page in count(1):
        answer = await read({"per_page": PAGE_SIZE, "page": page})
        found = answer[within] if within else answer
        items += found
        if len(found) < PAGE_SIZE:
            break
    return items


def _blames_the_token(answer: Response) -> bool:
    """It has expired, or may be older than a permission that was since accepted."""
    lacks_permission = answer.status_code == HTTPStatus.FORBIDDEN and b"not accessible by integration" in answer.content
    return answer.status_code == HTTPStatus.UNAUTHORIZED or lacks_permission
