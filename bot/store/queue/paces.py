"""How fast each installation may go. It is kept here so that it holds across replicas and restarts."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Select, select

from bot.store.sql.tables import paces
from bot.store.sql.upserts import upsert

_PAUSE = "pause"


@dataclass(frozen=True)
class Pace:
    """So many at once, and then one for each interval."""

    name: str
    burst: int
    interval: timedelta


def book_if_free(connection: Connection, installation: int, pace: Pace, now: datetime) -> datetime | None:
    """Take a turn now, or else return when one will be free."""
    booked = _until(connection, installation, pace.name) or now
    if (free_at := booked - pace.interval * (pace.burst - 1)) > now:
        return free_at
    _set(connection, installation, pace.name, max(booked, now) + pace.interval)
    return None


def pause(connection: Connection, installation: int, until: datetime) -> None:
    _set(connection, installation, _PAUSE, max(_until(connection, installation, _PAUSE) or until, until))


def paused(now: ColumnElement[float] | float) -> Select[int]:
    """A query for the installations that are waiting out a rate limit."""
    return select(paces.c.installation).where(paces.c.name == _PAUSE, paces.c.until > now)


def _until(connection: Connection, installation: int, name: str) -> datetime | None:
    until = connection.scalar(select(paces.c.until).where(paces.c.installation == installation, paces.c.name == name))
    return None if until is None else datetime.fromtimestamp(until, UTC)


def _set(connection: Connection, installation: int, name: str, until: datetime) -> None:
    upsert(connection, paces, {"installation": installation, "name": name, "until": until.timestamp()})
