"""Which repositories the App can reach, since when, and when each was last swept."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, select

from bot.store.sql.tables import repositories, sweeps
from bot.store.sql.upserts import upsert

_BY_REPOSITORY = select(sweeps).where(sweeps.c.repository == bindparam("id"))


@dataclass(frozen=True)
class Coverage:
    in_reach: bool
    reached_at: datetime  # when it last came into reach
    swept_at: datetime


def find(connection: Connection, repository: int) -> Coverage | None:
    row = connection.execute(_BY_REPOSITORY, {"id": repository}).first()
    if row is None:
        return None
    return Coverage(row.in_reach, *(datetime.fromtimestamp(at, UTC) for at in (row.reached_at, row.swept_at)))


def set_reach(connection: Connection, repository: int, in_reach: bool, now: datetime) -> bool:
    """Returns whether that is news."""
    before = find(connection, repository)
    if before and before.in_reach == in_reach:
        return False
    times = {"reached_at": now.timestamp(), "swept_at": (before.swept_at if before else now).timestamp()}
    upsert(connection, sweeps, {"repository": repository, "in_reach": in_reach, **times})
    return True


def note_swept(connection: Connection, repository: int, at: datetime) -> None:
    connection.execute(sweeps.update().where(sweeps.c.repository == repository).values(swept_at=at.timestamp()))


def installations_in_use(connection: Connection) -> list[int]:
    """Those with a repository that is not known to be out of reach."""
    lost = select(sweeps.c.repository).where(~sweeps.c.in_reach)
    query = select(repositories.c.installation).where(repositories.c.id.not_in(lost)).distinct()
    return list(connection.scalars(query))
