"""The two flows that pass through a person's browser: registering the App from a manifest, and signing in."""

import base64
import hashlib
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from bot.gate.people import Actor
from bot.github import shapes
from bot.github.client import GitHubApp
from bot.github.connection import Connection
from bot.github.errors import GitHubError, refusal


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
        raw = await self._call(self.api_url, "POST", path, name="/app-manifests/{code}/conversions")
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
        app = GitHubApp(app_id, key, self.api_url, self.api_version)
        try:
            await app.request("PATCH", "/app/hook/config", body={"secret": secret, "content_type": "json"})
        finally:
            await app.close()

    def authorization_url(self, client: OAuthClient, state: str, verifier: str) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        query = client.parameters | {"state": state, "code_challenge": challenge, "code_challenge_method": "S256"}
        return f"{self.url}/login/oauth/authorize?{urlencode(query)}"

    async def identify(self, client: OAuthClient, code: str, verifier: str) -> Actor:
        """Who signed in. Their token is used for this one question, and is then dropped."""
        form = client.parameters | {"client_secret": client.secret, "code": code, "code_verifier": verifier}
        path = "/login/oauth/access_token"
        answer = await self._call(self.url, "POST", path, headers={"Accept": "application/json"}, data=form)
        # A refusal comes with status 200.
        if not answer.get("access_token"):
            raise SignInRefusedError(str(answer.get("error_description") or answer.get("error") or "No token came."))
        bearing = {"Authorization": f"Bearer {answer['access_token']}"}
        return shapes.actor(await self._call(self.api_url, "GET", "/user", headers=bearing))

    async def _call(self, url: str, method: str, path: str, name: str | None = None, **options: Any) -> dict[str, Any]:
        # A redirect would carry the form's secret along.
        async with aclosing(Connection(url, self.api_version, redirects=False)) as connection:
            answer = await connection.send(method, path, name=name, **options)
        if not answer.is_success:
            raise refusal(f"{method} {name or path}", answer)
        try:
            return dict(answer.json())
        except (ValueError, TypeError):
            raise GitHubError(f"GitHub's answer to {method} {name or path} was not JSON.") from None
