"""The history of one issue or pull request, and the task that joins them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, Self, TypeVar, cast

from bot.contract.frozen import Frozen
from bot.gate.entries import (
    Candidate,
    Closed,
    Decided,
    Dispatched,
    Entry,
    HeadSeen,
    Linked,
    Opened,
    Reopened,
    Retitled,
    Unassigned,
    Withdrawn,
)
from bot.gate.facts import Issue

DISPATCH_WINDOW = timedelta(minutes=75)
# Past this, a record takes nothing more from an agent's tools, and only an outline of each new commit.
MAX_RECORD_BYTES = 32 * 1024 * 1024

E = TypeVar("E", bound=Entry)
SubjectKind = Literal[
    "issue", "pull", "commit", "branch", "group", "repository", "installation", "app", "withdrawal", "deploys"
]


class Subject(Frozen):
    """One thing to reconcile. It holds the repository's id, so it follows a rename."""

    kind: SubjectKind
    repository: int  # 0 for an installation, and for the App itself
    name: str  # a number, a SHA, a branch, or a chore

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.repository}:{self.name}"

    @property
    def number(self) -> int:
        return int(self.name)

    def pull(self, number: int) -> "Subject":
        """A pull request in the same repository."""
        return Subject("pull", self.repository, str(number))

    @classmethod
    def of_issue(cls, issue: Issue) -> Self:
        return cls("issue", issue.repository.id, str(issue.number))

    @classmethod
    def of_installation(cls, installation: int) -> Self:
        return cls("installation", 0, str(installation))

    @classmethod
    def of_deploys(cls, repository: int) -> Self:
        """One record holds a repository's deploys, to all its environments."""
        return cls("deploys", repository, "all")

    @classmethod
    def parse(cls, key: str) -> Self:
        kind, repository, name = key.split(":", 2)
        return cls(cast(SubjectKind, kind), int(repository), name)


class Record(Frozen):
    subject: Subject
    entries: tuple[Entry, ...] = ()
    saved: int = 0  # how many of the entries the ledger holds
    sequence: int = 0  # the number of the ledger's last row
    head: str = ""  # the hash of its last good entry
    size: int = field(default=0, compare=False)  # of the ledger's rows, in bytes

    @property
    def unsaved(self) -> tuple[Entry, ...]:
        return self.entries[self.saved :]

    def plus(self, entries: Iterable[Entry]) -> Self:
        """Add the entries whose source is not yet recorded."""
        seen = set(self._sources)
        fresh = []
        for entry in entries:
            if entry.source is None or entry.source not in seen:
                fresh.append(entry)
                seen.add(entry.source)
        return replace(self, entries=(*self.entries, *fresh)) if fresh else self

    def since(self, earlier: "Record") -> tuple[Entry, ...]:
        """The entries that an earlier state of this record lacks."""
        return self.entries[len(earlier.entries) :]

    def as_of(self, moment: datetime) -> "Record":
        return Record(self.subject, tuple(entry for entry in self.entries if entry.at <= moment))

    def has(self, source: str) -> bool:
        return source in self._sources

    def all(self, kind: type[E]) -> list[E]:
        """In the order things happened, whatever order their deliveries came in."""
        return self._by_kind.get(kind, [])

    def last(self, kind: type[E]) -> E | None:
        found = self.all(kind)
        return found[-1] if found else None

    def decisions(self, *verbs: str) -> list[Decided]:
        """Less the approving reviews that were withdrawn."""
        return [
            decision for decision in self.all(Decided) if decision.verb in verbs and not self.has_withdrawn(decision)
        ]

    def has_withdrawn(self, decision: Decided) -> bool:
        return any(withdrawal.review == decision.review for withdrawal in self.all(Withdrawn))

    def candidate(self, sha: str) -> Candidate | None:
        return self._candidates.get(sha)

    @property
    def opened(self) -> Opened:
        return self.all(Opened)[0]

    @property
    def title(self) -> str:
        """The latest. It is empty if the record has lost its opening."""
        titled: list[Opened | Retitled] = [*self.all(Opened)[:1], *self.all(Retitled)]
        return titled[-1].title if titled else ""

    def with_title(self, title: str, now: datetime) -> Self:
        return self if title == self.title else self.plus([Retitled(at=now, title=title)])

    @property
    def closed(self) -> Closed | None:
        closings = self.all(Closed)
        return closings[-1] if len(closings) > len(self.all(Reopened)) else None

    @property
    def link(self) -> Linked | None:
        """A person's latest word, else the first reference seen."""
        links = self.all(Linked)
        return next((link for link in reversed(links) if link.by), links[0] if links else None)

    def resolve(self, prefix: str | None) -> str | None:
        """The one head this pull request has had that starts with `prefix`."""
        matches = self.heads_matching(prefix) if prefix else []
        return matches[0] if len(matches) == 1 else None

    def heads_matching(self, prefix: str) -> list[str]:
        return [sha for sha in self._heads.get(prefix[:7], ()) if sha.startswith(prefix)]

    @cached_property
    def _heads(self) -> dict[str, set[str]]:
        heads = defaultdict(set)
        for seen in self.all(HeadSeen):
            for sha in filter(None, (seen.sha, seen.before)):
                heads[sha[:7]].add(sha)
        return heads

    @cached_property
    def _candidates(self) -> dict[str, Candidate]:
        return {candidate.sha: candidate for candidate in self.all(Candidate)}

    @cached_property
    def _sources(self) -> frozenset[str | None]:
        return frozenset(entry.source for entry in self.entries)

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        groups = defaultdict(list)
        for entry in sorted(self.entries, key=lambda entry: entry.at):
            groups[type(entry)].append(entry)
        return groups


class Task(Frozen):
    """A task as one of its records sees it. Before any pull request exists, `own` is the issue's."""

    own: Record
    issue: Record | None = None
    siblings: tuple[Record, ...] = ()

    def plus(self, entries: Iterable[Entry]) -> Self:
        own = self.own.plus(entries)
        return self if own is self.own else replace(self, own=own)

    def all(self, kind: type[E]) -> list[E]:
        """The issue's, and then its own."""
        return [entry for record in self.lineage for entry in record.all(kind)]

    @property
    def origin(self) -> Record:
        """Where the task began."""
        return self.issue or self.own

    @property
    def lineage(self) -> tuple[Record, ...]:
        return (self.issue, self.own) if self.issue else (self.own,)

    @property
    def shown(self) -> tuple[Record, ...]:
        """The records whose text may be repeated in this repository."""
        return (self.own,) if self.is_confidential else self.lineage

    @property
    def records(self) -> tuple[Record, ...]:
        return (*self.lineage, *self.siblings)

    @property
    def neighbours(self) -> tuple[Record, ...]:
        """The task's other pull requests in this repository."""
        return tuple(other for other in self.siblings if other.subject.repository == self.own.subject.repository)

    def outsiders(self, records: Iterable[Record]) -> tuple[Record, ...]:
        """Those of the records that are no part of this task."""
        own = {record.subject for record in self.records}
        return tuple(record for record in records if record.subject not in own)

    def trusts(self, sibling: Record) -> bool:
        """Anyone can name the issue. Only an agent's pull request, or this author's, speaks for the task."""
        is_same_author = self.issue is not None and sibling.opened.author.id == self.own.opened.author.id
        return sibling.opened.by_agent or is_same_author

    @property
    def dispatch(self) -> Dispatched | None:
        return self.origin.last(Dispatched)

    @property
    def unassigned(self) -> Unassigned | None:
        """Set if the agent was taken off the issue since its latest dispatch."""
        seen, dispatch = self.origin.last(Unassigned), self.dispatch
        return seen if seen and dispatch and not seen.is_undone and seen.at >= dispatch.at else None

    @property
    def was_dispatched_for_this(self) -> bool:
        """Whether this pull request can be the answer to a dispatch, and not a later one that names an old issue."""
        opened = self.own.opened.at
        return any(opened - dispatch.at <= DISPATCH_WINDOW for dispatch in self.origin.all(Dispatched))

    @property
    def is_confidential(self) -> bool:
        """Text from a private issue must not appear in another repository."""
        is_private = any(opened.private for opened in self.origin.all(Opened))
        return is_private and self.origin.subject.repository != self.own.subject.repository

    def name_of(self, record: Record) -> str:
        here = record.subject.repository == self.own.subject.repository
        return f"{'' if here else record.opened.repository}#{record.opened.number}"
