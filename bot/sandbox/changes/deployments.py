"""Making deployments, and asking the App whether a job may deploy."""

from bot.sandbox.changes.announce import announce
from bot.sandbox.payloads.deployments import deployment_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.checks import CheckRun, WorkflowRunState
from bot.sandbox.state.deployments import Deployment, DeploymentRequest, DeploymentStatus
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World


def add_deployment(world: World, repo: RepoState, environment: str, sha: str, ref: str, creator: Account) -> Deployment:
    deployment = Deployment(world.next_id("deployment"), environment, sha, ref, creator, world.now())
    repo.deployments[deployment.id] = deployment
    return deployment


def add_deployment_status(world: World, repo: RepoState, deployment: Deployment, state: str, creator: Account) -> None:
    """A success makes the environment's other successes `inactive`, so the newest status does not tell the past."""
    for other in repo.deployments.values() if state == "success" else ():
        if other.environment == deployment.environment and other.statuses and other.statuses[-1].state == "success":
            add_deployment_status(world, repo, other, "inactive", creator)
    deployment.statuses.append(DeploymentStatus(world.next_id("deployment_status"), state, creator, world.now()))


def request_deployment(world: World, repo: RepoState, run: WorkflowRunState, job: CheckRun) -> DeploymentRequest:
    environment, actor = repo.environments[run.environments[job.name]], run.latest.triggering_actor
    sha, ref = run.suite.head_sha, run.suite.head_branch or run.suite.head_sha
    deployment = add_deployment(world, repo, environment.name, sha, ref, actor) if run.makes_deployments else None
    request = DeploymentRequest(run, job, environment, deployment)
    repo.deployment_requests.append(request)
    if world.own_app in environment.rules:
        announce(
            world,
            repo,
            "deployment_protection_rule.requested",
            actor,
            environment=environment.name,
            event=run.event,
            sha=sha,
            ref=ref,
            deployment_callback_url=f"{repo.url}/actions/runs/{run.id}/deployment_protection_rule",
            deployment=deployment_json(repo, deployment) if deployment else None,
            pull_requests=[],
        )
    return request
