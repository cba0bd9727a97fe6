"""Asks GitHub whether someone can read a repository."""

from urllib.parse import quote

from bot.gate.people import Actor
from bot.github.errors import GitHubError
from bot.github.repository import RepositoryApi

# What an uninstalled App is told, and what a stranger's login gives. A suspended App's 403 answers nothing.
_PLAIN_REFUSALS = (404, 410)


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
