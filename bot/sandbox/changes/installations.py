"""Installing the App, and taking repositories away from it."""

from bot.sandbox.changes.announce import announce_installation
from bot.sandbox.payloads.accounts import repository_name_json
from bot.sandbox.state.accounts import Account, Installation
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World


def find_installation(world: World, account: Account) -> Installation | None:
    return next(
        (installation for installation in world.installations.values() if installation.account is account), None
    )


def add_installation(world: World, account: Account, installation_id: int | None = None) -> Installation:
    installation = Installation(installation_id or world.next_id("installation"), account, world.now())
    installation.permissions, installation.events = dict(world.app_permissions), list(world.app_events)
    world.installations[installation.id] = installation
    return installation


def announce_whole(world: World, installation: Installation, action: str, sender: Account) -> None:
    repositories = [repository_name_json(repo) for repo in world.repos_of(installation)]
    announce_installation(world, installation, f"installation.{action}", sender, repositories=repositories)


def install(world: World, repos: list[RepoState], sender: Account) -> Installation:
    existing = find_installation(world, repos[0].owner)
    installation = existing or add_installation(world, repos[0].owner)
    for repo in repos:
        repo.installation = installation
    if existing:
        _announce_selection(world, installation, sender, added=repos, removed=[])
    else:
        announce_whole(world, installation, "created", sender)
    return installation


def remove_repository(world: World, repo: RepoState, sender: Account) -> None:
    installation, repo.installation = repo.installation, None
    if installation:
        _announce_selection(world, installation, sender, added=[], removed=[repo])


def uninstall(world: World, installation: Installation, sender: Account) -> None:
    announce_whole(world, installation, "deleted", sender)
    del world.installations[installation.id]
    for repo in world.repos_of(installation):
        repo.installation = None


def _announce_selection(
    world: World, installation: Installation, sender: Account, *, added: list[RepoState], removed: list[RepoState]
) -> None:
    announce_installation(
        world,
        installation,
        f"installation_repositories.{'added' if added else 'removed'}",
        sender,
        repository_selection="selected",
        repositories_added=[repository_name_json(repo) for repo in added],
        repositories_removed=[repository_name_json(repo) for repo in removed],
        requester=None,
    )
