"""Changes to check suites, check runs and commit statuses."""

from typing import Any

from bot.sandbox.changes.announce import announce
from bot.sandbox.payloads.checks import check_run_json, status_json, suite_json
from bot.sandbox.payloads.commits import commit_json, simple_commit_json
from bot.sandbox.state.accounts import Account, App
from bot.sandbox.state.checks import CheckRun, CheckSuite, CommitStatus, latest_per_suite
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World


def find_suite(repo: RepoState, app: App, sha: str) -> CheckSuite | None:
    """The App's oldest suite on the commit, which is where a run made through the API lands."""
    return next((suite for suite in repo.suites if suite.app is app and suite.head_sha == sha), None)


def add_suite(world: World, repo: RepoState, app: App, sha: str, branch: str | None = None) -> CheckSuite:
    branch = branch or next((name for name, tip in repo.git.branches.items() if tip == sha), None)
    repo.suites.append(CheckSuite(world.next_id("suite"), app, sha, branch, world.now()))
    return repo.suites[-1]


def add_check_run(world: World, repo: RepoState, suite: CheckSuite, name: str) -> CheckRun:
    run = CheckRun(world.next_id("check"), suite, name, world.now())
    repo.check_runs[run.id] = run
    return run


def conclude(world: World, run: CheckRun, conclusion: str) -> None:
    run.status, run.conclusion, run.completed_at = "completed", conclusion, world.now()


def announce_suite(world: World, repo: RepoState, suite: CheckSuite, action: str, sender: Account) -> None:
    payload = suite_json(repo, suite) | {"head_commit": simple_commit_json(repo.git.commits[suite.head_sha])}
    announce(world, repo, f"check_suite.{action}", sender, check_suite=payload)


def announce_run(world: World, repo: RepoState, run: CheckRun, action: str, sender: Account, **fields: Any) -> None:
    payload = check_run_json(repo, run) | {"check_suite": suite_json(repo, run.suite)}
    announce(world, repo, f"check_run.{action}", sender, check_run=payload, **fields)
    if action == "completed" and all(latest.conclusion for latest in latest_per_suite(repo.runs_in(run.suite))):
        announce_suite(world, repo, run.suite, "completed", sender)


def announce_new_run(world: World, repo: RepoState, run: CheckRun, sender: Account) -> None:
    announce_run(world, repo, run, "created", sender)
    if run.conclusion:
        announce_run(world, repo, run, "completed", sender)


def add_status(world: World, repo: RepoState, status: CommitStatus) -> None:
    repo.statuses.append(status)
    branches = [
        {"name": name, "commit": {"sha": tip, "url": f"{repo.url}/commits/{tip}"}, "protected": name in repo.protection}
        for name, tip in repo.git.branches.items()
        if tip == status.sha
    ]
    commit = commit_json(world, repo, repo.git.commits[status.sha])
    fields = status_json(status) | {"sha": status.sha, "name": repo.full_name, "commit": commit, "branches": branches}
    announce(world, repo, "status", status.creator, **fields)
