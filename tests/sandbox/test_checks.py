import pytest

NOTE = {"path": "a.py", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": "Outside"}
BUTTON = {"label": "Accept", "description": "Accept this commit", "identifier": "accept"}
OUTPUT = {"title": "Title", "summary": "Summary"}


async def test_a_completed_run_does_not_reopen(pr, api, publish):
    run = (await publish(pr.head, conclusion="success")).json()
    assert (await api.patch(f"check-runs/{run['id']}", json={"status": "in_progress"})).status_code == 200
    assert await pr.can_merge()

    await publish(pr.head, status="in_progress")
    assert not await pr.can_merge()
    assert pr.was_ever_green()


async def test_an_update_replaces_output_and_appends_annotations(pr, api, get, publish, sent):
    run = (await publish(pr.head, output=OUTPUT | {"text": "é" * 40_000, "annotations": [NOTE]})).json()
    assert len(pr.check.text.encode()) == 65_534

    update = {"conclusion": "failure", "output": OUTPUT | {"annotations": [NOTE]}}
    await api.patch(f"check-runs/{run['id']}", json=update)
    output = (await get(f"check-runs/{run['id']}"))["output"]
    assert (output["text"], output["annotations_count"]) == (None, 2)
    assert [each["action"] for each in sent("check_run")] == ["created", "completed"]


@pytest.mark.parametrize(
    "fields",
    [
        {"output": OUTPUT | {"summary": "é" * 40_000}},
        {"output": {"title": "No summary"}},
        {"output": OUTPUT | {"annotations": [NOTE] * 51}},
        {"actions": [BUTTON] * 4},
        {"actions": [BUTTON | {"identifier": "f" * 40}]},
        {"status": "completed"},
        {"status": "waiting"},
        {"conclusion": "stale"},
        {"details_url": None},
        {"head_sha": "f" * 40},
    ],
)
async def test_what_github_refuses(unrecorded, pr, publish, fields):
    assert (await publish(pr.head, **fields)).status_code == 422
    assert pr.check is None


async def test_another_apps_run_cannot_be_changed(pr, api):
    run = await pr.post_check("test", "failure")
    assert (await api.patch(f"check-runs/{run.id}", json={"conclusion": "success"})).status_code == 403


async def test_buttons_show_only_on_a_completed_run(pr, publish, sent):
    await publish(pr.head, status="in_progress", actions=[BUTTON])
    with pytest.raises(LookupError):
        await pr.click("accept")

    await publish(pr.head, conclusion="action_required", actions=[BUTTON])
    await pr.click("accept", by="rita")
    await pr.rerequest()
    await pr.rerequest(suite=True)
    [click] = sent("check_run.requested_action")
    assert (click["requested_action"], click["sender"]["login"]) == ({"identifier": "accept"}, "rita")
    assert len(sent("check_run.rerequested") + sent("check_suite.rerequested")) == 2


async def test_latest_collapses_within_a_suite_only(pr, get):
    async def conclusions(**query):
        return [run["conclusion"] for run in (await get(f"commits/{pr.head}/check-runs", **query))["check_runs"]]

    first = await pr.ci_fails()
    await first.rerun()
    await first.cancel()
    await pr.ci_passes()

    assert await conclusions() == ["success", "cancelled"]
    assert await conclusions(filter="all", check_name="test") == ["success", "cancelled", "failure"]
    assert await conclusions(app_id=1) == []


async def test_a_run_finishes_job_by_job_and_keeps_its_attempts(pr, get):
    run = await pr.start_workflow({"test": ["Run npm test"], "lint": ["Run ruff"]})
    await run.finish("failure", job="test")
    assert (await get(f"actions/runs/{run.id}"))["status"] == "in_progress"
    await run.finish()
    await run.rerun(failed_only=True)

    assert (await get(f"actions/runs/{run.id}"))["status"] == "queued"
    assert (await get(f"actions/runs/{run.id}/attempts/1"))["conclusion"] == "failure"
    assert [job["conclusion"] for job in (await get(f"actions/runs/{run.id}/jobs"))["jobs"]] == [None, "success"]
    assert (await get(f"actions/runs/{run.id}/jobs", filter="all"))["total_count"] == 4
    failed = (await get(f"actions/runs/{run.id}/attempts/1/jobs"))["jobs"][0]
    steps = (await get(f"actions/jobs/{failed['id']}"))["steps"]
    assert [step["name"] for step in steps if step["conclusion"] == "failure"] == ["Run npm test"]


async def test_a_held_run_has_no_jobs(pr, get):
    approved, ignored = await pr.start_workflow(held=True), await pr.start_workflow(held=True)
    assert (await get(f"commits/{pr.head}/check-runs"))["total_count"] == 0
    assert (await get(f"actions/runs/{ignored.id}"))["conclusion"] == "action_required"

    await approved.approve()
    await approved.finish()
    await pr.close()
    runs = (await get("actions/runs", head_sha=pr.head))["workflow_runs"]
    assert [run["conclusion"] for run in runs] == ["failure", "success"]


async def test_a_stepless_job_joins_the_oldest_run(pr, get):
    oldest = await pr.ci_passes("label", event="pull_request_target")
    await pr.ci_fails()
    await pr.post_stepless_job("test")

    fake = (await get(f"actions/runs/{oldest.id}/jobs"))["jobs"][-1]
    assert (fake["name"], fake["conclusion"], fake["steps"], fake["runner_name"]) == ("test", "success", [], None)


async def test_an_old_run_shows_the_pull_requests_present_head(pr, get):
    run = await pr.ci_passes()
    await pr.push({"a.py": "1"})
    shown = await get(f"actions/runs/{run.id}")
    assert shown["pull_requests"][0]["head"]["sha"] == pr.head != shown["head_sha"]


async def test_the_combined_status(pr, get):
    assert (await get(f"commits/{pr.head}/status"))["state"] == "pending"
    await pr.post_status("Build", "failure")
    await pr.post_status("build", "success", by="Copilot")
    combined = await get(f"commits/{pr.head}/status")
    assert (combined["state"], combined["total_count"]) == ("success", 1)
    assert [each["creator"]["login"] for each in await get(f"commits/{pr.head}/statuses")] == ["Copilot", "lee"]


async def test_a_job_stopped_by_billing_has_no_steps_and_says_why(pr, get):
    run = await pr.ci_stopped_by_billing()
    [job] = (await get(f"actions/runs/{run.id}/jobs"))["jobs"]
    assert (job["conclusion"], job["steps"], job["runner_name"]) == ("failure", [], None)
    assert "spending limit" in (await get(f"check-runs/{job['id']}/annotations"))[0]["message"]


async def test_the_search_can_omit_a_run_that_is_still_there(pr, get):
    run = await pr.ci_fails()
    run.omit_from_search()
    assert (await get("actions/runs", head_sha=pr.head))["workflow_runs"] == []
    assert (await get("actions/runs"))["workflow_runs"] == [await get(f"actions/runs/{run.id}")]
