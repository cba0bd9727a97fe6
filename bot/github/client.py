"""Calls to GitHub's REST API, as the App or as one of its installations."""

import asyncio
import json
import ssl
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import urlencode
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from cachetools import LRUCache
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from githubkit import AppAuthStrategy, GitHubCore
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed
from yarl import URL

from bot.github.errors import GitHubError, NotFoundError, no_answer, refusal
from bot.github.limits import Limits

PAGE_SIZE = 100
CACHE_BYTES = 16 * 1024 * 1024
TIMEOUT_SECONDS = 20
CONNECT_SECONDS = 5
# GitHub allows an installation 100 requests at once.
CONNECTIONS = 50
# A token lasts an hour. Timing it here makes the two machines' clocks irrelevant.
TOKEN_SECONDS = 55 * 60

Params = Mapping[str, str | int]


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def blames_the_token(self) -> bool:
        """It has expired, or may be older than a permission that was since accepted."""
        lacks_permission = self.status == HTTPStatus.FORBIDDEN and b"not accessible by integration" in self.body
        return self.status == HTTPStatus.UNAUTHORIZED or lacks_permission


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def proxy_for(url: URL) -> str | None:
    return None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)


class GitHubApp:
    def __init__(self, app_id: int, key: RSAPrivateKey, api_url: str, api_version: str) -> None:
        self.id, self.api_url = app_id, api_url
        self.headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "checkpoint-bot",
            "X-GitHub-Api-Version": api_version,
        }
        self._as_app = GitHubCore(
            # PyJWT takes a loaded key too, and is spared 50 ms of checking it each time.
            AppAuthStrategy(app_id, cast(str, key)),
            base_url=api_url,
            timeout=httpx.Timeout(TIMEOUT_SECONDS, connect=CONNECT_SECONDS),
            ssl_verify=_tls(),
            # githubkit's own retries repeat a POST, and its cache grows without bound.
            auto_retry=False,
            http_cache=False,
            cache_strategy=MemCacheStrategy(),
        )
        self.now: Callable[[], datetime] = lambda: datetime.now(UTC)
        self.installations: dict[int, Installation] = {}
        # Bodies are compressed, as a few lists of pull requests would otherwise push out everything else.
        self.answers: LRUCache[object, tuple[str | None, bytes | None]] = LRUCache(
            CACHE_BYTES, getsizeof=lambda answer: len(answer[1] or b"") + 500
        )

    def installation(self, installation_id: int) -> "Installation":
        if installation_id not in self.installations:
            self.installations[installation_id] = Installation(self, installation_id)
        return self.installations[installation_id]

    async def request(self, method: str, path: str, params: Params | None = None) -> httpx.Response:
        try:
            response = await self._as_app.arequest(method, path, params=params, headers=self.headers)
        except RequestFailed as failure:
            raw = failure.response.raw_response
            raise refusal(f"{method} {path}", raw.status_code, raw.headers, raw.content) from None
        except RequestError as failure:
            raise no_answer(f"{method} {path}", failure.exc) from failure
        return response.raw_response

    async def close(self) -> None:
        for installation in self.installations.values():
            await installation.session.close()


class Installation:
    """Nearly every call is an installation's. They go through aiohttp, which needs a fraction of httpx's CPU time."""

    def __init__(self, app: GitHubApp, installation_id: int) -> None:
        self.app, self.id = app, installation_id
        self.limits = Limits()
        self._token = ""
        self._token_expires = 0.0
        self._minting = asyncio.Lock()

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        """Its own pool, so that an installation that hangs uses up nobody else's connections."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=CONNECTIONS, ssl=_tls()),
            headers=self.app.headers,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy_for(URL(self.app.api_url)),
        )

    async def get(self, path: str, params: Params | None = None, *, immutable: bool = False) -> Any:
        """An unchanged answer costs no quota. An `immutable` one, pinned to a SHA, costs no call."""
        key = (self.id, path, *(params or {}).items())
        etag, packed = self.app.answers.get(key, (None, None))
        body = b""
        if not (immutable and packed):
            answer = await self._send("GET", path, params, {"If-None-Match": etag} if etag else {})
            if answer.status != HTTPStatus.NOT_MODIFIED:
                body, packed = answer.body, zlib.compress(answer.body, 1)
                if len(packed) < CACHE_BYTES // 4:
                    self.app.answers[key] = (answer.headers.get("etag"), packed)
        try:
            return json.loads(body or (zlib.decompress(packed) if packed else b""))
        except ValueError:
            self.app.answers.pop(key, None)
            raise GitHubError(f"GitHub's answer to GET {path} was not JSON.") from None

    async def get_all(self, path: str, params: Params | None = None, *, within: str | None = None) -> list[Any]:
        """Pages are counted, because a page's ETag does not change when a later page appears."""
        items: list[Any] = []
        page = 1
        while True:
            answer = await self.get(path, {**(params or {}), "per_page": PAGE_SIZE, "page": page})
            found = answer[within] if within else answer
            items += found
            if len(found) < PAGE_SIZE:
                return items
            page += 1

    async def write(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        answer = await self._send(method, path, None, {}, body)
        try:
            return json.loads(answer.body)
        except ValueError:
            raise GitHubError(f"GitHub's answer to {method} {path} was not JSON.") from None

    async def delete(self, path: str) -> None:
        await self._send("DELETE", path, None, {})

    async def _send(
        self, method: str, path: str, params: Params | None, headers: Mapping[str, str], body: object = None
    ) -> Answer:
        self.limits.refuse_if_paused(self.app.now())
        try:
            return await self._exchange(method, path, params, headers, body)
        except GitHubError as error:
            if error.retry_after:
                self.limits.pause(self.app.now() + error.retry_after)
            raise

    async def _exchange(
        self, method: str, path: str, params: Params | None, headers: Mapping[str, str], body: object
    ) -> Answer:
        url = URL(f"{self.app.api_url}{path}?{urlencode(params)}" if params else self.app.api_url + path, encoded=True)
        token = None
        for _ in range(2):
            token = await self._current_token(refused=token)
            try:
                bearing = {**headers, "Authorization": f"Bearer {token}"}
                async with self.session.request(method, url, headers=bearing, json=body) as response:
                    answer = Answer(response.status, response.headers, await response.read())
            except (aiohttp.ClientError, TimeoutError) as error:
                raise no_answer(f"{method} {path}", error) from error
            self.limits.note(answer.headers, self.app.now())
            if not answer.blames_the_token:
                break
        if answer.status >= HTTPStatus.BAD_REQUEST:
            raise refusal(f"{method} {path}", answer.status, answer.headers, answer.body)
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
            return self._token
