import time

import jwt
import pytest
from githubkit import AppInstallationAuthStrategy, GitHub
from githubkit.cache import MemCacheStrategy

from bot.sandbox import Sandbox


@pytest.mark.parametrize(("issuer", "lifetime"), [(None, -1), (None, 700), ("1", 300)])
async def test_a_bad_jwt_is_refused(github, connect, issuer, lifetime):
    now = int(time.time())
    claims = {"iss": issuer or str(github.app_id), "iat": now - 60, "exp": now + lifetime}
    client = connect(github.api_url, jwt.encode(claims, github.private_key, "RS256"))
    assert (await client.get("/app")).status_code == 401


async def test_jwts_and_tokens_do_not_stand_in_for_each_other(github, repo, as_app, api):
    assert (await as_app.get("/app")).json()["id"] == github.app_id
    assert (await as_app.get("/repos/acme/shop/installation")).json()["id"] == repo.installation.id
    assert (await as_app.get("/repos/acme/shop")).status_code == 401
    assert (await api.get(f"{github.api_url}/app")).status_code == 401


async def test_githubkit_signs_in_to_an_enterprise_server(tmp_path):
    async with Sandbox(tmp_path, api_prefix="/api/v3") as github:
        repo = github.add_repo()
        auth = AppInstallationAuthStrategy(github.app_id, github.private_key, repo.installation.id)
        client = GitHub(auth, base_url=github.api_url, cache_strategy=MemCacheStrategy(), trust_env=False)
        async with client:
            assert (await client.arequest("GET", "/repos/acme/shop")).json()["id"] == repo.id
        assert github.api_url.endswith("/api/v3")
        assert github.requests[-1].path == "/repos/acme/shop"


async def test_a_missing_permission_refuses_calls_and_silences_events(github, repo, api_for, sent):
    del repo.installation.permissions["issues"]
    issue = await repo.open_issue()
    assert (await (await api_for(repo)).get(f"issues/{issue.number}")).status_code == 403
    assert not sent("issues")

    await github.accept_permissions(repo.installation, issues="write")
    narrowed = await api_for(repo, permissions={"issues": "read"})
    assert (await narrowed.get(f"issues/{issue.number}")).status_code == 200
    assert (await narrowed.post(f"issues/{issue.number}/comments", json={"body": "Hi"})).status_code == 403


async def test_a_token_reaches_only_its_own_installation(github, api):
    github.add_repo("rival/secret", private=True)
    await github.add_repo("rival/open").open_issue()
    rival = f"{github.api_url}/repos/rival"

    assert (await api.get(f"{rival}/secret")).status_code == 404
    assert (await api.get(f"{rival}/open/issues/1")).status_code == 200
    assert (await api.post(f"{rival}/open/issues/1/comments", json={"body": "Hi"})).status_code == 403
    assert (await api.get(f"{github.api_url}/installation/repositories")).json()["total_count"] == 1


async def test_roles_and_teams(github, repo, api, get):
    repo.set_role("lee", "maintain")
    roles = [await get(f"collaborators/{login}/permission") for login in ("lee", "otto")]
    assert [(each["permission"], each["role_name"]) for each in roles] == [("write", "maintain"), ("read", "read")]
    assert (await api.get("collaborators/Copilot/permission")).status_code == 404

    github.add_team("acme/payments", ["maya"], pending=["lee"])
    team = f"{github.api_url}/orgs/acme/teams/payments/memberships"
    assert [(await get(f"{team}/{login}"))["state"] for login in ("maya", "lee")] == ["active", "pending"]
    assert (await api.get(f"{team}/otto")).status_code == 404


async def test_installing_suspending_and_uninstalling(github, as_app, api_for):
    repo = github.add_repo("new/app", installed=False)
    await repo.open_issue()
    installation = await github.install(repo)
    api = await api_for(repo)

    await github.suspend(installation)
    await repo.open_issue()
    assert (await api.get("pulls")).status_code == 403
    assert (await as_app.get(f"/app/installations/{installation.id}")).json()["suspended_at"]
    await github.unsuspend(installation)
    assert len((await as_app.get("/app/installations")).json()) == 1
    await github.uninstall(installation)
    assert (await api.get("pulls")).status_code == 401
    assert [hook.action for hook in github.hooks.emitted] == ["created", "suspend", "unsuspend", "deleted"]


async def test_a_renamed_repository_redirects_to_its_id(repo, pr, api, publish):
    await repo.rename("store")
    moved = await api.get("pulls", params={"state": "all"})
    assert moved.status_code == 301
    assert moved.headers["location"].endswith(f"/repositories/{repo.id}/pulls?state=all")
    assert (await api.get(moved.headers["location"])).json()[0]["base"]["repo"]["name"] == "store"
    assert (await publish(pr.head)).status_code == 307


async def test_transfer_and_deletion(github, repo, api_for, sent):
    github.add_repo("buyer/other")
    await repo.transfer("buyer")
    api = await api_for(repo)
    assert (await api.get(f"{github.api_url}/repos/buyer/shop")).json()["id"] == repo.id

    await repo.delete()
    assert (await api.get("pulls")).status_code == 404
    assert [each["action"] for each in sent("installation_repositories")] == ["removed", "added", "removed"]
