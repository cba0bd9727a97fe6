"""Check runs, suites, statuses, workflow runs and jobs."""

from datetime import datetime

from bot.sandbox.clock import timestamp
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import app_json, minimal_repository_json, user_json
from bot.sandbox.payloads.commits import simple_commit_json
from bot.sandbox.payloads.conversations import pull_id
from bot.sandbox.state.artifacts import Artifact
from bot.sandbox.state.checks import (
    CheckRun,
    CheckSuite,
    CommitStatus,
    RunAttempt,
    WorkflowRunState,
    latest_per_suite,
    worst_conclusion,
)
from bot.sandbox.state.repository import RepoState


def matching_pulls_json(repo: RepoState, suite: CheckSuite) -> list[Json]:
    """Open pull requests on that commit or branch, never forks, with the SHAs they have now rather than then."""
    home = {"id": repo.id, "name": repo.name, "url": repo.url}
    return [
        {
            "id": pull_id(pull),
            "number": pull.number,
            "url": f"{repo.url}/pulls/{pull.number}",
            "head": {"ref": pull.head_ref, "sha": pull.head_sha, "repo": home},
            "base": {"ref": pull.base_ref, "sha": pull.base_sha, "repo": home},
        }
        for pull in repo.open_pulls
        if not pull.fork_owner and (pull.head_sha == suite.head_sha or pull.head_ref == suite.head_branch)
    ]


def suite_json(repo: RepoState, suite: CheckSuite) -> Json:
    runs = latest_per_suite(repo.runs_in(suite))
    conclusion = worst_conclusion(runs)
    return {
        "id": suite.id,
        "node_id": f"CS_{suite.id}",
        "url": f"{repo.url}/check-suites/{suite.id}",
        "head_sha": suite.head_sha,
        "head_branch": suite.head_branch,
        "status": "completed" if conclusion else "in_progress" if runs else "queued",
        "conclusion": conclusion,
        "app": app_json(repo.site, suite.app),
        "pull_requests": matching_pulls_json(repo, suite),
        "created_at": timestamp(suite.created_at),
    }


def check_run_json(repo: RepoState, run: CheckRun) -> Json:
    return {
        "id": run.id,
        "node_id": f"CR_{run.id}",
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "url": f"{repo.url}/check-runs/{run.id}",
        "html_url": (run.steps and run.details_url) or f"{repo.html_url}/runs/{run.id}",
        "details_url": run.details_url or f"{repo.site.web_url}/apps/{run.suite.app.slug}",
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": timestamp(run.started_at),
        "completed_at": timestamp(run.completed_at),
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": len(run.annotations),
            "annotations_url": f"{repo.url}/check-runs/{run.id}/annotations",
        },
        "check_suite": {"id": run.suite.id},
        "app": app_json(repo.site, run.suite.app),
        "pull_requests": matching_pulls_json(repo, run.suite),
    }


def status_json(status: CommitStatus) -> Json:
    """It has no `creator`: the combined status does not say who posted each one."""
    return {
        "id": status.id,
        "context": status.context,
        "state": status.state,
        "description": status.description,
        "target_url": status.target_url,
        "avatar_url": f"https://avatars.githubusercontent.com/u/{status.creator.id}?v=4",
        "created_at": timestamp(status.created_at),
        "updated_at": timestamp(status.created_at),
    }


def run_page_url(repo: RepoState, run: WorkflowRunState) -> str:
    return f"{repo.html_url}/actions/runs/{run.id}"


def workflow_run_json(repo: RepoState, run: WorkflowRunState, attempt: RunAttempt) -> Json:
    url = f"{repo.url}/actions/runs/{run.id}"
    commit = repo.git.commits[run.suite.head_sha]
    return {
        "id": run.id,
        "node_id": f"WFR_{run.id}",
        "name": run.name,
        "display_title": commit.message.partition("\n")[0],
        "path": run.path,
        "event": run.event,
        "workflow_id": run.workflow_id,
        "run_number": run.number,
        "run_attempt": attempt.number,
        "check_suite_id": run.suite.id,
        "head_sha": commit.sha,
        "head_branch": run.suite.head_branch,
        "head_commit": simple_commit_json(commit),
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "url": url,
        "html_url": run_page_url(repo, run),
        "jobs_url": f"{url}/jobs",
        "previous_attempt_url": f"{url}/attempts/{attempt.number - 1}" if attempt.number > 1 else None,
        "created_at": timestamp(run.suite.created_at),
        "run_started_at": timestamp(attempt.started_at),
        "updated_at": timestamp(attempt.updated_at),
        "actor": user_json(repo.site, run.actor),
        "triggering_actor": user_json(repo.site, attempt.triggering_actor),
        "pull_requests": matching_pulls_json(repo, run.suite),
        "referenced_workflows": [],
        "repository": minimal_repository_json(repo),
        "head_repository": minimal_repository_json(repo, run.fork_owner),
    }


def job_json(repo: RepoState, run: WorkflowRunState, attempt: RunAttempt, job: CheckRun) -> Json:
    ran = job.status not in {"queued", "waiting"} and job.conclusion != "skipped" and bool(job.steps)
    times = {"started_at": timestamp(job.started_at), "completed_at": timestamp(job.completed_at)}
    steps = [
        {"name": step.name, "number": number, "status": job.status, "conclusion": step.conclusion, **times}
        for number, step in enumerate(job.steps if ran else [], start=1)
    ]
    return times | {
        "id": job.id,
        "node_id": f"CR_{job.id}",
        "name": job.name,
        "run_id": run.id,
        "run_attempt": attempt.number,
        "workflow_name": run.name,
        "head_sha": job.head_sha,
        "head_branch": run.suite.head_branch,
        "status": job.status,
        "conclusion": job.conclusion,
        "created_at": timestamp(attempt.started_at),
        "url": f"{repo.url}/actions/jobs/{job.id}",
        "html_url": f"{run_page_url(repo, run)}/job/{job.id}",
        "run_url": f"{repo.url}/actions/runs/{run.id}",
        "check_run_url": f"{repo.url}/check-runs/{job.id}",
        "steps": steps,
        "labels": ["ubuntu-latest"] if job.steps else [],
        "runner_name": "GitHub Actions 1" if ran else None,
    }


def artifact_json(repo: RepoState, run: WorkflowRunState, artifact: Artifact, now: datetime) -> Json:
    """It names no job, attempt or uploader."""
    url = f"{repo.url}/actions/artifacts/{artifact.id}"
    return {
        "id": artifact.id,
        "node_id": f"AR_{artifact.id}",
        "name": artifact.name,
        "size_in_bytes": artifact.size,
        "digest": artifact.digest,
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": artifact.expires_at <= now,
        "created_at": timestamp(artifact.created_at),
        "updated_at": timestamp(artifact.created_at),
        "expires_at": timestamp(artifact.expires_at),
        "workflow_run": {
            "id": run.id,
            "repository_id": repo.id,
            "head_repository_id": minimal_repository_json(repo, run.fork_owner)["id"],
            "head_branch": run.suite.head_branch or "",
            "head_sha": run.suite.head_sha,
        },
    }
