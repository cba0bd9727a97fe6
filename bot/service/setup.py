"""Registers the App through GitHub's manifest flow, for whoever holds the link that the console printed."""

import asyncio
import hmac
import ipaddress
import json
import logging
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import HttpUrl, ValidationError

from bot.github.errors import GitHubError
from bot.github.website import RegisteredApp, Website
from bot.service.bot import Bot
from bot.service.clock import Clock, system_clock
from bot.service.manifest import read_manifest
from bot.service.settings import Settings, SettingsError, without_our_route
from bot.store.credentials import read_credentials, write_credentials

SIGN_IN_CALLBACK = "/login/callback"
MAX_NAME_LENGTH = 34

log = logging.getLogger(__name__)


class SetupError(Exception):
    """What went wrong, and what to do about it."""


@dataclass(frozen=True)
class Handover:
    """The form that the browser posts to GitHub."""

    action: str
    manifest: str
    public_url: str


@dataclass(frozen=True)
class Registration:
    app: RegisteredApp
    bot: Bot
    secret_to_enter: str | None  # a webhook secret that GitHub could not be given


def website_of(settings: Settings) -> Website:
    return Website(settings.web_url, settings.api_url, settings.github_api_version)


class Setup:
    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self.token = secrets.token_urlsafe(24)
        self.form: dict[str, str] = {}  # as last sent, for whoever goes back to it
        self.address_in_browser = ""  # where the form was sent from
        self.registration: Registration | None = None
        self._clock = clock
        self._ticket: str | None = None
        self._public_urls: dict[str, str] = {}  # by the `state` that went to GitHub
        self._apps: dict[str, RegisteredApp] = {}  # by GitHub's code, which works once
        self._finishing = asyncio.Lock()

    def redeem(self, token: str) -> str | None:
        """The link works once. It is exchanged for a ticket, which the browser keeps."""
        if self._ticket or not _same(token, self.token):
            return None
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    def admits(self, ticket: str) -> bool:
        return self._ticket is not None and _same(ticket, self._ticket)

    def begin(self, public_url: str, organisation: str, return_to: str, *, deploys: bool = False) -> Handover:
        self._require_no_other_app()
        public_url = _reachable(self.settings.public_url or public_url, is_set=bool(self.settings.public_url))
        organisation = organisation.strip().removeprefix("@")
        if not re.fullmatch(r"[\w-]{0,39}", organisation, re.ASCII):
            raise SetupError("Give the organisation's name as it is in its GitHub address, such as acme.")
        state = secrets.token_urlsafe(24)
        self._public_urls[state] = public_url
        manifest = _manifest(public_url, organisation, return_to, deploys)
        return Handover(
            website_of(self.settings).registration_url(organisation, state), json.dumps(manifest), public_url
        )

    async def finish(self, code: str, state: str) -> Registration:
        """After a failure it can be called again: neither the state nor the App that GitHub made is forgotten."""
        async with self._finishing:
            if not code or state not in self._public_urls:
                raise SetupError("This answer does not belong to a registration that was started here.")
            self._require_no_other_app()
            website = website_of(self.settings)
            app = self._apps[code] = self._apps.get(code) or await website.convert_manifest(code)
            secret = app.webhook_secret or secrets.token_hex(32)
            settings = self._store(app, secret, self._public_urls[state])
            bot = Bot(settings, self._clock)
            self._public_urls.clear()
            try:
                if not app.webhook_secret:
                    await website.set_webhook_secret(app.id, settings.key, secret)
            except GitHubError as error:
                log.warning("The App has no webhook secret yet, so its deliveries will be refused. %s", error)
                return Registration(app, bot, secret)
            return Registration(app, bot, None)

    def _require_no_other_app(self) -> None:
        """Another server may have been set up on the same folder since this one started."""
        with suppress(OSError, ValueError):
            stored = read_credentials(self.settings.data_dir).get("private_key")
            if stored and all(stored != app.private_key for app in self._apps.values()):
                raise SetupError(
                    f"Another server has set up an App in {self.settings.data_dir}, and its key must not be replaced. "
                    "Restart this one to use that App, and delete any second App on GitHub."
                )

    def _store(self, app: RegisteredApp, webhook_secret: str, public_url: str) -> Settings:
        values = {
            "app_id": str(app.id),
            "webhook_secret": webhook_secret,
            "private_key": app.private_key,
            "client_id": app.client_id,
            "client_secret": app.client_secret,
            "public_url": public_url,
            "github_api_url": self.settings.github_api_url,
        }
        try:
            write_credentials(self.settings.data_dir, values)
        except OSError as error:
            raise SettingsError(f"Cannot write to {self.settings.data_dir}: {error.strerror}.") from None
        return self.settings.adding(**values)


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def _manifest(public_url: str, organisation: str, return_to: str, deploys: bool) -> dict[str, Any]:
    manifest = read_manifest(deploys=deploys)
    return manifest | {
        # No two Apps on GitHub share a name. Its form lets the person change this one.
        "name": f"{manifest['name']} {organisation or secrets.token_hex(3)}"[:MAX_NAME_LENGTH],
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook", "active": True},
        "redirect_url": return_to,
        "callback_urls": [public_url + SIGN_IN_CALLBACK],
        "setup_url": f"{public_url}/",
    }


def _reachable(given: str, *, is_set: bool) -> str:
    text = without_our_route(given.strip())
    try:
        url = HttpUrl(text if "://" in text else f"https://{text}")
    except ValidationError:
        url = None
    if url is None or url.query or url.fragment or url.username or url.password:
        raise SetupError("Give this server's public address, such as https://checkpoint.example.com.")
    if is_local(url.host or ""):
        then = "set CHECKPOINT_PUBLIC_URL to its address and start again" if is_set else "enter its address here"
        raise SetupError(
            f"GitHub cannot send webhooks to {url.host}. Put a tunnel or a reverse proxy in front of this server "
            f"(cloudflared, ngrok or Tailscale Funnel will do for a trial), then {then}."
        )
    return str(url).rstrip("/")


def is_local(host: str) -> bool:
    """A private address is not refused, as an Enterprise Server may well reach it."""
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
