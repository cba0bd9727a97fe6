"""The ledger's entries. They are stored data: add kinds and defaulted fields, and never rename one."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from typing import Literal, dataclass_transform

from bot.contract.frozen import Frozen
from bot.contract.model import Evidence, Reading
from bot.gate.facts import ChangedFile, Reports
from bot.gate.people import Actor, Permission

ProofLevel = Literal["verified", "attested", "claimed"]
AGENT_TOOLS = "agent tools"  # who gave evidence that came with an agent token; no login holds a space
DecisionVerb = Literal[
    "accept", "allow", "approve", "rework", "reject", "expire", "retry", "link", "override", "recheck"
]
FIRST_RUN = "first_run"  # the reason of a start event by the person for whom the pull request was opened
REFUSALS: tuple[DecisionVerb, ...] = ("reject", "rework", "expire")


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Stored(Frozen, kw_only=True):
    """A value that the database keeps. Each subclass is a frozen dataclass whose fields are given by name."""


class Stamped(Stored):
    at: datetime  # when it happened, which may be long before it was recorded
    source: str | None = None  # what caused it; a cause that is seen twice is recorded once


class Opened(Stamped):
    """The first entry of an issue or pull request."""

    kind: Literal["opened"] = "opened"
    repository: str
    private: bool
    number: int
    title: str
    author: Actor
    by_agent: bool = False
    draft: bool = False


class Retitled(Stamped):
    kind: Literal["retitled"] = "retitled"
    title: str


class Opted(Stamped):
    kind: Literal["opted"] = "opted"
    via: Literal["label", "block", "app", "co_author"]
    gated: bool
    agent: str | None = None  # the co-author's slug
    app: str | None = None  # the agent's App that opened it in a person's name


class Dispatched(Stamped):
    kind: Literal["dispatched"] = "dispatched"
    by: str
    agent: Actor


class Unassigned(Stamped):
    """The issue was seen with no agent on it, before any pull request had answered its dispatch."""

    kind: Literal["unassigned"] = "unassigned"
    is_undone: bool = False  # seen with one again: a read can lag, and a delivery can be lost


class Written(Stamped):
    """A body that bears on the contract. With `before` it is an edit; without, it stands whole."""

    kind: Literal["written"] = "written"
    by: str | None  # None when the bot missed who wrote it
    by_person: bool
    body: str
    before: str | None = None
    place: Literal["issue", "pull", "prompt"]
    # How the two texts were read then, so that a later reader changes no task. Earlier releases kept only the text.
    reading: Reading | None = None
    reading_before: Reading | None = None
    aliases: tuple[tuple[str, tuple[str, ...]], ...] = ()  # the policy's, with which they were read
    is_cut_short: bool = False  # Copilot may have quoted only the start of the prompt


class Linked(Stamped):
    kind: Literal["linked"] = "linked"
    issue: str | None  # the issue's subject key
    by: str | None = None  # None when the bot found the reference itself


class LinkedBack(Stamped):
    """Linear's own App said which of its issues the pull request belongs to."""

    kind: Literal["linkback"] = "linkback"
    key: str  # such as ENG-123
    url: str


class HeadSeen(Stamped):
    kind: Literal["head"] = "head"
    sha: str
    before: str | None = None
    by: str | None = None  # None when the push's delivery was not seen
    by_agent: bool = False


class Retargeted(Stamped):
    kind: Literal["retargeted"] = "retargeted"


class Candidate(Stamped):
    """The scene at one head. It outlives a force-push or a deleted branch."""

    kind: Literal["candidate"] = "candidate"
    sha: str
    base: str
    branch: str
    target: str
    content: str
    change: str
    files: tuple[ChangedFile, ...]  # patches are redacted, and dropped past a size limit
    folders: tuple[str, ...] = ()  # the words of "Allowed: billing" that were folders on the target
    is_cut_short: bool = False  # the record was full, so only the first files are listed


class FailedCheck(Frozen):
    name: str
    source: str  # the check's workflow, or its App
    sha: str


class CiSeen(Stamped):
    kind: Literal["ci"] = "ci"
    sha: str
    failed: bool  # in a way that earns a strike
    checks: tuple[tuple[str, str, str], ...]  # name, result, link
    runs: int
    owed: tuple[FailedCheck, ...] = ()  # on this commit or an earlier one, with no pass since
    is_settled: bool = True  # otherwise more could still fail


class GroupSeen(Stamped):
    """The checks that kept a merge group with this commit from passing. With none, that trouble is over."""

    kind: Literal["group"] = "group"
    sha: str
    not_run: tuple[str, ...]  # an empty name stands for CI as a whole
    failed: tuple[str, ...]


class EvidenceSeen(Stamped):
    kind: Literal["evidence"] = "evidence"
    by: str
    proof: ProofLevel
    evidence: Evidence


class FailureChecked(Stamped):
    kind: Literal["failure_checked"] = "failure_checked"
    url: str
    result: Literal["failed", "never_failed", "missing"]


class Sample(Stored):
    """The first few names of a list, and its length."""

    names: tuple[str, ...] = ()
    count: int = 0


class ProofSeen(Stamped):
    """What `checkpoint prove` found, in a workflow that the pull request left alone. It outlives the artifact."""

    kind: Literal["proof"] = "proof"
    sha: str
    base: str
    proven: bool
    reason: str
    count: int  # of the tests that failed before and pass now, or that failed when a new function was emptied
    tests: tuple[str, ...]  # the first few
    command: str
    workflow: str
    url: str
    artifact: int
    digest: str | None = None
    detail: str = ""
    tested_functions: int = 0  # the new functions whose emptying failed a test. None are emptied for a fix
    untested_functions: Sample = Sample()
    unchecked_functions: Sample = Sample()
    proving_nothing: Sample = Sample()  # new tests that pass without the change, or that run none of it
    fail_on_both: Sample = Sample()
    selection: Sample = Sample()  # the test files that were run
    untested_count: int | None = None  # of the changed lines that never ran; None if that was not measured
    untested_lines: tuple[tuple[str, int, int], ...] = ()  # the first few, as a path and a first and a last line


class ReportsSeen(Stamped):
    """What CI's test reports said of a commit. It outlives their artifacts."""

    kind: Literal["reports"] = "reports"
    sha: str
    reports: Reports


class Instructed(Stamped):
    kind: Literal["instructed"] = "instructed"
    by: str
    text: str


class Transition(Stamped):
    """Something that moves an attempt along. `bot.gate.state.attempts` says how."""

    kind: Literal["sign"] = "sign"
    signal: Literal["start", "restart", "finish", "ready", "fail", "timeout", "abort", "heartbeat", "ignored"]
    reason: str = ""
    detail: str = ""
    by: str | None = None
    log: str | None = None


class Decided(Stamped):
    """A person's command, review or button press that took effect."""

    kind: Literal["decided"] = "decided"
    verb: DecisionVerb
    by: Permission
    reason: str = ""
    subject: str | None = None  # what `approve` approved
    sha: str | None = None
    target: str | None = None
    content: str | None = None
    change: str | None = None
    contract: str | None = None  # the digest of the contract then in force, or of the one approved
    patterns: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    blobs: Mapping[str, str | None] = field(default_factory=dict)  # the content that `allow` pinned
    unlocked: tuple[str, ...] = ()  # guarded paths that `allow` let the agent edit, ahead of any content
    adopted: Mapping[str, str] = field(default_factory=dict)  # the notes that `accept` bound
    comment: int | None = None
    review: int | None = None


class SentFinding(Frozen):
    code: str
    names: tuple[str, ...]  # the tests, checks or files that it was about


class SentBack(Stamped):
    """A round: the findings on one commit are to go back to the agent. It is saved before its message is posted."""

    kind: Literal["sent_back"] = "sent_back"
    key: str  # also marks its comment
    sha: str
    attempt: int  # the one whose work is sent back
    by: str | None  # who asked for it; None if the policy did
    sender: str | None  # the account that posts it; None for the App
    findings: tuple[SentFinding, ...]


class RoundPosted(Stamped):
    """GitHub took a round's message, or refused it."""

    kind: Literal["round_posted"] = "round_posted"
    key: str
    is_refused: bool


class Withdrawn(Stamped):
    kind: Literal["withdrawn"] = "withdrawn"
    review: int


class Refused(Stamped):
    """Something that granted nothing. With a `code`, it gets a reply."""

    kind: Literal["refused"] = "refused"
    by: str
    code: str | None = None
    verb: str | None = None
    details: tuple[str, ...] = ()
    right: str | None = None  # the command that would have worked


class RecordedFinding(Frozen):
    rule: str
    status: str
    message: str = ""  # what people saw, for receipts and pages; nothing is decided by it
    proof: ProofLevel | None = None
    code: str | None = None
    checkpoint: str | None = None
    command: str | None = None
    is_review_item: bool = False
    is_deferred: bool = False
    paths: tuple[str, ...] = ()  # the first of `path_count`
    path_count: int = 0
    people: tuple[str, ...] = ()  # who was asked to act; with none, anyone with write access
    is_for_owners: bool = False  # should none of `people` be able to act, only an admin can
    barred: str | None = None  # who may not accept
    details: str = ""  # what people saw below `message`, such as the tests and their lines


class Judged(Stamped):
    """A verdict on one commit."""

    kind: Literal["judged"] = "judged"
    sha: str
    outcome: str
    contract: str
    findings: tuple[RecordedFinding, ...]
    is_observed: bool = False
    tip: str = ""  # the target's, at the time
    digest: str = ""  # equal for two verdicts that say the same


class Shown(Stamped):
    """The review items that the comment shows from now on. `bot.gate.state.shown` makes their keys."""

    kind: Literal["shown"] = "shown"
    content: str
    items: tuple[str, ...]


class Closed(Stamped):
    kind: Literal["closed"] = "closed"
    outcome: Literal["accepted", "overridden", "bypassed", "rejected", "observed"]
    sha: str
    by: str | None = None
    merge_commit: str | None = None


class Reopened(Stamped):
    kind: Literal["reopened"] = "reopened"


class Recovered(Stamped):
    """The chain was damaged, and goes on from its last good entry."""

    kind: Literal["recovered"] = "recovered"
    lost_from: int


class PolicySeen(Stamped):
    """The policy in force, as JSON. With it an agent's call is answered without asking GitHub."""

    kind: Literal["policy"] = "policy"
    policy: str


class CodeOwnersSeen(Stamped):
    """Who owns each guarded path of the candidate, by the target's CODEOWNERS file."""

    kind: Literal["code_owners"] = "code_owners"
    owners: Mapping[str, tuple[str, ...]]
    # For the paths that fall to the admins, the owners who cannot write and the teams that do not exist.
    unable: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


class Progressed(Stamped):
    """An agent's snapshot. The ledger gives it its version, its checksum and its atomic write."""

    kind: Literal["progressed"] = "progressed"
    number: int
    steps: Mapping[str, str]  # each step done, and its result
    next_action: str
    inputs: Mapping[str, str]
    side_effects: Mapping[str, str]  # by key, so that a resumed run is told not to repeat one
    base: str | None = None  # the target's tip
    candidate: str | None = None


class Uncommitted(Stamped):
    """The agent's `git status --porcelain` when it stopped."""

    kind: Literal["uncommitted"] = "uncommitted"
    status: str


class ScopeRequested(Stamped):
    kind: Literal["scope_requested"] = "scope_requested"
    paths: tuple[str, ...]
    reason: str
    people: tuple[str, ...] = ()  # who is asked
    sha: str | None = None


Entry = Stamped  # any of its subclasses, each of which has a `kind` of its own
