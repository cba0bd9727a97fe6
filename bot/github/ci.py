"""Reads a commit's workflow runs, check runs and statuses."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal

from bot.gate.ci.checks import ACTIONS, CHECK_NAME
from bot.gate.facts import Ci, Job, Pull, WorkflowRun
from bot.github import shapes
from bot.github.client import Params
from bot.github.repository import RepositoryApi, read_file
from bot.workflows.drafts import may_skip_for_a_draft

_ACTIONS_APP_ID = 15368  # on github.com
_RUN_LINK = re.compile(r"/(?:actions/runs/(?P<run>\d{1,18})|runs/(?P<check>\d{1,18}))(?:[/?#]\S*)?", re.IGNORECASE)
_JOB_LINK = re.compile(r"/actions/runs/(?P<run>\d{1,18})/jobs?/(?P<job>\d{1,18})")
_MOST_ATTEMPTS = 10

Failure = Literal["failed", "never_failed", "missing"]


async def read_ci(api: RepositoryApi, sha: str) -> Ci:
    listed, checks, statuses = await asyncio.gather(
        list_runs(api, sha),
        api.get_all(f"commits/{sha}/check-runs", within="check_runs"),
        # The combined status would not say who posted each.
        api.get_all(f"commits/{sha}/statuses"),
    )
    checks = [raw for raw in checks if (raw.get("app") or {}).get("id") != api.installation.app.id]
    # The list of runs is a search, which can lack one. Its jobs' checks still lead to it.
    omitted = {run for raw in checks if (run := _run_of(raw))} - {run.id for run in listed}
    found = await asyncio.gather(*(_run(api, run, sha) for run in omitted))
    bare = sorted([*listed, *filter(None, found)], key=lambda run: run.id, reverse=True)
    # Jobs are read with their steps. What a job posted is listed as one too, in whichever run is the oldest.
    known = {run.id for run in bare}
    others = [raw for raw in checks if _run_of(raw) not in known]
    runs = await asyncio.gather(*(_with_jobs(api, run, sha, bare, {raw["id"] for raw in others}) for run in bare))
    jobs = {job.url.rpartition("/")[2] for run in runs for job in run.jobs}
    posted = [*(shapes.check_run(raw) for raw in others if str(raw["id"]) not in jobs), *map(shapes.status, statuses)]
    actions = next((raw["app"]["id"] for raw in checks if _is_from_actions(raw)), _ACTIONS_APP_ID)
    return Ci(tuple(runs), tuple(posted), actions)


async def list_runs(api: RepositoryApi, sha: str) -> tuple[WorkflowRun, ...]:
    """Without their jobs."""
    return tuple(map(shapes.workflow_run, await api.get_all("actions/runs", {"head_sha": sha}, within="workflow_runs")))


def _is_from_actions(check: shapes.Json) -> bool:
    return (check.get("app") or {}).get("slug") == ACTIONS


def _run_of(check: shapes.Json) -> int | None:
    """The run whose job this check is. A job's check links to its own page there."""
    link = _JOB_LINK.search(check.get("details_url") or "") if _is_from_actions(check) else None
    return int(link["run"]) if link and int(link["job"]) == check["id"] else None


async def _run(api: RepositoryApi, run: int, sha: str) -> WorkflowRun | None:
    raw = await api.find(f"actions/runs/{run}")
    return shapes.workflow_run(raw) if raw is not None and raw["head_sha"] == sha else None


async def _with_jobs(
    api: RepositoryApi, run: WorkflowRun, sha: str, runs: Sequence[WorkflowRun], posted: set[int]
) -> WorkflowRun:
    if run.is_an_agents or run.result == "held":
        return run
    jobs = await _jobs(api, run, posted)
    has_twin = any(other.path == run.path and other.event != run.event for other in runs)
    if has_twin and run.attempt > 1 and {"cancelled", "skipped"} & {run.result, *(job.result for job in jobs)}:
        failed = {job.name for job in await _jobs(api, run, posted, {"filter": "all"}) if job.has_failed}
        run = replace(run, failed_before=tuple(sorted(failed)))
    skipped = tuple(job.name for job in jobs if job.result == "skipped")
    is_in_doubt = run.event == "pull_request" and skipped
    text = await read_file(api.installation, api.repository.name, run.path, sha) if is_in_doubt else None
    if text is None or await asyncio.to_thread(may_skip_for_a_draft, text, skipped):
        return replace(run, jobs=jobs)
    return replace(run, jobs=jobs, may_skip_drafts=False, is_blind_to_drafts="jobs" in text)


async def _jobs(
    api: RepositoryApi, run: WorkflowRun, posted: set[int], params: Params | None = None
) -> tuple[Job, ...]:
    listed = await api.get_all(f"actions/runs/{run.id}/jobs", params, within="jobs")
    return tuple(shapes.job(raw) for raw in listed if raw["id"] not in posted or _must_be_kept(raw))


def _must_be_kept(job: shapes.Json) -> bool:
    """GitHub does not document a job's link. Should it change, a job that did not run must not pass for a report."""
    return bool(job.get("steps")) or job["status"] == "waiting" or job.get("conclusion") in ("skipped", "cancelled")


async def check_failure(api: RepositoryApi, url: str) -> Failure | None:
    """Whether the run at this link ever failed. None if it is hosted elsewhere, or has yet to finish."""
    home = api.repository.url
    link = _RUN_LINK.fullmatch(url[len(home) :]) if url.lower().startswith(home.lower()) else None
    if link is None:
        return None
    latest = await api.find(f"actions/runs/{link['run']}" if link["run"] else f"check-runs/{link['check']}")
    if latest is None:
        return "missing"
    earlier = range(1, latest.get("run_attempt", 1))[-_MOST_ATTEMPTS:]
    attempts = await asyncio.gather(*(api.get(f"actions/runs/{link['run']}/attempts/{n}") for n in earlier))
    results = {shapes.run_result(raw) for raw in (latest, *attempts)}
    return "failed" if "failure" in results else None if "running" in results else "never_failed"


async def own_green_at(api: RepositoryApi, pull: Pull, moment: datetime) -> tuple[datetime, str] | None:
    """When it was written, and its outcome, if this App's check for this pull request was green at that moment."""
    params: Params = {"check_name": CHECK_NAME, "app_id": api.installation.app.id, "filter": "all"}
    runs = await api.get_all(f"commits/{pull.head}/check-runs", params, within="check_runs")
    begun = [raw for raw in runs if raw.get("started_at") and shapes.moment(raw["started_at"]) <= moment]
    last: shapes.Json = max(begun, key=lambda raw: raw["id"], default={})
    number, _, outcome = (last.get("external_id") or "").partition(" ")
    if (last.get("conclusion"), number) != ("success", str(pull.number)) or not (outcome and last["completed_at"]):
        return None
    at = shapes.moment(last["completed_at"])
    return (at, outcome) if at <= moment else None
