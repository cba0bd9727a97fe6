"""Wraps an event in the envelope that every webhook has."""

from typing import Any

from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import installation_json, repository_json, user_json
from bot.sandbox.state.accounts import ALL_EVENT_PERMISSIONS, Account, Installation, grants
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World


def announce(world: World, repo: RepoState, name: str, sender: Account, /, **fields: Any) -> None:
    """`name` is `event.action`. Nothing is sent unless an active installation may read that event."""
    event = name.partition(".")[0]
    installation = repo.installation
    if not installation or installation.suspended_at:
        return
    if event not in installation.events or not grants(installation.permissions, ALL_EVENT_PERMISSIONS[event], "read"):
        return
    repository = repository_json(repo)
    if event == "push":
        # Push events alone give this time in epoch seconds.
        repository["created_at"] = int(repo.created_at.timestamp())
    fields |= {"repository": repository, "installation": {"id": installation.id, "node_id": f"IN_{installation.id}"}}
    if repo.owner.type == "Organization":
        fields["organization"] = {"id": repo.owner.id, "login": repo.owner.login}
    _emit(world, name, sender, fields)


def announce_installation(world: World, installation: Installation, name: str, sender: Account, **fields: Any) -> None:
    _emit(world, name, sender, fields | {"installation": installation_json(world, installation)})


def _emit(world: World, name: str, sender: Account, fields: Json) -> None:
    event, _, action = name.partition(".")
    heading = {"action": action} if action else {}
    world.hooks.emit(event, heading | fields | {"sender": user_json(world.site, sender)})
