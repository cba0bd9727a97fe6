"""The lists in which the App finds what it missed: failed deliveries, its repositories, and recent changes."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from httpx import URL

from bot.gate.facts import Issue, Repository
from bot.github import shapes
from bot.github.client import PAGE_SIZE, GitHubApp, Params
from bot.github.errors import if_found
from bot.github.repository import RepositoryApi

# The first page is read at every sweep, and is nearly always enough.
RECENT_PAGE_SIZE = 30


@dataclass(frozen=True)
class DeliveryAttempt:
    id: int
    guid: str
    event: str
    code: int
    status: str  # in GitHub's words

    @property
    def arrived(self) -> bool:
        return 200 <= self.code < 300

    @property
    def is_listed_as_failure(self) -> bool:
        """GitHub's filter takes neither a redirect for one, nor silence."""
        return 400 <= self.code < 600


@dataclass(frozen=True)
class Touched:
    issue: Issue
    is_pull: bool


async def failed_attempts(
    app: GitHubApp, most_pages: int, since: datetime | None = None
) -> AsyncIterator[list[DeliveryAttempt]]:
    """A page at a time. A delivery's newest failure comes before its others.

    Those that GitHub's filter misses must be picked from all attempts, which are read back only to `since`.
    """
    async for page in _failed_attempts(app, {}, most_pages, since):
        yield page
    async for page in _failed_attempts(app, {"status": "failure"}, most_pages, None):
        yield page


async def _failed_attempts(
    app: GitHubApp, only: Params, most_pages: int, since: datetime | None
) -> AsyncIterator[list[DeliveryAttempt]]:
    position: Params = {}
    for _ in range(most_pages):
        params = {"per_page": PAGE_SIZE, **only, **position}
        response = await app.request("GET", "/app/hook/deliveries", params)
        listed = _attempts(response.json())
        yield [attempt for attempt in listed if not attempt.arrived]
        if since and listed and shapes.moment(response.json()[-1]["delivered_at"]) < since:
            return
        if not (cursor := URL(response.links.get("next", {}).get("url", "")).params.get("cursor")):
            return
        position = {"cursor": cursor}


async def recent_attempts(app: GitHubApp) -> list[DeliveryAttempt]:
    """Newest first."""
    return _attempts(await app.get("/app/hook/deliveries", {"per_page": PAGE_SIZE}))


def _attempts(listed: list[shapes.Json]) -> list[DeliveryAttempt]:
    return [DeliveryAttempt(raw["id"], raw["guid"], raw["event"], raw["status_code"], raw["status"]) for raw in listed]


async def redeliver(app: GitHubApp, attempt: DeliveryAttempt) -> None:
    await app.request("POST", f"/app/hook/deliveries/{attempt.id}/attempts")


async def reachable_repositories(app: GitHubApp, installation: int) -> dict[Repository, str]:
    """Each with a mark of its activity, which a push changes, and the opening or closing of an issue or pull request.

    There are none if the App is uninstalled or suspended. An archived repository takes no check.
    """
    raw = await if_found(app.get(f"/app/installations/{installation}"))
    if raw is None or raw["suspended_at"]:
        return {}
    listed = await app.installation(installation).get_all("/installation/repositories", within="repositories")
    return {
        shapes.repository(raw, installation): f"{raw.get('pushed_at')} {raw.get('open_issues_count')}"
        for raw in listed
        if not (raw.get("archived") or raw.get("disabled"))
    }


async def touched_since(api: RepositoryApi, since: datetime) -> list[Touched]:
    """Issues and pull requests, open or closed. GitHub's own `since` would change the URL, and lose the free 304."""
    order: Params = {"state": "all", "sort": "updated", "direction": "desc", "per_page": RECENT_PAGE_SIZE}
    found: list[Touched] = []
    for page in count(1):
        listed = await api.find("issues", {**order, "page": page}) or []  # Issues may be turned off.
        recent = [raw for raw in listed if shapes.moment(raw["updated_at"]) >= since]
        found += [Touched(shapes.issue(raw, api.repository), bool(raw.get("pull_request"))) for raw in recent]
        if len(recent) < RECENT_PAGE_SIZE:
            break
    return found
