"""Which repositories the App can reach, since when, and when each was last swept."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from bot.gate.record import Subject
from bot.store.sql.tables import repositories, subjects, sweeps
from bot.store.sql.upserts import upsert

_BY_REPOSITORY = select(sweeps).where(sweeps.c.repository == bindparam("id"))
_UPDATE = sweeps.update().where(sweeps.c.repository == bindparam("id"))


@dataclass(frozen=True)
class Coverage:
    in_reach: bool
    reached_at: datetime  # when it last came into reach
    swept_at: datetime
    is_new: bool = False  # it has not been swept since it came into reach


def find(connection: Connection, repository: int) -> Coverage | None:
    row = connection.execute(_BY_REPOSITORY, {"id": repository}).first()
    if row is None:
        return None
    reached_at, swept_at = (datetime.fromtimestamp(at, UTC) for at in (row.reached_at, row.swept_at))
    return Coverage(row.in_reach, reached_at, swept_at, row.is_new)


def set_reach(connection: Connection, repository: int, in_reach: bool, now: datetime) -> bool:
    """Returns whether that is news."""
    before = find(connection, repository)
    if before and before.in_reach == in_reach:
        return False
    times = {"reached_at": now.timestamp(), "swept_at": (before.swept_at if before else now).timestamp()}
    upsert(connection, sweeps, {"repository": repository, "in_reach": in_reach, "is_new": in_reach, **times})
    return True


def note_swept(connection: Connection, repository: int, at: datetime) -> None:
    connection.execute(_UPDATE, {"id": repository, "swept_at": at.timestamp(), "is_new": False})


def note_activity(connection: Connection, repository: int, activity: str) -> None:
    connection.execute(_UPDATE, {"id": repository, "activity": activity})


def quiet(connection: Connection, installation: int) -> dict[int, str | None]:
    """The swept repositories on which no gated check rests, and their last activity: the longest unswept first."""
    gated = (
        select(subjects.c.repository, subjects.c.task)
        .join(repositories, repositories.c.id == subjects.c.repository)
        .where(repositories.c.installation == installation, subjects.c.kind.in_(("pull", "group")))
        .where(subjects.c.is_open, subjects.c.is_gated)
    )
    rows = connection.execute(gated).all()
    # A pull request's issue, and so its contract, may be in another repository.
    at_stake = {row.repository for row in rows} | {Subject.parse(row.task).repository for row in rows if row.task}
    query = _of(installation).where(~sweeps.c.is_new).order_by(sweeps.c.swept_at, sweeps.c.repository)
    return {row.repository: row.activity for row in connection.execute(query) if row.repository not in at_stake}


def has_new(connection: Connection, installation: int, reached_since: datetime) -> bool:
    query = _of(installation).where(sweeps.c.is_new, sweeps.c.reached_at > reached_since.timestamp())
    return connection.execute(query.limit(1)).first() is not None


def _of(installation: int) -> Select[Any]:
    joined = select(sweeps).join(repositories, repositories.c.id == sweeps.c.repository)
    return joined.where(repositories.c.installation == installation, sweeps.c.in_reach)


def installations_in_use(connection: Connection) -> list[int]:
    """Those with a repository that is not known to be out of reach."""
    lost = select(sweeps.c.repository).where(~sweeps.c.in_reach)
    query = select(repositories.c.installation).where(repositories.c.id.not_in(lost)).distinct()
    return list(connection.scalars(query))
