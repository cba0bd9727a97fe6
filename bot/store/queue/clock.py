"""Mends the stored times when the clock has been set back."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from bot.store.queue.inbox import PARKED
from bot.store.sql.tables import inbox, paces, sweeps

_IS_LIVE = inbox.c.due_at < PARKED.timestamp()
_NEWEST = select(func.max(inbox.c.received_at)).where(_IS_LIVE, inbox.c.due_at.is_not(None))


def lead(connection: Connection, now: datetime) -> timedelta:
    """How far in the future the newest pending row was written."""
    return timedelta(seconds=(connection.scalar(_NEWEST) or 0) - now.timestamp())


def set_back(connection: Connection, jump: timedelta, now: datetime) -> None:
    """A timer that rings early does no harm, as its job only reconciles and sets it again."""
    seconds, present = jump.total_seconds(), now.timestamp()
    connection.execute(inbox.update().where(_IS_LIVE, inbox.c.due_at > present).values(due_at=inbox.c.due_at - seconds))
    connection.execute(inbox.update().where(_IS_LIVE, inbox.c.received_at > present).values(received_at=present))
    connection.execute(paces.update().values(until=paces.c.until - seconds))
    connection.execute(sweeps.update().values(swept_at=sweeps.c.swept_at - seconds))
    connection.execute(
        sweeps.update().where(sweeps.c.reached_at > present).values(reached_at=sweeps.c.reached_at - seconds)
    )
