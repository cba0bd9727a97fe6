"""The two flows that pass through a person's browser: registering the App from a manifest, and signing in."""

import base64
import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from yarl import URL

from bot.gate.people import Actor
from bot.github import shapes
from bot.github.client import CONNECT_SECONDS, TIMEOUT_SECONDS, proxy_for
from bot.github.errors import GitHubError, no_answer, refusal


class SignInRefusedError(GitHubError):
    """GitHub answered, and gave no token."""


@dataclass(frozen=True)
class RegisteredApp:
    id: int
    name: str
    url: str
    client_id: str
    client_secret: str = field(repr=False)
    private_key: str = field(repr=False)
    webhook_secret: str | None = field(repr=False)


@dataclass(frozen=True)
class OAuthClient:
    id: str
    secret: str = field(repr=False)
    callback: str | None  # with none, GitHub uses the App's first callback URL

    @property
    def parameters(self) -> dict[str, str]:
        return {"client_id": self.id} | ({"redirect_uri": self.callback} if self.callback else {})


@dataclass(frozen=True)
class Website:
    url: str
    api_url: str
    api_version: str

    def registration_url(self, organisation: str, state: str) -> str:
        owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
        return f"{self.url}{owner}/settings/apps/new?{urlencode({'state': state})}"

    async def convert_manifest(self, code: str) -> RegisteredApp:
        path = f"/app-manifests/{quote(code, safe='')}/conversions"
        raw = await self._call_api("POST", path, name="POST /app-manifests/{code}/conversions")
        return RegisteredApp(
            raw["id"],
            raw["name"],
            raw["html_url"],
            raw["client_id"],
            raw["client_secret"],
            raw["pem"],
            raw["webhook_secret"],
        )

    async def set_webhook_secret(self, app_id: int, key: RSAPrivateKey, secret: str) -> None:
        # GitHub compares these with its own clock, so they are in real time.
        now = int(time.time())
        token = jwt.encode({"iss": str(app_id), "iat": now - 60, "exp": now + 300}, key, "RS256")
        await self._call_api("PATCH", "/app/hook/config", token, {"secret": secret, "content_type": "json"})

    def authorization_url(self, client: OAuthClient, state: str, verifier: str) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        query = client.parameters | {"state": state, "code_challenge": challenge, "code_challenge_method": "S256"}
        return f"{self.url}/login/oauth/authorize?{urlencode(query)}"

    async def identify(self, client: OAuthClient, code: str, verifier: str) -> Actor:
        """Who signed in. Their token is used for this one question, and is then dropped."""
        form = client.parameters | {"client_secret": client.secret, "code": code, "code_verifier": verifier}
        path = "/login/oauth/access_token"
        answer = await _send(f"POST {path}", "POST", self.url + path, {"Accept": "application/json"}, data=form)
        # A refusal comes with status 200.
        if not answer.get("access_token"):
            raise SignInRefusedError(str(answer.get("error_description") or answer.get("error") or "No token came."))
        return shapes.actor(await self._call_api("GET", "/user", answer["access_token"]))

    async def _call_api(
        self, method: str, path: str, token: str | None = None, body: object = None, *, name: str | None = None
    ) -> dict[str, Any]:
        """`name` stands in for a path that holds a secret."""
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": self.api_version}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return await _send(name or f"{method} {path}", method, self.api_url + path, headers, json=body)


async def _send(call: str, method: str, address: str, headers: Mapping[str, str], **body: Any) -> dict[str, Any]:
    url = URL(address, encoded=True)
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=url.scheme != "https" or httpx.create_ssl_context()),
                headers={"User-Agent": "checkpoint-bot", **headers},
                timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS, sock_connect=CONNECT_SECONDS),
                proxy=proxy_for(url),
            ) as session,
            session.request(method, url, allow_redirects=False, **body) as response,
        ):
            content = await response.read()
    except (aiohttp.ClientError, TimeoutError) as error:
        raise no_answer(call, error) from None
    if response.status >= HTTPStatus.MULTIPLE_CHOICES:
        raise refusal(call, response.status, response.headers, content)
    try:
        return dict(json.loads(content))
    except (ValueError, TypeError):
        raise GitHubError(f"GitHub's answer to {call} was not JSON.") from None
