"""What is true of a pull request right now, as read from GitHub or from git."""

import hashlib
import json
import re
from dataclasses import field
from datetime import datetime
from functools import cached_property
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.model import NamedCheck
from bot.contract.patterns import SubmodulePath
from bot.contract.regex import regex
from bot.gate.people import BYSTANDER_APPS, Actor
from bot.testsuite.reports.model import ErrorKind, Totals
from bot.testsuite.reports.summary import Named, NotPassed
from bot.workflows.narrowing import Selection
from bot.workflows.steps import Step

SHA_DIGITS = 12  # in a command to paste
_AGENTS_RUNS = ("dynamic/copilot-swe-agent/", "dynamic/agents/")  # the paths of hosted agents' own runs
_BYSTANDERS_RUNS = tuple(f"dynamic/agents/{app}" for app in BYSTANDER_APPS)
_SUBMODULE_LINE = regex(r"^[+-]Subproject commit [0-9a-f]{40,64}$", re.MULTILINE)

CheckResult = Literal["success", "failure", "running", "held", "cancelled", "skipped"]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def is_coding_path(path: str) -> bool:
    return path.startswith(_AGENTS_RUNS) and not path.startswith(_BYSTANDERS_RUNS)


class Repository(Frozen):
    id: int
    name: str
    installation: int
    default_branch: str
    private: bool
    url: str


class Issue(Frozen):
    repository: Repository
    number: int
    title: str
    body: str
    author: Actor
    created_at: datetime
    assignees: tuple[Actor, ...] = ()
    is_open: bool = True
    has_comments: bool = True


class Pull(Frozen):
    repository: Repository
    number: int
    title: str
    body: str
    author: Actor
    head: str
    branch: str
    target: str
    created_at: datetime
    updated_at: datetime
    draft: bool = False
    labels: tuple[str, ...] = ()
    assignees: tuple[Actor, ...] = ()
    conflicted: bool = False
    closed_at: datetime | None = None
    merged_by: Actor | None = None
    merge_commit: str | None = None
    stack_base: str | None = None
    reviewers: tuple[str, ...] = ()  # the logins and teams whose review is still requested
    is_from_fork: bool = False
    base: str = ""  # a commit that the target once had; GitHub does not keep it up to date

    @property
    def final_target(self) -> str:
        """The branch whose rules apply. GitHub judges every pull request in a stack by the stack's base."""
        return self.stack_base or self.target


class ChangedFile(Frozen):
    path: str
    blob: str | None  # None once deleted
    previous: str | None = None  # the path it was renamed from
    additions: int = 0
    deletions: int = 0
    patch: str | None = None

    @property
    def is_submodule(self) -> bool:
        """Only its patch says so."""
        return len(patch := self.patch or "") < 300 and _SUBMODULE_LINE.search(patch) is not None

    def changed_lines(self) -> list[str]:
        return [line for line in (self.patch or "").split("\n") if line.startswith(("+", "-"))]


class Diff(Frozen):
    """The changes between a merge base and a commit."""

    base: str
    files: tuple[ChangedFile, ...]
    complete: bool = True

    @cached_property
    def blobs(self) -> dict[str, str | None]:
        """Every path touched, both ends of a rename included, with what it now holds."""
        vacated: dict[str, str | None] = {file.previous: None for file in self.files if file.previous}
        blobs = vacated | {file.path: file.blob for file in self.files}
        submodules = {path for file in self.files if file.is_submodule for path in (file.path, file.previous)}
        return {SubmodulePath(path) if path in submodules else path: blob for path, blob in blobs.items()}

    @cached_property
    def content(self) -> str:
        """Equal for two commits whose changed files hold the same bytes."""
        return digest(self.blobs)

    @cached_property
    def change(self) -> str:
        """Equal for two commits that make the same edits, even if the target changed other lines of those files."""
        return digest({file.path: (file.previous, file.changed_lines() or file.blob) for file in self.files})


class Commit(Frozen):
    sha: str
    parents: tuple[str, ...]
    author: Actor
    signatures: tuple[tuple[str, str], ...] = ()  # the name and address of its author, and of its committer
    message: str = ""
    authored_at: str = ""  # as GitHub writes it. A rebase keeps it


class Comparison(Frozen):
    diff: Diff
    behind: bool
    commits: tuple[Commit, ...] = ()  # at most 250


class Target(Frozen):
    """The live state of the branch that the pull request merges into."""

    behind: bool = False
    moved: Diff | None = None  # what it gained since the merge base; read only where overlap matters
    has_queue: bool = False
    required: tuple[NamedCheck, ...] = ()


class Job(Frozen):
    name: str
    result: CheckResult
    url: str
    attempt: int
    steps: tuple[tuple[str, CheckResult], ...]
    began_at: datetime | None = None
    ended_at: datetime | None = None
    listed_as: str = ""  # where `name` was expanded from another run
    # Known only once its workflow has been read, so it is no part of the fingerprint that the sweep compares.
    scripts: tuple[tuple[Step, CheckResult], ...] = field(default=(), repr=False)
    is_waiting: bool = False  # for an environment's protection rules

    @property
    def has_failed(self) -> bool:
        """One with no steps never began."""
        return self.result == "failure" and bool(self.steps)


class WorkflowRun(Frozen):
    id: int
    path: str
    event: str
    result: CheckResult
    url: str
    attempt: int
    created_at: datetime
    started_at: datetime
    updated_at: datetime
    jobs: tuple[Job, ...] = ()
    may_skip_drafts: bool = True  # False only once its workflow's text has been read
    failed_before: tuple[str, ...] = ()  # jobs that earlier attempts failed; read only where a twin could hide them
    is_blind_to_drafts: bool = False  # its workflow was read, and no job that it skipped depends on being a draft
    has_jobs_to_come: bool = field(default=False, repr=False)  # read only where all that still runs is ignored

    @property
    def unfinished(self) -> list[Job]:
        return [job for job in self.jobs if job.result == "running"]

    @property
    def file(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def ever_failed(self) -> set[str]:
        return {*self.failed_before, *(job.name for job in self.jobs if job.has_failed)}

    @property
    def is_an_agents(self) -> bool:
        return self.event == "dynamic" and self.path.startswith(_AGENTS_RUNS)

    @property
    def is_coding_run(self) -> bool:
        return self.is_an_agents and is_coding_path(self.path)


class Artifact(Frozen):
    id: int
    name: str
    size: int
    is_expired: bool = False
    digest: str | None = None


class Unreadable(Frozen):
    """Why an artifact gave nothing."""

    fault: ErrorKind | Literal["expired", "gone", "unreachable"]
    detail: str = ""  # it may quote the artifact


class UploadedReport(Frozen):
    """What was read from one artifact of test reports."""

    workflow: str
    name: str
    artifact: int
    run: int
    attempt: int
    is_run_green: bool  # an artifact names no job, so only a run with no failed job is sure to hide a failure
    totals: Totals
    failing: Named


class Reports(Frozen):
    """What the artifacts that the policy names say of the candidate. The ledger keeps it, as artifacts do not last."""

    uploads: tuple[UploadedReport, ...] = ()
    unread: tuple[tuple[str, Unreadable], ...] = ()  # by the artifact's name
    sought: str = ""  # a digest of the changed tests
    not_passed: tuple[NotPassed, ...] = ()
    newly_skipped: Named = field(default_factory=Named)
    missing: Named = field(default_factory=Named)


class Posted(Frozen):
    """A check run that is no workflow's job, or a commit status."""

    id: int
    name: str
    result: CheckResult
    url: str
    app: str | None = None
    app_id: int | None = None
    creator: Actor | None = None
    started_at: datetime | None = None
    asks_for_action: bool = False


class Ci(Frozen):
    runs: tuple[WorkflowRun, ...] = ()
    posted: tuple[Posted, ...] = ()
    actions_app_id: int | None = None  # differs on Enterprise Server
    is_read: bool = True  # False in mid-run, when CI cannot change the verdict and so is not worth the calls
    # Known only once files have been read, so they are no part of the fingerprint that the sweep compares.
    lacks_tests: bool = field(default=False, repr=False)  # code changed, and no check is known to have run a test
    lenient: tuple[str, ...] = field(default=(), repr=False)  # named checks that pass even if their tests fail
    found_tests: frozenset[Selection] = field(default=frozenset(), repr=False)  # of those that the validation names
