"""Environments, deployments, and the callback of a deployment protection rule."""

from bot.sandbox.api.calls import ApiError, Call, Endpoints, Reply, found, invalid
from bot.sandbox.changes.workflows import Workflow
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import user_json
from bot.sandbox.payloads.deployments import (
    deployment_json,
    deployment_status_json,
    environment_json,
    environment_name_json,
    reviewers_json,
    rules_json,
)
from bot.sandbox.state.deployments import Answer, DeploymentRequest

MAX_REPORTS = 10
MAX_COMMENT_LENGTH = 1024

endpoints = Endpoints()


@endpoints.repo("GET", "/environments", "actions")
def list_environments(call: Call) -> Json:
    environments = list(call.repo.environments.values())
    page = [environment_json(call.repo, environment) for environment in call.page(environments)]
    return {"total_count": len(environments), "environments": page}


@endpoints.repo("GET", "/environments/{name:path}/deployment_protection_rules", "actions")
def list_rules(call: Call) -> Json:
    rules = rules_json(call.repo, found(call.repo.environments.get(call.params["name"])))
    return {"total_count": len(rules), "custom_deployment_protection_rules": rules}


@endpoints.repo("GET", "/deployments", "deployments")
def list_deployments(call: Call) -> list[Json]:
    deployments = [
        deployment
        for deployment in reversed(call.repo.deployments.values())
        if all(call.query.get(name) in {None, getattr(deployment, name)} for name in ("environment", "sha", "ref"))
    ]
    return [deployment_json(call.repo, deployment) for deployment in call.page(deployments)]


@endpoints.repo("GET", "/deployments/{deployment_id:int}/statuses", "deployments")
def list_statuses(call: Call) -> list[Json]:
    deployment = found(call.repo.deployments.get(call.params["deployment_id"]))
    return [deployment_status_json(call.repo, deployment, status) for status in call.page(deployment.statuses[::-1])]


@endpoints.repo("GET", "/actions/runs/{run_id:int}/pending_deployments", "actions")
def list_pending(call: Call) -> list[Json]:
    """It does not say which rule is waiting."""
    return [
        {
            "environment": environment_name_json(call.repo, environment),
            "wait_timer": 0,
            "wait_timer_started_at": None,
            "current_user_can_approve": False,
            "reviewers": reviewers_json(call.repo, environment),
        }
        for environment in dict.fromkeys(request.environment for request in _requests(call) if request.is_waiting)
    ]


@endpoints.repo("GET", "/actions/runs/{run_id:int}/approvals", "actions")
def list_approvals(call: Call) -> list[Json]:
    """Those of earlier attempts too, with nothing to tell them apart."""
    return [
        {
            "environments": [environment_name_json(call.repo, request.environment)],
            "state": answer.state,
            "user": user_json(call.repo.site, answer.by),
            "comment": answer.comment,
        }
        for request in _requests(call)
        for answer in request.answers
    ]


@endpoints.repo("POST", "/actions/runs/{run_id:int}/deployment_protection_rule", "deployments")
def answer_request(call: Call) -> Reply:
    """It answers whatever waits now, which may be a re-run.

    Whether a decision's comment is under the limits on status reports is not documented. Here it is.
    """
    bot, fields = call.world.own_app.bot, call.fields
    name, comment = fields.get("environment_name"), fields.get("comment", "")
    if not isinstance(name, str) or not isinstance(comment, str) or not (comment or "state" in fields):
        raise invalid('"environment_name", and "state" or "comment", must be supplied.')
    if fields.get("state", "approved") not in ("approved", "rejected"):
        raise invalid(f"{fields['state']} is not a member of ['approved', 'rejected'].")
    if len(comment) > MAX_COMMENT_LENGTH:
        raise invalid(f'Only {MAX_COMMENT_LENGTH} characters are allowed in "comment".')
    requests = [request for request in _requests(call) if request.environment.name == name and request.awaits(bot)]
    if not requests:
        raise ApiError(422, "No pending custom deployment requests in this workflow run to approve or reject")
    if comment and any(sum(answer.by is bot for answer in request.answers) >= MAX_REPORTS for request in requests):
        raise invalid(f"A deployment takes at most {MAX_REPORTS} status reports.")
    for request in requests:
        Workflow(call.world, call.repo, request.run).answer(
            request, Answer(bot, fields.get("state", "pending"), comment)
        )
    return Reply(b"", 204)


def _requests(call: Call) -> list[DeploymentRequest]:
    return call.repo.requests_of(found(call.repo.workflow_runs.get(call.params["run_id"])))
