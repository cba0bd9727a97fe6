"""Workflow runs and their jobs."""

from bot.sandbox.api.calls import ApiError, Call, Endpoints, found
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.checks import job_json, workflow_run_json
from bot.sandbox.state.checks import RunAttempt, WorkflowRunState

SEARCH_FILTERS = frozenset({"actor", "branch", "check_suite_id", "created", "event", "head_sha", "status"})
MAX_SEARCH_RESULTS = 1000

endpoints = Endpoints()


@endpoints.repo("GET", "/actions/runs", "actions")
def list_runs(call: Call) -> Json:
    """With a filter it is a search, whose index can lack a run."""
    query = call.query
    is_search = not SEARCH_FILTERS.isdisjoint(query)
    runs = [
        run
        for run in reversed(call.repo.workflow_runs.values())
        if (run.searchable or not is_search)
        and query.get("head_sha") in {None, run.suite.head_sha}
        and query.get("check_suite_id") in {None, str(run.suite.id)}
        and query.get("event") in {None, run.event}
        and query.get("branch") in {None, run.suite.head_branch}
        and query.get("status") in {None, run.latest.status, run.latest.conclusion}
    ]
    shown = call.page(runs[:MAX_SEARCH_RESULTS] if is_search else runs)
    page = [workflow_run_json(call.repo, run, run.latest) for run in shown]
    if query.get("exclude_pull_requests") == "true":
        page = [run | {"pull_requests": []} for run in page]
    return {"total_count": len(runs), "workflow_runs": page}


@endpoints.repo("GET", "/actions/runs/{run_id:int}", "actions")
def get_run(call: Call) -> Json:
    run = _run(call)
    return workflow_run_json(call.repo, run, run.latest)


@endpoints.repo("GET", "/actions/runs/{run_id:int}/attempts/{attempt:int}", "actions")
def get_attempt(call: Call) -> Json:
    return workflow_run_json(call.repo, _run(call), _attempt(call))


@endpoints.repo("GET", "/actions/runs/{run_id:int}/jobs", "actions")
def list_jobs(call: Call) -> Json:
    run = _run(call)
    return _jobs_json(call, run.attempts if call.query.get("filter") == "all" else [run.latest])


@endpoints.repo("GET", "/actions/runs/{run_id:int}/attempts/{attempt:int}/jobs", "actions")
def list_attempt_jobs(call: Call) -> Json:
    return _jobs_json(call, [_attempt(call)])


@endpoints.repo("GET", "/actions/jobs/{job_id:int}", "actions")
def get_job(call: Call) -> Json:
    job = found(call.repo.check_runs.get(call.params["job_id"]))
    for run in call.repo.workflow_runs.values():
        for attempt in run.attempts:
            if job in attempt.jobs:
                return job_json(call.repo, run, attempt, job)
    raise ApiError(404, "Not Found")


def _run(call: Call) -> WorkflowRunState:
    return found(call.repo.workflow_runs.get(call.params["run_id"]))


def _attempt(call: Call) -> RunAttempt:
    return found(next((attempt for attempt in _run(call).attempts if attempt.number == call.params["attempt"]), None))


def _jobs_json(call: Call, attempts: list[RunAttempt]) -> Json:
    run = _run(call)
    jobs = [(attempt, job) for attempt in attempts for job in attempt.jobs]
    page = [job_json(call.repo, run, attempt, job) for attempt, job in call.page(jobs)]
    return {"total_count": len(jobs), "jobs": page}
