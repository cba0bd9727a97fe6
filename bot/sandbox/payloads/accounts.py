"""Users, Apps, installations and repositories."""

from bot.sandbox.clock import START, timestamp
from bot.sandbox.payloads import Json
from bot.sandbox.state.accounts import Account, App, Installation
from bot.sandbox.state.repository import RepoState, Site
from bot.sandbox.state.world import World

FORK_ID_STEP = 1_000_000


def user_json(site: Site, account: Account) -> Json:
    return {
        "login": account.login,
        "id": account.id,
        "node_id": f"U_{account.id}",
        "type": account.type,
        "site_admin": False,
        "html_url": f"{site.web_url}/{account.login}",
    }


def app_json(site: Site, app: App) -> Json:
    return {
        "id": app.id,
        "slug": app.slug,
        "node_id": f"A_{app.id}",
        "name": app.name,
        "html_url": f"{site.web_url}/apps/{app.slug}",
        "created_at": timestamp(START),
        "updated_at": timestamp(START),
    }


def own_app_json(world: World) -> Json:
    return app_json(world.site, world.own_app) | {
        "client_id": client_id(world.own_app),
        "owner": user_json(world.site, world.account("adam")),
        "permissions": dict(world.app_permissions),
        "events": list(world.app_events),
        "installations_count": len(world.installations),
    }


def client_id(app: App) -> str:
    return f"Iv23li{app.id}"


def installation_json(world: World, installation: Installation) -> Json:
    return {
        "id": installation.id,
        "account": user_json(world.site, installation.account),
        "app_id": world.own_app.id,
        "app_slug": world.own_app.slug,
        "target_id": installation.account.id,
        "target_type": installation.account.type,
        "repository_selection": "selected",
        "access_tokens_url": f"{world.site.api_url}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{world.site.api_url}/installation/repositories",
        "permissions": dict(installation.permissions),
        "events": list(installation.events),
        "created_at": timestamp(installation.created_at),
        "updated_at": timestamp(installation.suspended_at or installation.created_at),
        "suspended_at": timestamp(installation.suspended_at),
        "suspended_by": user_json(world.site, installation.suspended_by) if installation.suspended_by else None,
    }


def repository_name_json(repo: RepoState) -> Json:
    """The short form in installation events, which has no owner and no default branch."""
    return {
        "id": repo.id,
        "node_id": f"R_{repo.id}",
        "name": repo.name,
        "full_name": repo.full_name,
        "private": repo.private,
    }


def minimal_repository_json(repo: RepoState, fork_owner: Account | None = None) -> Json:
    """The repository, or that person's fork of it."""
    owner = fork_owner or repo.owner
    repo_id = repo.id + (fork_owner.id * FORK_ID_STEP if fork_owner else 0)
    full_name = f"{owner.login}/{repo.name}"
    return repository_name_json(repo) | {
        "id": repo_id,
        "node_id": f"R_{repo_id}",
        "full_name": full_name,
        "owner": user_json(repo.site, owner),
        "fork": fork_owner is not None,
        "description": None,
        "url": f"{repo.site.api_url}/repos/{full_name}",
        "html_url": f"{repo.site.web_url}/{full_name}",
    }


def repository_json(repo: RepoState, fork_owner: Account | None = None) -> Json:
    return minimal_repository_json(repo, fork_owner) | {
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "archived": False,
        "disabled": False,
        "created_at": timestamp(repo.created_at),
    }


def repository_details_json(repo: RepoState) -> Json:
    """The form in which the API gives a repository that was itself asked for."""
    return repository_json(repo) | {
        "has_pull_requests": repo.has_pull_requests,
        # Pull requests count as issues.
        "open_issues_count": sum(not (issue.closed_at or issue.deleted) for issue in repo.issues.values()),
        "pushed_at": timestamp(repo.pushed_at or repo.created_at),
    }
