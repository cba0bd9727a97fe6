"""Environments, their protection rules, and deployments."""

from urllib.parse import quote

from bot.sandbox.clock import timestamp
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import user_json
from bot.sandbox.state.deployments import Deployment, DeploymentStatus, EnvironmentState
from bot.sandbox.state.repository import RepoState


def environment_name_json(repo: RepoState, environment: EnvironmentState) -> Json:
    name = quote(environment.name, safe="")
    return {
        "id": environment.id,
        "node_id": f"EN_{environment.id}",
        "name": environment.name,
        "url": f"{repo.url}/environments/{name}",
        "html_url": f"{repo.html_url}/deployments/activity_log?environments_filter={name}",
    }


def reviewers_json(repo: RepoState, environment: EnvironmentState) -> list[Json]:
    return [{"type": "User", "reviewer": user_json(repo.site, reviewer)} for reviewer in environment.reviewers]


def environment_json(repo: RepoState, environment: EnvironmentState) -> Json:
    """Apps' rules are not among its `protection_rules`: they have an endpoint of their own."""
    rule = {"id": environment.id, "node_id": f"GA_{environment.id}", "type": "required_reviewers"}
    reviewers = reviewers_json(repo, environment)
    return environment_name_json(repo, environment) | {
        "created_at": timestamp(environment.created_at),
        "updated_at": timestamp(environment.created_at),
        "protection_rules": [rule | {"reviewers": reviewers}] if reviewers else [],
    }


def rules_json(repo: RepoState, environment: EnvironmentState) -> list[Json]:
    return [
        {
            "id": rule_id,
            "node_id": f"GA_{rule_id}",
            "enabled": True,
            "app": {
                "id": app.id,
                "slug": app.slug,
                "node_id": f"A_{app.id}",
                "integration_url": f"{repo.site.api_url}/apps/{app.slug}",
            },
        }
        for app, rule_id in environment.rules.items()
    ]


def deployment_json(repo: RepoState, deployment: Deployment) -> Json:
    url = f"{repo.url}/deployments/{deployment.id}"
    return {
        "id": deployment.id,
        "node_id": f"DE_{deployment.id}",
        "url": url,
        "sha": deployment.sha,
        "ref": deployment.ref,
        "task": "deploy",
        "payload": {},
        "environment": deployment.environment,
        "description": None,
        "creator": user_json(repo.site, deployment.creator),
        "created_at": timestamp(deployment.created_at),
        "updated_at": timestamp(deployment.statuses[-1].created_at if deployment.statuses else deployment.created_at),
        "statuses_url": f"{url}/statuses",
        "repository_url": repo.url,
    }


def deployment_status_json(repo: RepoState, deployment: Deployment, status: DeploymentStatus) -> Json:
    url = f"{repo.url}/deployments/{deployment.id}"
    return {
        "id": status.id,
        "node_id": f"DES_{status.id}",
        "url": f"{url}/statuses/{status.id}",
        "state": status.state,
        "creator": user_json(repo.site, status.creator),
        "description": "",
        "environment": deployment.environment,
        "target_url": "",
        "created_at": timestamp(status.created_at),
        "updated_at": timestamp(status.created_at),
        "deployment_url": url,
        "repository_url": repo.url,
    }
