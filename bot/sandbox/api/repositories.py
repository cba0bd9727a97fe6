"""A repository's settings: branches, rules, and who may do what."""

import re
from collections.abc import Mapping

from bot.sandbox.api.calls import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, ApiError, Call, Endpoints, found
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import repository_details_json, user_json
from bot.sandbox.payloads.commits import activity_json, commit_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.repository import Protection
from bot.sandbox.state.world import COPILOT

BASE_ROLES = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read"}
MERGE_QUEUE_SETTINGS = {
    "check_response_timeout_minutes": 60,
    "grouping_strategy": "ALLGREEN",
    "max_entries_to_build": 5,
    "max_entries_to_merge": 5,
    "min_entries_to_merge": 1,
    "min_entries_to_merge_wait_minutes": 5,
}

endpoints = Endpoints()


@endpoints.repo("GET", "", "metadata")
def get_repository(call: Call) -> Json:
    return repository_details_json(call.repo)


@endpoints.repo("GET", "/branches/{branch:path}", "contents")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call.params["branch"]
    if name not in repo.git.branches:
        raise ApiError(404, "Branch not found")
    classic = [check for check in repo.protection.get(name, Protection()).checks if check.classic]
    required = {
        "enforcement_level": "non_admins" if classic else "off",
        "contexts": [check.context for check in classic],
        "checks": [{"context": check.context, "app_id": check.app_id} for check in classic],
    }
    return {
        "name": name,
        "commit": commit_json(call.world, repo, repo.git.commits[repo.git.branches[name]]),
        "protected": name in repo.protection,
        "protection": {"enabled": bool(classic), "required_status_checks": required},
    }


@endpoints.repo("GET", "/rules/branches/{branch:path}", "metadata")
def list_rules(call: Call) -> list[Json]:
    protection = call.repo.protection.get(call.params["branch"], Protection())
    checks = [
        {"context": check.context} | ({"integration_id": check.app_id} if check.app_id else {})
        for check in protection.checks
        if not check.classic
    ]
    rules: list[Json] = []
    if checks:
        parameters = {"strict_required_status_checks_policy": protection.strict, "required_status_checks": checks}
        rules.append({"type": "required_status_checks", "parameters": parameters})
    if protection.merge_queue:
        parameters = MERGE_QUEUE_SETTINGS | {"merge_method": protection.merge_method.upper()}
        rules.append({"type": "merge_queue", "parameters": parameters})
    source = {"ruleset_source_type": "Repository", "ruleset_source": call.repo.full_name, "ruleset_id": 1}
    return [rule | source for rule in call.page(rules)]


@endpoints.repo("GET", "/activity", "contents")
def list_activity(call: Call) -> list[Json]:
    query = call.query
    moves = [
        move
        for move in call.repo.activity
        if query.get("ref") in {None, move.branch, f"refs/heads/{move.branch}"}
        and query.get("activity_type") in {None, move.type}
    ]
    if query.get("direction") != "asc":
        moves.reverse()
    start = call.number("after", 0)
    end = start + min(call.number("per_page", DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE)
    if end < len(moves):
        call.links["next"] = call.url.include_query_params(after=end)
    return [activity_json(call.repo, move) for move in moves[start:end]]


@endpoints.repo("GET", "/collaborators", "metadata")
def list_collaborators(call: Call) -> list[Json]:
    repo, wants_admins = call.repo, "permission=admin" in call.url.query
    roles = {account: role for account in call.world.accounts.values() if (role := repo.role_of(account))}
    listed = [(account, role) for account, role in roles.items() if role == "admin" or not wants_admins]
    return [user_json(repo.site, account) | {"role_name": role} for account, role in call.page(listed)]


@endpoints.repo("GET", "/collaborators/{login}/permission", "metadata")
def get_permission(call: Call) -> Json:
    repo, login = call.repo, call.params["login"]
    is_only_a_reader = call.personal and repo.role_of(call.personal.account) in {"read", "triage"}
    if is_only_a_reader or not call.covers(repo):
        raise ApiError(403, "Must have push access to view collaborator permission.")
    account = call.world.accounts.get(login.lower())
    if account is None or account.login == COPILOT:
        raise ApiError(404, f"{login} is not a user")
    role = repo.role_of(account) or ("" if repo.private or account.type == "Bot" else "read")
    # Custom roles are taken to extend write.
    permission = BASE_ROLES.get(role, "write") if role else "none"
    user = user_json(repo.site, account) | {"role_name": role}
    return {"permission": permission, "role_name": role, "user": user}


@endpoints.repo("GET", "/codeowners/errors", "contents")
def list_codeowners_errors(call: Call) -> Json:
    """Only the teams that cannot own code."""
    git = call.repo.git
    files = git.edited(call.commit(call.query.get("ref", call.repo.default_branch), status=404).sha, {})
    path = found(next((f"{at}CODEOWNERS" for at in (".github/", "", "docs/") if f"{at}CODEOWNERS" in files), None))
    advice = "make sure the team {} exists, is publicly visible, and has write access to the repository"
    errors = [
        {"line": number, "column": team.start() + 1, "kind": "Unknown owner", "path": path}
        | {"message": f"Unknown owner on line {number}: {advice.format(team[0])}\n\n  {line}"}
        for number, line in enumerate(git.blobs[files[path]].decode().splitlines(), 1)
        for team in re.finditer(r"@([\w-]+/[\w.-]+)", line)
        if team[1].lower() not in call.world.teams.keys() - call.world.read_only_teams
    ]
    return {"errors": errors}


@endpoints.route("GET", "/orgs/{org}/teams/{slug}/members", "members")
def list_members(call: Call) -> list[Json]:
    members = [account for account, state in _team(call).items() if state == "active"]
    return [user_json(call.world.site, account) for account in call.page(members)]


@endpoints.route("GET", "/orgs/{org}/teams/{slug}/memberships/{login}", "members")
def get_membership(call: Call) -> Json:
    state = found(_team(call).get(found(call.world.accounts.get(call.params["login"].lower()))))
    return {"url": str(call.url), "role": "member", "state": state}


def _team(call: Call) -> Mapping[Account, str]:
    org, slug, caller = call.params["org"].lower(), call.params["slug"].lower(), call.personal
    visible = bool(caller.account.role) if caller else found(call.token).installation.account.login.lower() == org
    return found(call.world.teams.get(f"{org}/{slug}") if visible else None)
