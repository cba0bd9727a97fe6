"""Finds and deletes what is old. Each deletion is small enough to share a commit with incoming deliveries."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, or_, select

from bot.gate.record import Subject
from bot.store import ledger, subjects
from bot.store.sql import tables
from bot.store.sql.tables import inbox, publications
from bot.store.subjects import SubjectRow

ROWS_AT_ONCE = 500

_index = tables.subjects.c


def delete_deliveries(connection: Connection, before: datetime) -> int:
    """Some of the finished ones. Returns how many."""
    old = inbox.c.due_at.is_(None), inbox.c.event.is_(None), inbox.c.received_at < before.timestamp()
    some = select(inbox.c.id).where(*old).limit(ROWS_AT_ONCE)
    return connection.execute(inbox.delete().where(inbox.c.id.in_(some))).rowcount


def checked_commits(connection: Connection, before: datetime) -> list[Subject]:
    """The commits whose check was last written before then, and that are no open subject's head."""
    old = publications.c.subject.startswith("commit:"), publications.c.at < before.timestamp()
    commits = map(Subject.parse, connection.scalars(select(publications.c.subject).where(*old)))
    heads = {tuple(row) for row in connection.execute(select(_index.repository, _index.head).where(_index.is_open))}
    return [commit for commit in commits if (commit.repository, commit.name) not in heads]


def delete_publications(connection: Connection, commits: Sequence[Subject], before: datetime) -> None:
    old = publications.c.subject.in_([commit.key for commit in commits]), publications.c.at < before.timestamp()
    connection.execute(publications.delete().where(*old))


def repositories_with_a_past(connection: Connection, before: datetime) -> list[int]:
    """Those that hold any part of a task that may have ended before then."""
    own = connection.scalars(select(_index.repository).where(*_may_have_ended(before)).distinct())
    issues = connection.scalars(
        select(_index.task).where(_index.task.is_not(None), *_may_have_ended(before)).distinct()
    )
    return sorted({*own, *(Subject.parse(key).repository for key in issues)})


def quiet_tasks(connection: Connection, repository: int, before: datetime) -> list[Subject]:
    """Where each task began that may have ended before then: an issue, or a subject that has no issue."""
    member = tables.subjects.alias()
    query = select(_index.key).where(
        _index.repository == repository,
        _index.task.is_(None),
        *_may_have_ended(before),
        ~exists().where(member.c.task == _index.key, member.c.is_open),
    )
    # An issue that only a pull request named has a record, and no row of its own.
    named = select(_index.task).where(_index.task.startswith(f"issue:{repository}:"), *_may_have_ended(before))
    unlisted = named.where(~exists().where(member.c.key == _index.task))
    return [Subject.parse(key) for key in connection.scalars(query.union(unlisted))]


def has_ended(connection: Connection, origin: Subject, cutoffs: dict[int, datetime], now: datetime) -> bool:
    """Whether every part of the task is closed, idle, and older than its own repository's cutoff."""
    members = _members(connection, origin)
    pending = inbox.c.subject.in_([member.subject.key for member in members]), inbox.c.due_at.is_not(None)
    if connection.execute(select(inbox.c.id).where(*pending)).first():
        return False
    for member in members:
        cutoff = cutoffs.get(member.subject.repository)
        if cutoff is None or (member.is_open and member.subject.kind != "issue"):
            return False
        # An entry dated now is the news of damage, which hides the true dates.
        dates = [entry.at for entry in ledger.load(connection, member.subject, now).entries]
        if any(at and at >= cutoff for at in (*dates, member.since, member.cached.queued and member.cached.queued.at)):
            return False
    return True


def delete_task(connection: Connection, origin: Subject, cutoffs: dict[int, datetime], now: datetime) -> bool:
    """All of it or none of it. It is checked again here, because it may have come back to life."""
    if not has_ended(connection, origin, cutoffs, now):
        return False
    keys = [member.subject.key for member in _members(connection, origin)]
    for table in tables.metadata.sorted_tables:
        if "subject" in table.c and table is not inbox:
            connection.execute(table.delete().where(table.c.subject.in_(keys)))
    connection.execute(tables.subjects.delete().where(_index.key.in_(keys)))
    return True


def _may_have_ended(before: datetime) -> tuple[ColumnElement[bool], ...]:
    # The bot does not hear of an issue's closing, so only GitHub can say whether one is open.
    return or_(_index.kind == "issue", ~_index.is_open), or_(_index.since.is_(None), _index.since < before.timestamp())


def _members(connection: Connection, origin: Subject) -> list[SubjectRow]:
    return [subjects.find(connection, origin) or SubjectRow(origin), *subjects.of_task(connection, origin)]
