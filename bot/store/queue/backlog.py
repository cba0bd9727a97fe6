"""How far behind the inbox is."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from bot.store.queue import backfill, deliveries, paces
from bot.store.queue.inbox import PARKED
from bot.store.sql.tables import inbox

# GitHub's longest body, before and after an edit, at two bytes a character.
_ROOM = 256 * 1024
_PROBE = inbox.insert().values(subject="probe", installation=0)


@dataclass(frozen=True)
class Backlog:
    due: int
    age_seconds: float
    retrying: int
    parked: int
    paused_installations: int
    set_aside: int
    backfill: int


def measure(connection: Connection, now: datetime) -> Backlog:
    def subjects(*conditions: ColumnElement[bool]) -> int:
        return connection.execute(select(func.count(inbox.c.subject.distinct())).where(*conditions)).scalar_one()

    seconds, is_live = now.timestamp(), inbox.c.due_at < PARKED.timestamp()
    # A delivery ages from its arrival, however often it is put off. A timer ages from when it rang.
    delivery = connection.scalar(select(func.min(inbox.c.received_at)).where(is_live, inbox.c.event.is_not(None)))
    timer = connection.scalar(select(func.min(inbox.c.due_at)).where(is_live))
    return Backlog(
        due=subjects(inbox.c.due_at <= seconds),
        age_seconds=seconds - min(at for at in (seconds, delivery, timer) if at is not None),
        retrying=subjects(is_live, inbox.c.attempts > 0),
        parked=subjects(inbox.c.due_at == PARKED.timestamp()),
        paused_installations=len(connection.execute(paces.paused(seconds)).all()),
        set_aside=deliveries.count_set_aside(connection),
        backfill=backfill.count_waiting(connection),
    )


def try_a_write(connection: Connection, now: datetime) -> bool:
    """Only a real write meets a full disk or a read-only standby. This one leaves nothing behind."""
    written = connection.execute(_PROBE.returning(inbox.c.id), {"received_at": now.timestamp()}).scalar_one()
    return connection.execute(inbox.delete().where(inbox.c.id == written)).rowcount == 1


def fill(connection: Connection, now: datetime) -> None:
    """Take the room of a large delivery. A small write can succeed on a full disk, in pages that were freed."""
    connection.execute(_PROBE, {"received_at": now.timestamp(), "error": secrets.token_hex(_ROOM // 2)})


def empty(connection: Connection) -> None:
    connection.execute(inbox.delete().where(inbox.c.subject == "probe"))
