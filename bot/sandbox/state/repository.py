"""One repository: its git data, conversations, checks and protection."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from bot.sandbox.diff import FileChange
from bot.sandbox.git import Commit, GitRepository
from bot.sandbox.state.accounts import Account, Installation
from bot.sandbox.state.checks import CheckRun, CheckSuite, CheckWrite, CommitStatus, WorkflowRunState
from bot.sandbox.state.conversations import IssueState, PullState
from bot.sandbox.state.deployments import Deployment, DeploymentRequest, EnvironmentState

MergeMethod = Literal["merge", "squash", "rebase"]


@dataclass
class Site:
    web_url: str
    api_url: str = ""
    blob_url: str = ""


@dataclass(frozen=True)
class RequiredCheck:
    context: str
    app_id: int | None
    classic: bool = False
    """Set in classic branch protection rather than a ruleset. Each has its own endpoint, blind to the other."""


@dataclass
class Protection:
    checks: list[RequiredCheck] = field(default_factory=list)
    strict: bool = False
    merge_queue: bool = False
    merge_method: MergeMethod = "merge"


@dataclass(frozen=True)
class Activity:
    """One move of a branch."""

    id: int
    branch: str
    before: str
    after: str
    type: str
    actor: Account
    at: datetime


@dataclass(eq=False)
class RepoState:
    id: int
    site: Site
    owner: Account
    name: str
    private: bool
    default_branch: str
    git: GitRepository
    created_at: datetime
    installation: Installation | None
    former_names: list[str] = field(default_factory=list)
    roles: dict[Account, str | None] = field(default_factory=dict)
    protection: dict[str, Protection] = field(default_factory=dict)
    issues: dict[int, IssueState] = field(default_factory=dict)
    suites: list[CheckSuite] = field(default_factory=list)
    check_runs: dict[int, CheckRun] = field(default_factory=dict)
    check_writes: list[CheckWrite] = field(default_factory=list)
    statuses: list[CommitStatus] = field(default_factory=list)
    workflow_runs: dict[int, WorkflowRunState] = field(default_factory=dict)
    has_pull_requests: bool = True
    pushed_at: datetime | None = None
    activity: list[Activity] = field(default_factory=list)
    pull_lookup_lag: timedelta = timedelta()
    environments: dict[str, EnvironmentState] = field(default_factory=dict)
    deployments: dict[int, Deployment] = field(default_factory=dict)
    deployment_requests: list[DeploymentRequest] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.site.api_url}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.site.web_url}/{self.full_name}"

    @property
    def pulls(self) -> list[PullState]:
        return [issue for issue in self.issues.values() if isinstance(issue, PullState)]

    @property
    def open_pulls(self) -> list[PullState]:
        return [pull for pull in self.pulls if not pull.closed_at]

    def role_of(self, account: Account) -> str | None:
        return self.roles.get(account, account.role)

    def runs_on(self, sha: str) -> list[CheckRun]:
        """Oldest first."""
        return [run for run in self.check_runs.values() if run.head_sha == sha]

    def runs_in(self, suite: CheckSuite) -> list[CheckRun]:
        return [run for run in self.check_runs.values() if run.suite is suite]

    def requests_of(self, run: WorkflowRunState) -> list[DeploymentRequest]:
        """Of every attempt, oldest first."""
        return [request for request in self.deployment_requests if request.run is run]

    def statuses_on(self, sha: str) -> dict[str, CommitStatus]:
        """The newest status of each context, which GitHub compares without case."""
        return {status.context.lower(): status for status in self.statuses if status.sha == sha}

    def target_tip(self, pull: PullState) -> str:
        """What the pull request is compared with: the live tip while it is open."""
        return pull.base_sha if pull.closed_at else self.git.branches.get(pull.base_ref, pull.base_sha)

    def commits_of(self, pull: PullState) -> list[Commit]:
        return self.git.between(self.target_tip(pull), pull.head_sha)

    def changes_of(self, pull: PullState) -> list[FileChange]:
        return self.git.diff(self.git.merge_base(self.target_tip(pull), pull.head_sha), pull.head_sha)

    def conflicts(self, pull: PullState) -> bool:
        return self.git.merged(self.target_tip(pull), pull.head_sha) is None
