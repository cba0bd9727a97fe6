"""The last thing known of each issue, pull request and merge group: an index, which reconciling rebuilds."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Connection, Executable, Row, bindparam, select

from bot.gate.invalidation import Fingerprint, Watch
from bot.gate.observations import Queued
from bot.gate.record import Subject, SubjectKind
from bot.gate.status import GroupTerms, SubjectStatus
from bot.gate.verdict import GREEN, Outcome
from bot.report.check import CheckRun
from bot.report.report import Report
from bot.store.sql.tables import subjects
from bot.store.sql.text import as_json
from bot.store.sql.upserts import upsert


@dataclass(frozen=True)
class CachedResult:
    check: CheckRun | None = None  # what this subject wants its commit's check to say
    report: Report | None = None
    watch: Watch | None = None
    queued: Queued | None = None
    fingerprint: Fingerprint | None = None
    task_id: str | None = None  # the one that its contract declares, or its Linear issue's
    reviewers: tuple[str, ...] = ()  # those whose review is still requested
    was_green: bool = False  # green was withdrawn with no verdict, so the next reconcile may give it back
    group_terms: GroupTerms | None = None
    shows_group_failure: bool = False
    awaits_link: bool = False
    progress_written_at: datetime | None = None  # set while GitHub shows only that the agent or CI is at work


_CACHED = TypeAdapter(CachedResult)
_BY_KEY = select(subjects).where(subjects.c.key == bindparam("key"))
_BY_HEAD = select(subjects).where(
    subjects.c.repository == bindparam("repository"), subjects.c.head == bindparam("head")
)
_OUTCOMES = _BY_HEAD.with_only_columns(subjects.c.outcome)


@dataclass(frozen=True)
class SubjectRow:
    subject: Subject
    is_open: bool = True
    is_gated: bool = False  # also true of a person's pull request in which an agent changed a protected path
    head: str | None = None
    target: str | None = None
    task: str | None = None  # the linked issue's key
    since: datetime | None = None  # when the outcome last changed; for an issue, when it was dispatched
    cached: CachedResult = CachedResult()

    @property
    def outcome(self) -> Outcome | None:
        return self.cached.check.outcome if self.cached.check else None

    @property
    def status(self) -> SubjectStatus:
        cached = self.cached
        return SubjectStatus(
            self.subject,
            self.is_open,
            self.is_gated,
            self.head,
            self.target,
            Subject.parse(self.task) if self.task else None,
            self.outcome,
            cached.report is not None,
            cached.task_id,
            cached.group_terms,
            cached.shows_group_failure,
            cached.awaits_link,
            cached.queued,
        )

    @classmethod
    def of(cls, status: SubjectStatus, cached: CachedResult, since: datetime | None) -> Self:
        cached = replace(
            cached,
            task_id=status.task_id,
            group_terms=status.group_terms,
            shows_group_failure=status.shows_group_failure,
            awaits_link=status.awaits_link,
        )
        issue = status.issue.key if status.issue else None
        return cls(status.subject, status.is_open, status.is_gated, status.head, status.target, issue, since, cached)


def save(connection: Connection, row: SubjectRow) -> None:
    values = {
        "key": row.subject.key,
        "kind": row.subject.kind,
        "repository": row.subject.repository,
        "is_open": row.is_open,
        "is_gated": row.is_gated,
        "head": row.head,
        "target": row.target,
        "task": row.task,
        "outcome": row.outcome,
        "since": row.since.timestamp() if row.since else None,
        "view": as_json(_CACHED, row.cached),
    }
    upsert(connection, subjects, values)


def find(connection: Connection, subject: Subject) -> SubjectRow | None:
    return next(iter(_selected(connection, _BY_KEY, key=subject.key)), None)


def at_commit(connection: Connection, repository: int, sha: str) -> list[SubjectRow]:
    return _selected(connection, _BY_HEAD, repository=repository, head=sha)


def is_any_green_at(connection: Connection, repository: int, sha: str) -> bool:
    return any(outcome in GREEN for outcome in connection.scalars(_OUTCOMES, {"repository": repository, "head": sha}))


def open_in(connection: Connection, repository: int, kind: SubjectKind, *, gated: bool = False) -> list[SubjectRow]:
    narrowed = [subjects.c.is_gated] if gated else []
    return _where(
        connection, subjects.c.repository == repository, subjects.c.kind == kind, subjects.c.is_open, *narrowed
    )


def declaring(connection: Connection, repository: int, task_id: str) -> list[SubjectRow]:
    """Closed pull requests too."""
    names_it = subjects.c.view.contains(json.dumps(task_id, ensure_ascii=False), autoescape=True)
    found = _where(connection, subjects.c.repository == repository, subjects.c.kind == "pull", names_it)
    return [row for row in found if row.is_gated and row.cached.task_id == task_id]


def gated_into(connection: Connection, repository: int, branch: str) -> list[SubjectRow]:
    here = (subjects.c.repository == repository, subjects.c.kind == "pull")
    return _where(connection, *here, subjects.c.is_gated, subjects.c.target == branch)


def of_task(connection: Connection, issue: Subject) -> list[SubjectRow]:
    return _where(connection, subjects.c.task == issue.key)


def dispatched_between(connection: Connection, repository: int, start: datetime, end: datetime) -> list[SubjectRow]:
    within = subjects.c.since.between(start.timestamp(), end.timestamp())
    return _where(
        connection, subjects.c.repository == repository, subjects.c.kind == "issue", subjects.c.is_open, within
    )


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[SubjectRow]:
    return _selected(connection, select(subjects).where(*conditions))


def _selected(connection: Connection, query: Executable, **values: object) -> list[SubjectRow]:
    found = [_parsed(row) for row in connection.execute(query, values)]
    return sorted(found, key=lambda row: (len(row.subject.key), row.subject.key))


def _parsed(row: Row[Any]) -> SubjectRow:
    try:
        cached = _CACHED.validate_json(row.view)
    except ValidationError:
        # Written by another version. With no cached result, the subject counts as not yet judged.
        cached = CachedResult()
    since = datetime.fromtimestamp(row.since, UTC) if row.since else None
    return SubjectRow(Subject.parse(row.key), row.is_open, row.is_gated, row.head, row.target, row.task, since, cached)
