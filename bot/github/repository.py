"""Reads a repository's issues, pull requests, people and settings."""

import asyncio
import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, dropwhile, takewhile
from typing import Any
from urllib.parse import quote

from bot.contract.model import NamedCheck
from bot.gate.events.timeline import EVENTS
from bot.gate.facts import Issue, Pull, Repository
from bot.gate.observations import Assigned, Conversation, Reviewed, TimelineEvent
from bot.gate.people import Actor, Permission, Role
from bot.gate.reads import NOT_TEXT
from bot.github import shapes
from bot.github.client import PAGE_SIZE, Installation, Params
from bot.github.errors import GitHubError, NotFoundError, if_found

# What an uninstalled App is told, and what a stranger's login gives. A suspended App's 403 answers nothing.
_PLAIN_REFUSALS = (404, 410)


@dataclass(frozen=True)
class RepositoryApi:
    installation: Installation
    repository: Repository

    def path(self, rest: str) -> str:
        return f"/repos/{self.repository.name}/{rest}"

    async def get(self, rest: str, params: Params | None = None, *, immutable: bool = False) -> Any:
        return await self.installation.get(self.path(rest), params, immutable=immutable)

    async def get_all(self, rest: str, params: Params | None = None, *, within: str | None = None) -> list[Any]:
        return await self.installation.get_all(self.path(rest), params, within=within)

    async def find(self, rest: str, params: Params | None = None, *, immutable: bool = False) -> Any:
        """As `get`, but None for what is not there."""
        return await if_found(self.get(rest, params, immutable=immutable))

    async def other(self, name: str) -> "RepositoryApi | None":
        """Another repository, if this installation can read it."""
        if name.lower() == self.repository.name.lower():
            return self
        raw = await if_found(self.installation.get(f"/repos/{name}"))
        return None if raw is None else RepositoryApi(self.installation, shapes.repository(raw, self.installation.id))

    async def pull(self, number: int) -> Pull:
        return shapes.pull(await self.get(f"pulls/{number}"), self.installation.id)

    async def open_pulls(self) -> list[Pull]:
        try:
            listed = await self.get_all("pulls", {"state": "open"})
        except NotFoundError:
            if (await self.installation.get(f"/repos/{self.repository.name}")).get("has_pull_requests", True):
                raise
            return []
        return [shapes.pull(raw, self.installation.id) for raw in listed]

    async def pulls_with(self, sha: str) -> tuple[Pull, ...]:
        pulls = (shapes.pull(raw, self.installation.id) for raw in await self.get_all(f"commits/{sha}/pulls"))
        return tuple(pull for pull in pulls if pull.repository.id == self.repository.id)

    async def issue(self, number: int, *, or_pull: bool = False) -> Issue | None:
        if (raw := await self.find(f"issues/{number}")) is None:
            return None
        if raw["number"] != number:
            return None  # It was transferred, and this is where its redirect led.
        return shapes.issue(raw, self.repository) if or_pull or not raw.get("pull_request") else None

    async def conversation(self, number: int) -> Conversation:
        return self._conversation(await self.get_all(f"issues/{number}/comments"))

    def _conversation(self, listed: Sequence[shapes.Json]) -> Conversation:
        own = {raw["id"] for raw in listed if shapes.is_own_comment(raw, self.installation.app.id)}
        comments = [shapes.comment(raw) for raw in listed]
        return Conversation(
            others=tuple(comment for comment in comments if comment.id not in own),
            own=tuple(comment for comment in comments if comment.id in own),
        )

    async def timeline(self, number: int) -> tuple[list[TimelineEvent], Conversation]:
        """It holds the comments too. Each new or edited one would be charged twice if both lists were read."""
        listed = await self.get_all(f"issues/{number}/timeline")
        events = [
            TimelineEvent(
                at=shapes.moment(raw["created_at"]),
                by=shapes.actor(raw.get("actor")),
                what=raw["event"],
                app=shapes.actor(raw.get("actor"), raw).via_app,
                reviewer=shapes.reviewer(raw),
            )
            for raw in listed
            if raw.get("event") in EVENTS
        ]
        return events, self._conversation([raw for raw in listed if raw.get("event") == "commented"])

    async def assignments(self, number: int) -> list[Assigned]:
        return [
            Assigned(
                at=shapes.moment(raw["created_at"]),
                by=shapes.actor(raw.get("actor")),
                assignee=shapes.actor(raw.get("assignee")),
                body="",
            )
            for raw in await self.get_all(f"issues/{number}/timeline")
            if raw.get("event") == "assigned"
        ]

    async def reviews(self, number: int) -> list[Reviewed]:
        return [shapes.review(raw) for raw in await self.get_all(f"pulls/{number}/reviews") if raw.get("submitted_at")]

    async def permission(self, login: str, teams: Sequence[str] = ()) -> Permission:
        role, memberships = await asyncio.gather(
            self._role(login), asyncio.gather(*(self._is_in(team, login) for team in teams))
        )
        return Permission(login, role, tuple(compress(teams, memberships)))

    async def _role(self, login: str) -> Role:
        if (raw := await self.find(f"collaborators/{quote(login, safe='')}/permission")) is None:
            return "none"
        if raw["permission"] == "admin":
            return "admin"
        if raw["permission"] in ("write", "maintain"):
            return "maintain" if raw.get("role_name") == "maintain" else "write"
        return "none"

    async def _is_in(self, team: str, login: str) -> bool:
        organisation, slug, member = (quote(part, safe="") for part in (*team.split("/", 1), login))
        raw = await if_found(self.installation.get(f"/orgs/{organisation}/teams/{slug}/memberships/{member}"))
        return raw is not None and raw["state"] == "active"

    async def can_review(self, team: str, sha: str) -> bool:
        """GitHub lists a team that is missing, secret or without write access among the errors in CODEOWNERS."""
        errors = (await self.find("codeowners/errors", {"ref": sha}) or {}).get("errors", ())
        # A message's later lines quote the file, with its other owners.
        if any(f"@{team} ".lower() in error["message"].partition("\n")[0].lower() for error in errors):
            return False
        organisation, slug = (quote(part, safe="") for part in team.split("/", 1))
        return bool(
            await if_found(self.installation.get(f"/orgs/{organisation}/teams/{slug}/members", {"per_page": 1}))
        )

    async def admins(self) -> tuple[str, ...]:
        """The logins on the first page."""
        listed = await self.find("collaborators", {"permission": "admin"}) or []
        return tuple(raw["login"] for raw in listed if raw["type"] == "User")

    async def tip(self, branch: str) -> str:
        """A pull request's `base.sha` is only a snapshot, so the live tip is read from the ref."""
        return str((await self.get(f"git/ref/heads/{quote(branch)}"))["object"]["sha"])

    async def default_tip(self) -> str:
        try:
            return await self.tip(self.repository.default_branch)
        except NotFoundError:
            # The branch was renamed since the last delivery.
            return await self.tip((await self.installation.get(f"/repos/{self.repository.name}"))["default_branch"])

    async def is_folder(self, path: str, sha: str) -> bool:
        return isinstance(await _contents(self.installation, self.repository.name, path, sha, immutable=True), list)

    async def rules(self, branch: str) -> tuple[bool, tuple[NamedCheck, ...]]:
        """Whether the branch has a merge queue, and the checks that rulesets and classic protection require."""
        rules, classic = await asyncio.gather(self._rulesets(branch), self.get(f"branches/{quote(branch)}"))
        protection = (classic.get("protection") or {}).get("required_status_checks") or {}
        protection = {} if protection.get("enforcement_level") == "off" else protection
        required = [(check["context"], check.get("app_id")) for check in protection.get("checks") or ()]
        required = required or [(context, None) for context in protection.get("contexts") or ()]
        for rule in rules:
            if rule["type"] == "required_status_checks":
                required += [
                    (check["context"], check.get("integration_id")) for check in rule["parameters"][rule["type"]]
                ]
        checks = (NamedCheck(name, app=str(app) if app and app > 0 else None) for name, app in required)
        return any(rule["type"] == "merge_queue" for rule in rules), tuple(dict.fromkeys(checks))

    async def _rulesets(self, branch: str) -> list[Any]:
        try:
            return await self.get_all(f"rules/branches/{quote(branch)}")
        except GitHubError as error:
            # Older servers, and private repositories on the free plan, have no rulesets.
            if isinstance(error, NotFoundError) or "Upgrade to GitHub" in str(error):
                return []
            raise


async def earlier_tips(installation: Installation, repository: str, branch: str | None, tip: str | None) -> list[str]:
    """Where the branch, or the default one, stood before `tip` or now. Newest first, and none if GitHub's list lags."""
    branch = branch or (await installation.get(f"/repos/{repository}"))["default_branch"]
    params: Params = {"ref": f"refs/heads/{branch}", "per_page": PAGE_SIZE}
    moves = await if_found(installation.get(f"/repos/{repository}/activity", params)) or []
    since = dropwhile(lambda move: tip not in (None, move["after"]), moves)
    return list(takewhile(lambda sha: sha.strip("0"), (move["before"] for move in since)))


async def commits_touching(
    installation: Installation, repository: str, path: str, tip: str | None, most: int
) -> list[str]:
    """Newest first, from `tip` or the default branch."""
    params: Params = {"path": path, "per_page": most, **({"sha": tip} if tip else {})}
    listed = await installation.get(f"/repos/{repository}/commits", params, immutable=tip is not None)
    return [raw["sha"] for raw in listed]


async def read_file(
    installation: Installation, repository: str, path: str, sha: str | None = None, *, immutable: bool = False
) -> str | None:
    """A text file at a commit, or on the default branch. None if there is none."""
    raw = await _contents(installation, repository, path, sha, immutable=immutable)
    if raw is None:
        return None
    if not isinstance(raw, dict) or raw.get("encoding") != "base64":
        # A folder, or a file too large to be sent. Its reader will say that it makes no sense.
        return NOT_TEXT
    return base64.b64decode(raw["content"]).decode(errors="replace")


async def _contents(installation: Installation, repository: str, path: str, sha: str | None, *, immutable: bool) -> Any:
    """An object for a file, a list for a folder, and None if there is neither."""
    try:
        return await installation.get(
            f"/repos/{repository}/contents/{quote(path)}", {"ref": sha} if sha else None, immutable=immutable
        )
    except NotFoundError as error:
        # A replica that has yet to hear of the commit says nothing about the file.
        if sha and "No commit found" in str(error):
            raise GitHubError(str(error)) from None
        return None


async def can_read(api: RepositoryApi, person: Actor) -> bool:
    """Raises `GitHubError` if GitHub could not say. Ids are compared, as a name can pass to someone else."""
    try:
        repository = await api.installation.get(f"/repos/{api.repository.name}")
        if repository["id"] != api.repository.id:
            return False
        if not repository["private"]:
            return True
        login = quote(person.login, safe="")
        raw = await api.installation.get(f"/repos/{repository['full_name']}/collaborators/{login}/permission")
    except GitHubError as error:
        if error.status in _PLAIN_REFUSALS and not error.retry_after:
            return False
        raise
    return bool(raw["permission"] != "none" and (raw.get("user") or {}).get("id") == person.id)
