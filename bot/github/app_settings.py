"""Reads how the App itself is set up: what it was granted, where it is installed, and how its webhooks fared."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from bot.github import shapes
from bot.github.client import PAGE_SIZE, GitHubApp
from bot.github.repository import RepositoryApi


@dataclass(frozen=True)
class Grant:
    """What the App asks for, or what one installation has accepted."""

    id: int
    name: str
    permissions: Mapping[str, str]
    events: tuple[str, ...]
    is_personal: bool = False
    is_suspended: bool = False


@dataclass(frozen=True)
class DeliveryAttempt:
    guid: str
    code: int
    status: str

    @property
    def arrived(self) -> bool:
        return 200 <= self.code < 300


async def registration(app: GitHubApp) -> Grant:
    raw = (await app.request("GET", "/app")).json()
    return Grant(raw["id"], raw["name"], raw["permissions"], tuple(raw["events"]))


async def installations(app: GitHubApp) -> list[Grant]:
    found: list[Grant] = []
    for page in count(1):
        listed = (await app.request("GET", "/app/installations", {"per_page": PAGE_SIZE, "page": page})).json()
        found += map(_installation, listed)
        if len(listed) < PAGE_SIZE:
            break
    return found


async def installation_on(app: GitHubApp, repository: str) -> Grant:
    return _installation((await app.request("GET", f"/repos/{repository}/installation")).json())


async def open_repository(app: GitHubApp, installation_id: int, name: str) -> RepositoryApi:
    installation = app.installation(installation_id)
    return RepositoryApi(installation, shapes.repository(await installation.get(f"/repos/{name}"), installation_id))


async def recent_deliveries(app: GitHubApp) -> list[DeliveryAttempt]:
    """Newest first."""
    listed = (await app.request("GET", "/app/hook/deliveries", {"per_page": PAGE_SIZE})).json()
    return [DeliveryAttempt(raw["guid"], raw["status_code"], raw["status"]) for raw in listed]


def _installation(raw: Any) -> Grant:
    account = raw["account"] or {}
    return Grant(
        raw["id"],
        account.get("login") or account.get("slug") or str(raw["id"]),
        raw["permissions"],
        tuple(raw["events"]),
        is_personal=raw["target_type"] == "User",
        is_suspended=bool(raw["suspended_at"]),
    )
