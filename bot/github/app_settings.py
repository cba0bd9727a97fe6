"""Reads how the App itself is set up: what it was granted, where it is installed, and how its webhooks fared."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from bot.github import shapes
from bot.github.client import GitHubApp, all_pages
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


async def registration(app: GitHubApp) -> Grant:
    raw = await app.get("/app")
    return Grant(raw["id"], raw["name"], raw["permissions"], tuple(raw["events"]))


async def installations(app: GitHubApp) -> list[Grant]:
    return list(map(_installation, await all_pages(partial(app.get, "/app/installations"))))


async def installation_on(app: GitHubApp, repository: str) -> Grant:
    return _installation(await app.get(f"/repos/{repository}/installation"))


async def open_repository(app: GitHubApp, installation_id: int, name: str) -> RepositoryApi:
    installation = app.installation(installation_id)
    return RepositoryApi(installation, shapes.repository(await installation.get(f"/repos/{name}"), installation_id))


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
