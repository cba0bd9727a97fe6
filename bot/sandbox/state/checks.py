"""Check runs, commit statuses and workflow runs."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from bot.sandbox.state.accounts import Account, App
from bot.sandbox.state.artifacts import Artifact

PASSING = frozenset({"success", "neutral", "skipped"})
WORST_FIRST = ("action_required", "failure", "timed_out", "cancelled", "stale", "success", "neutral", "skipped")


@dataclass(eq=False)
class CheckSuite:
    id: int
    app: App
    head_sha: str
    head_branch: str | None
    created_at: datetime


@dataclass
class Step:
    name: str
    conclusion: str | None = None


@dataclass(eq=False)
class CheckRun:
    """A check run. An Actions job is the same record, under the same id."""

    id: int
    suite: CheckSuite
    name: str
    started_at: datetime
    status: str = "queued"
    conclusion: str | None = None
    completed_at: datetime | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    details_url: str | None = None
    external_id: str = ""
    annotations: list[dict[str, Any]] = field(default_factory=list)
    actions: list[dict[str, str]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def head_sha(self) -> str:
        return self.suite.head_sha

    @property
    def passed(self) -> bool:
        """Whether it would satisfy a required check."""
        return self.conclusion in PASSING


@dataclass(frozen=True)
class CheckWrite:
    """A check run as one write by the App left it."""

    run_id: int
    name: str
    head_sha: str
    status: str
    conclusion: str | None
    title: str | None
    summary: str | None
    at: datetime

    @property
    def passed(self) -> bool:
        return self.conclusion in PASSING


@dataclass(frozen=True)
class CommitStatus:
    id: int
    sha: str
    context: str
    state: str
    creator: Account
    description: str | None
    target_url: str | None
    created_at: datetime


@dataclass(eq=False)
class RunAttempt:
    number: int
    triggering_actor: Account
    started_at: datetime
    updated_at: datetime
    status: str = "queued"
    conclusion: str | None = None
    jobs: list[CheckRun] = field(default_factory=list)


@dataclass(eq=False)
class WorkflowRunState:
    id: int
    number: int
    workflow_id: int
    name: str
    path: str
    event: str
    suite: CheckSuite
    actor: Account
    fork_owner: Account | None
    plan: dict[str, list[str]]
    """Job name to step names."""
    attempts: list[RunAttempt] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    searchable: bool = True
    environments: dict[str, str] = field(default_factory=dict)
    """Job name to the environment that it names."""
    makes_deployments: bool = True

    @property
    def latest(self) -> RunAttempt:
        return self.attempts[-1]


def worst_conclusion(runs: list[CheckRun]) -> str | None:
    """None while any run is unfinished."""
    conclusions = {run.conclusion for run in runs}
    return (
        None
        if None in conclusions
        else next((conclusion for conclusion in WORST_FIRST if conclusion in conclusions), None)
    )


def latest_per_suite(runs: list[CheckRun]) -> list[CheckRun]:
    """GitHub's `filter=latest`: names collapse within a suite, never across suites."""
    return list({(run.suite.id, run.name): run for run in runs}.values())
