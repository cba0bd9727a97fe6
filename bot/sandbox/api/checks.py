"""Check runs and commit statuses."""

from datetime import datetime

from bot.sandbox.api.calls import ApiError, Call, Endpoints, Reply, found
from bot.sandbox.api.check_limits import MAX_OUTPUT_BYTES, validate_check_run
from bot.sandbox.changes.checks import add_check_run, add_suite, announce_new_run, announce_run, conclude, find_suite
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import minimal_repository_json, user_json
from bot.sandbox.payloads.checks import check_run_json, status_json
from bot.sandbox.state.checks import CheckRun, CheckWrite, latest_per_suite

endpoints = Endpoints()


@endpoints.repo("POST", "/check-runs", "checks")
def create_check_run(call: Call) -> Reply:
    world, repo, fields = call.world, call.repo, call.fields
    validate_check_run(fields, creating=True)
    sha = fields["head_sha"]
    if sha not in repo.git.commits:
        raise ApiError(422, f"No commit found for SHA: {sha}")
    suite = find_suite(repo, world.own_app, sha) or add_suite(world, repo, world.own_app, sha)
    run = add_check_run(world, repo, suite, fields["name"])
    _write(call, run)
    announce_new_run(world, repo, run, world.own_app.bot)
    return Reply(check_run_json(repo, run), 201)


@endpoints.repo("GET", "/check-runs/{check_run_id:int}", "checks")
def get_check_run(call: Call) -> Json:
    return check_run_json(call.repo, _check_run(call))


@endpoints.repo("GET", "/check-runs/{check_run_id:int}/annotations", "checks")
def list_annotations(call: Call) -> list[Json]:
    run, unset = _check_run(call), dict.fromkeys(("start_column", "end_column", "title", "raw_details"))
    return [
        unset | annotation | {"blob_href": f"{call.repo.html_url}/blob/{run.head_sha}/{annotation['path']}"}
        for annotation in call.page(run.annotations)
    ]


@endpoints.repo("PATCH", "/check-runs/{check_run_id:int}", "checks")
def update_check_run(call: Call) -> Json:
    run, app = _check_run(call), call.world.own_app
    if run.suite.app is not app:
        raise ApiError(403, f"Invalid app_id `{app.id}` - check run can only be modified by the App that created it.")
    validate_check_run(call.fields, creating=False)
    was_running = not run.conclusion
    _write(call, run)
    if was_running and run.conclusion:
        announce_run(call.world, call.repo, run, "completed", app.bot)
    return check_run_json(call.repo, run)


@endpoints.repo("GET", "/commits/{ref:path}/check-runs", "checks")
def list_check_runs(call: Call) -> Json:
    query = call.query
    runs = call.repo.runs_on(call.commit(call.params["ref"]).sha)
    if query.get("filter", "latest") == "latest":
        runs = latest_per_suite(runs)
    runs = [
        run
        for run in sorted(runs, key=lambda run: -run.id)
        if query.get("check_name") in {None, run.name}
        and query.get("app_id") in {None, str(run.suite.app.id)}
        and query.get("status") in {None, run.status}
    ]
    return {"total_count": len(runs), "check_runs": [check_run_json(call.repo, run) for run in call.page(runs)]}


@endpoints.repo("GET", "/commits/{ref:path}/status", "statuses")
def get_combined_status(call: Call) -> Json:
    sha = call.commit(call.params["ref"], status=404).sha
    statuses = list(call.repo.statuses_on(sha).values())
    states = {status.state for status in statuses}
    return {
        "sha": sha,
        "state": "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending",
        "total_count": len(statuses),
        "statuses": [status_json(status) for status in call.page(statuses)],
        "repository": minimal_repository_json(call.repo),
    }


@endpoints.repo("GET", "/commits/{ref:path}/statuses", "statuses")
def list_statuses(call: Call) -> list[Json]:
    """Every status, newest first, superseded ones included."""
    sha = call.commit(call.params["ref"], status=404).sha
    statuses = [status for status in reversed(call.repo.statuses) if status.sha == sha]
    return [
        status_json(status) | {"creator": user_json(call.world.site, status.creator)} for status in call.page(statuses)
    ]


def _check_run(call: Call) -> CheckRun:
    return found(call.repo.check_runs.get(call.params["check_run_id"]))


def _write(call: Call, run: CheckRun) -> None:
    fields = call.fields
    for name in ("name", "details_url", "external_id", "actions"):
        if name in fields:
            setattr(run, name, fields[name])
    if "started_at" in fields:
        run.started_at = datetime.fromisoformat(fields["started_at"])
    # A completed run takes the write and keeps its result: the least helpful of GitHub's reported behaviours.
    if not run.conclusion:
        run.status = fields.get("status", run.status)
        if "conclusion" in fields:
            conclude(call.world, run, fields["conclusion"])
        if "completed_at" in fields:
            run.completed_at = datetime.fromisoformat(fields["completed_at"])
    if output := fields.get("output"):
        run.title, run.summary = output["title"], output["summary"]
        run.text = output.get("text", "").encode()[:MAX_OUTPUT_BYTES].decode(errors="ignore") or None
        run.annotations += output.get("annotations", [])
    call.repo.check_writes.append(
        CheckWrite(run.id, run.name, run.head_sha, run.status, run.conclusion, run.title, run.summary, call.world.now())
    )
