"""The pull requests that were open before the App came. They wait outside the inbox, which is read all the time."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from bot.gate.record import Subject
from bot.store.sql.tables import backfill, inbox, repositories, subjects
from bot.store.sql.upserts import insert_if_new


def add(connection: Connection, updated_at: Mapping[Subject, datetime]) -> None:
    rows = [
        {"subject": subject.key, "repository": subject.repository, "updated_at": at.timestamp()}
        for subject, at in updated_at.items()
    ]
    insert_if_new(connection, backfill, rows)


def forget(connection: Connection, repository: int) -> None:
    connection.execute(backfill.delete().where(backfill.c.repository == repository))


def take_newest(connection: Connection, installation: int, count: int) -> list[Subject]:
    """From all of the installation's repositories. Schedule them in the same transaction."""
    connection.execute(backfill.delete().where(_is_known(backfill.c.subject)))
    query = select(backfill.c.subject).where(_is_of(installation)).order_by(backfill.c.updated_at.desc())
    keys = connection.scalars(query.limit(count)).all()
    connection.execute(backfill.delete().where(backfill.c.subject.in_(keys)))
    return [Subject.parse(key) for key in keys]


def count_waiting(connection: Connection, installation: int | None = None) -> int:
    query = select(func.count()).select_from(backfill).where(~_is_known(backfill.c.subject))
    return connection.execute(query if installation is None else query.where(_is_of(installation))).scalar_one()


def count_under_way(connection: Connection, installation: int, since: datetime) -> int:
    """Those that were taken since then, and whose first reconcile has yet to end."""
    timers = inbox.c.due_at.is_not(None), inbox.c.event.is_(None), inbox.c.received_at > since.timestamp()
    pulls = inbox.c.installation == installation, inbox.c.subject.startswith("pull:"), ~_is_known(inbox.c.subject)
    return connection.execute(select(func.count()).select_from(inbox).where(*timers, *pulls)).scalar_one()


def _is_known(key: ColumnElement[str]) -> ColumnElement[bool]:
    return select(subjects.c.key).where(subjects.c.key == key).exists()


def _is_of(installation: int) -> ColumnElement[bool]:
    return backfill.c.repository.in_(select(repositories.c.id).where(repositories.c.installation == installation))
