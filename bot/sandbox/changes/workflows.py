"""The life of a GitHub Actions run."""

import io
import zipfile
from collections.abc import Mapping
from datetime import timedelta

from bot.sandbox.changes.announce import announce
from bot.sandbox.changes.checks import add_check_run, add_suite, announce_new_run, announce_run, conclude
from bot.sandbox.changes.deployments import add_deployment_status, request_deployment
from bot.sandbox.payloads.checks import run_page_url, workflow_run_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.artifacts import Artifact, digest_of
from bot.sandbox.state.checks import CheckRun, RunAttempt, Step, WorkflowRunState, worst_conclusion
from bot.sandbox.state.deployments import Answer, DeploymentRequest
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World

FIRST_STEPS = ("Set up job", "Run actions/checkout@v4")
LAST_STEP = "Complete job"
UNPAID = (
    "The job was not started because recent account payments have failed or your spending limit needs to be increased."
)
DEPLOYMENT_STATES = {"success": "success", "failure": "failure"}
RETENTION = timedelta(days=90)

Contents = Mapping[str, str | bytes] | bytes
"""The files to zip, by path, or else the very bytes to serve."""


def add_workflow_run(
    world: World,
    repo: RepoState,
    plan: dict[str, list[str]],
    *,
    name: str,
    path: str,
    event: str,
    sha: str,
    branch: str | None,
    actor: Account,
    fork_owner: Account | None = None,
) -> "Workflow":
    earlier = [run for run in repo.workflow_runs.values() if run.path == path]
    workflow_id = earlier[0].workflow_id if earlier else world.next_id("workflow")
    suite = add_suite(world, repo, world.actions_app, sha, branch)
    run_id, number = world.next_id("run"), len(earlier) + 1
    run = WorkflowRunState(run_id, number, workflow_id, name, path, event, suite, actor, fork_owner, plan)
    repo.workflow_runs[run.id] = run
    return Workflow(world, repo, run)


class Workflow:
    def __init__(self, world: World, repo: RepoState, run: WorkflowRunState) -> None:
        self._world = world
        self.repo = repo
        self.run = run

    @property
    def held(self) -> bool:
        return self.run.latest.conclusion == "action_required"

    def hold(self) -> None:
        """Waiting for approval looks like a finished run with no jobs."""
        attempt = self._add_attempt(self.run.actor)
        attempt.status, attempt.conclusion = "completed", "action_required"
        self._announce("requested")
        self._announce("completed")

    def queue(self, actor: Account, *, keep: Mapping[str, CheckRun] | None = None) -> None:
        """Starts an attempt. Jobs in `keep` are copied with their results, as in "Re-run failed jobs"."""
        attempt = self._add_attempt(actor)
        if keep is None:
            self.run.artifacts.clear()
        # GitHub sends no `requested` for a re-run.
        if attempt.number == 1:
            self._announce("requested")
        for name, steps in self.run.plan.items():
            job = add_check_run(self._world, self.repo, self.run.suite, name)
            job.details_url = f"{run_page_url(self.repo, self.run)}/job/{job.id}"
            job.steps = [Step(step) for step in (*FIRST_STEPS, *steps, LAST_STEP)]
            if kept := (keep or {}).get(name):
                job.status, job.conclusion, job.steps = kept.status, kept.conclusion, kept.steps
                job.started_at, job.completed_at = kept.started_at, kept.completed_at
            attempt.jobs.append(job)
        for job in attempt.jobs:
            announce_new_run(self._world, self.repo, job, actor)

    def start(self) -> None:
        attempt = self.run.latest
        if attempt.status != "queued":
            return
        for job in attempt.jobs:
            job.status = "completed" if job.conclusion else "in_progress"
            if not job.conclusion and job.name in self.run.environments:
                request = request_deployment(self._world, self.repo, self.run, job)
                job.status = "in_progress" if request.is_approved else "waiting"
                self._set_deployment_state(job, "in_progress" if request.is_approved else "pending")
        self._resume()

    def answer(self, request: DeploymentRequest, answer: Answer) -> None:
        request.answers.append(answer)
        if answer.state == "rejected":
            self.finish_jobs({request.job.name: "failure"})
        elif request.is_approved:
            self.release(request)

    def release(self, request: DeploymentRequest) -> None:
        request.job.status = "in_progress"
        self._set_deployment_state(request.job, "in_progress")
        self._resume()

    def finish_jobs(self, conclusions: Mapping[str, str], steps: Mapping[str, str] | None = None) -> None:
        """Ends those jobs, and the run with the last of them. `steps` overrides single steps' conclusions."""
        self.start()
        attempt = self.run.latest
        unfinished = {job.name: job for job in attempt.jobs if not job.conclusion}
        for name, conclusion in conclusions.items():
            if name not in unfinished:
                raise ValueError(f"This run has no unfinished job named {name}")
            job = unfinished[name]
            if job.status == "waiting":
                if conclusion == "success":
                    raise ValueError(f"The job {name} is still waiting for its environment")
                job.steps = []
            conclude(self._world, job, conclusion)
            for step in job.steps:
                # A job goes wrong in the last step of its own.
                outcome = "success" if step is not job.steps[-2] else conclusion.replace("timed_out", "cancelled")
                step.conclusion = (steps or {}).get(step.name, outcome)
            self._set_deployment_state(job, DEPLOYMENT_STATES.get(conclusion, "error"))
            announce_run(self._world, self.repo, job, "completed", attempt.triggering_actor)
        # A check that a job posted has no page in the run, and no part in its result.
        if result := worst_conclusion([job for job in attempt.jobs if job.details_url]):
            self.end(result)
        elif not any(job.status == "waiting" for job in attempt.jobs):
            attempt.status = "in_progress"

    def finish(self, conclusion: str, steps: Mapping[str, str] | None = None) -> None:
        if self.run.latest.conclusion:
            raise ValueError("This run is not running; approve or re-run it first")
        self.finish_jobs({job.name: conclusion for job in self.run.latest.jobs if not job.conclusion}, steps)

    def stop_for_billing(self) -> None:
        """Each job fails with no steps and no runner. Only an annotation says why."""
        attempt = self.run.latest
        for job in attempt.jobs:
            place = {"path": ".github", "start_line": 1, "end_line": 1}
            job.steps, job.annotations = [], [place | {"annotation_level": "failure", "message": UNPAID}]
            conclude(self._world, job, "failure")
            announce_run(self._world, self.repo, job, "completed", attempt.triggering_actor)
        self.end("failure")

    def end(self, conclusion: str) -> None:
        self.run.latest.status, self.run.latest.conclusion = "completed", conclusion
        self._announce("completed")

    def upload(self, name: str, contents: Contents, *, archive: bool = True) -> Artifact:
        content, now = contents if isinstance(contents, bytes) else _zipped(contents), self._world.now()
        kind = "application/zip" if archive else "application/octet-stream"
        artifact_id = self._world.next_id("artifact")
        artifact = Artifact(artifact_id, name, content, kind, len(content), digest_of(content), now, now + RETENTION)
        self.run.artifacts.append(artifact)
        return artifact

    def _resume(self) -> None:
        """No webhook says that a run is waiting."""
        attempt = self.run.latest
        statuses = {job.status for job in attempt.jobs}
        if "in_progress" in statuses or "waiting" not in statuses:
            attempt.status = "in_progress"
            self._announce("in_progress")
        if "waiting" in statuses:
            attempt.status = "waiting"

    def _set_deployment_state(self, job: CheckRun, state: str) -> None:
        for request in self.repo.requests_of(self.run):
            if request.job is job and request.deployment:
                add_deployment_status(self._world, self.repo, request.deployment, state, request.deployment.creator)

    def _add_attempt(self, actor: Account) -> RunAttempt:
        now = self._world.now()
        self.run.attempts.append(RunAttempt(len(self.run.attempts) + 1, actor, now, now))
        return self.run.latest

    def _announce(self, action: str) -> None:
        run = self.run
        run.latest.updated_at = self._world.now()
        announce(
            self._world,
            self.repo,
            f"workflow_run.{action}",
            run.latest.triggering_actor,
            workflow_run=workflow_run_json(self.repo, run, run.latest),
            workflow={"id": run.workflow_id, "name": run.name, "path": run.path, "state": "active"},
        )


def _zipped(files: Mapping[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
