"""Issues and pull requests, and what is said on them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from bot.sandbox.state.accounts import Account, App


@dataclass(eq=False)
class CommentState:
    id: int
    author: Account
    body: str
    created_at: datetime
    updated_at: datetime
    via_app: App | None
    reactions: dict[tuple[Account, str], int] = field(default_factory=dict)
    """Who reacted and with what, to the reaction's id."""


@dataclass(eq=False)
class ReviewState:
    id: int
    author: Account
    state: str
    body: str | None
    commit_id: str | None
    submitted_at: datetime


@dataclass(frozen=True)
class TimelineEvent:
    id: int
    name: str
    actor: Account
    created_at: datetime
    via_app: App | None
    details: dict[str, Any]


@dataclass(eq=False, kw_only=True)
class IssueState:
    id: int
    number: int
    title: str
    body: str | None
    author: Account
    created_at: datetime
    updated_at: datetime
    via_app: App | None = None
    closed_at: datetime | None = None
    deleted: bool = False
    labels: list[str] = field(default_factory=list)
    assignees: list[Account] = field(default_factory=list)
    comments: list[CommentState] = field(default_factory=list)
    timeline: list[TimelineEvent] = field(default_factory=list)

    @property
    def state(self) -> str:
        return "closed" if self.closed_at else "open"


@dataclass(eq=False, kw_only=True)
class PullState(IssueState):
    head_ref: str
    head_sha: str
    base_ref: str
    base_sha: str
    """The target's tip when the pull request last changed. It goes stale, as on GitHub."""
    draft: bool = False
    fork_owner: Account | None = None
    merged_by: Account | None = None
    merge_commit_sha: str | None = None
    mergeability_known_for: tuple[str, str] | None = None
    requested_reviewers: list[Account] = field(default_factory=list)
    reviews: list[ReviewState] = field(default_factory=list)
    stack: "Stack | None" = None
    landed: list[str] = field(default_factory=list)
    """The commits that its merge made on the target."""

    @property
    def final_base(self) -> str:
        """The branch whose rules judge it, and into which it merges."""
        return self.stack.base_ref if self.stack else self.base_ref

    @property
    def with_those_below(self) -> "list[PullState]":
        """What merging it merges, bottom first."""
        below = self.stack.pulls[: self.stack.pulls.index(self)] if self.stack else []
        return [*(pull for pull in below if not pull.closed_at), self]


@dataclass(eq=False)
class Stack:
    id: int
    base_ref: str
    pulls: list[PullState]
    """Bottom first."""
