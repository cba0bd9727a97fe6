import pytest


@pytest.fixture
async def production(github, repo):
    await github.allow_deployments()
    return repo.add_environment("production", apps=["checkpoint"])


@pytest.fixture
async def api(api_for, repo, production):
    return await api_for(repo)


@pytest.fixture
def answer(api):
    async def post(run, **fields):
        body = {"environment_name": "production", **fields}
        return (await api.post(f"actions/runs/{run.id}/deployment_protection_rule", json=body)).status_code

    return post


@pytest.fixture
def states(get):
    """Each deployment's states, newest first."""

    async def read():
        listed = await get("deployments", environment="production")
        return [[status["state"] for status in await get(f"deployments/{each['id']}/statuses")] for each in listed]

    return read


async def test_a_job_waits_until_the_app_approves(github, repo, production, get, sent, answer, states):
    [rule] = (await get("environments/production/deployment_protection_rules"))["custom_deployment_protection_rules"]
    assert rule["app"]["id"] == github.app_id
    run = await production.deploy()
    [request] = sent("deployment_protection_rule.requested")
    assert (request["sha"], request["ref"], request["deployment"]["sha"]) == (repo.head, "main", repo.head)
    assert request["deployment_callback_url"].endswith(f"/runs/{run.id}/deployment_protection_rule")
    assert [each["id"] for each in (await get("actions/runs", status="waiting"))["workflow_runs"]] == [run.id]
    with pytest.raises(ValueError, match="still waiting"):
        await run.finish()

    assert [await answer(run, state="approved") for _ in range(2)] == [204, 422]
    await run.finish()
    assert (run.decisions, await states()) == (["approved"], [["success", "in_progress", "pending"]])
    production.post_deployment()
    assert [each[0] for each in await states()] == ["success", "inactive"]


async def test_a_rejection_fails_the_job_and_a_rerun_asks_again(production, get, sent, answer, states):
    run = await production.deploy()
    await answer(run, state="rejected", comment="No")
    assert (await get(f"actions/runs/{run.id}"))["conclusion"] == "failure"
    await run.rerun()
    assert (run.is_waiting, len(sent("deployment_protection_rule"))) == (True, 2)
    assert [each["state"] for each in await get(f"actions/runs/{run.id}/approvals")] == ["rejected"]

    run.post_deployment_status("success")
    assert (run.is_waiting, [each[0] for each in await states()]) == (True, ["success", "failure"])
    await run.bypass_protection()
    assert not run.is_waiting


async def test_status_reports_are_few_and_short(production, answer):
    run = await production.deploy()
    assert await answer(run, comment="x" * 1025) == 422
    assert [await answer(run, comment="Waiting") for _ in range(11)] == [204] * 10 + [422]
    assert (run.is_waiting, len(run.reports)) == (True, 10)
    assert await answer(run, state="approved") == 204


async def test_a_request_can_come_without_a_deployment(production, sent, states):
    await production.deploy(deployment=False)
    assert (sent("deployment_protection_rule")[0]["deployment"], await states()) == (None, [])


async def test_an_installation_must_accept_the_permission(github, repo, as_app, api_for, sent):
    await github.allow_deployments(accepted=False)
    run = await repo.add_environment(apps=["checkpoint"]).deploy()
    assert (await as_app.get("/app")).json()["permissions"]["deployments"] == "write"
    assert (run.is_waiting, sent("deployment_protection_rule")) == (True, [])
    assert (await (await api_for(repo)).get("deployments")).status_code == 403


async def test_a_job_waits_for_an_environments_reviewer(repo, pr, get):
    repo.add_environment("staging", reviewers=["lee"])
    run = await pr.start_workflow(["test", "e2e"], environments={"e2e": "staging"})
    await run.finish(job="test")
    jobs = (await get(f"actions/runs/{run.id}/jobs"))["jobs"]
    assert [(job["status"], bool(job["steps"])) for job in jobs] == [("completed", True), ("waiting", False)]
    [pending] = await get(f"actions/runs/{run.id}/pending_deployments")
    assert pending["reviewers"] == (await get("environments"))["environments"][-1]["protection_rules"][0]["reviewers"]

    await run.review_deployment(by="lee")
    await run.finish()
    assert (await get(f"actions/runs/{run.id}"))["conclusion"] == "success"
