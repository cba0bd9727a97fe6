"""Environments, deployments, and jobs that wait to deploy."""

from dataclasses import dataclass, field
from datetime import datetime

from bot.sandbox.state.accounts import Account, App
from bot.sandbox.state.checks import CheckRun, WorkflowRunState


@dataclass(eq=False)
class EnvironmentState:
    id: int
    name: str
    created_at: datetime
    rules: dict[App, int]
    """The Apps whose protection rules are enabled, with each rule's id."""
    reviewers: list[Account]


@dataclass(frozen=True)
class DeploymentStatus:
    id: int
    state: str
    creator: Account
    created_at: datetime


@dataclass(eq=False)
class Deployment:
    id: int
    environment: str
    sha: str
    ref: str
    creator: Account
    created_at: datetime
    statuses: list[DeploymentStatus] = field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    by: Account
    state: str
    """`approved` or `rejected`; `pending` for a status report."""
    comment: str


@dataclass(eq=False)
class DeploymentRequest:
    """One job's passage through an environment's protection."""

    run: WorkflowRunState
    job: CheckRun
    environment: EnvironmentState
    deployment: Deployment | None
    answers: list[Answer] = field(default_factory=list)

    @property
    def is_waiting(self) -> bool:
        return self.job.status == "waiting"

    @property
    def is_approved(self) -> bool:
        """By every App's rule, and by one of the reviewers if there are any."""
        approvers = {answer.by for answer in self.answers if answer.state == "approved"}
        rules, reviewers = self.environment.rules, self.environment.reviewers
        return all(app.bot in approvers for app in rules) and not (reviewers and approvers.isdisjoint(reviewers))

    def awaits(self, account: Account) -> bool:
        asked = [*self.environment.reviewers, *(app.bot for app in self.environment.rules)]
        has_decided = any(answer.by is account and answer.state != "pending" for answer in self.answers)
        return self.is_waiting and account in asked and not has_decided
