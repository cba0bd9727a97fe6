"""The one way out to GitHub: githubkit, set up for a server that runs for months."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from functools import cache
from http import HTTPStatus
from io import BytesIO
from typing import Any

import httpx
from githubkit import BaseAuthStrategy, GitHubCore
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError

from bot.github.errors import GitHubError, NotFoundError

TIMEOUT_SECONDS = 20
DOWNLOAD_SECONDS = 30
CONNECT_SECONDS = 5
# GitHub allows an installation 100 requests at once.
CALLS_AT_ONCE = 50


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Connection(GitHubCore[Any]):
    """It leaves out githubkit's models, which take seconds to load, and its retries, which repeat a POST."""

    def __init__(self, url: str, version: str, auth: BaseAuthStrategy | None = None, *, redirects: bool = True) -> None:
        super().__init__(
            auth,
            user_agent="checkpoint-bot",
            follow_redirects=redirects,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            ssl_verify=_tls(),
            http_cache=False,  # it grows without bound
            cache_strategy=MemCacheStrategy(),
            base_url=url,
        )
        self._version = version
        self._turns = asyncio.Semaphore(CALLS_AT_ONCE)
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []

    @asynccontextmanager
    async def get_async_client(self) -> AsyncGenerator[httpx.AsyncClient, None]:
        """githubkit would keep connections open only within one task.

        Each call has a client to itself, because httpx's pool polls every one of its sockets twice for each call.
        """
        async with self._turns:
            if self._idle:
                client = self._idle.pop()
            else:
                self._clients.append(client := await self._create_async_client())
            try:
                yield client
            finally:
                self._idle.append(client)

    async def send(
        self, method: str, path: str, body: object = None, *, name: str | None = None, **options: Any
    ) -> httpx.Response:
        """Any answer, even a refusal. In an error, `name` stands in for a path that holds a secret."""
        options["headers"] = {"X-GitHub-Api-Version": self._version, **options.get("headers", {})}
        if body is not None:
            # httpx's own encoding fails on half a surrogate pair, which people's text can hold.
            options["content"], options["headers"]["Content-Type"] = json.dumps(body), "application/json"
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                # httpx would resolve a `..` in someone's file or branch name, and so leave the repository.
                return await self._arequest(method, path.replace("/..", "/%2E%2E"), **options)
        except (RequestError, TimeoutError) as error:
            cause = type(getattr(error, "exc", error)).__name__
            raise GitHubError(f"GitHub did not answer {method} {name or path} ({cause}).") from None

    async def download(self, url: str, limit: int) -> bytes:
        """Stops once it has more than `limit` bytes. The link is a credential, so no error repeats it."""
        body = BytesIO()
        try:
            async with (
                asyncio.timeout(DOWNLOAD_SECONDS),
                self.get_async_client() as client,
                client.stream("GET", url, headers={"Accept": "*/*", "Accept-Encoding": "identity"}) as answer,
            ):
                if not answer.is_success:
                    kind = NotFoundError if answer.status_code == HTTPStatus.NOT_FOUND else GitHubError
                    raise kind(f"GitHub answered {answer.status_code} to a download.")
                async for chunk in answer.aiter_raw():
                    body.write(chunk)
                    if body.tell() > limit:
                        break
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise GitHubError(f"GitHub did not answer a download ({type(error).__name__}).") from None
        return body.getvalue()

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()
