"""The deliveries that went wrong: those that GitHub was asked to send again, and those set aside."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, exists, func, select

from bot.store.sql import tables
from bot.store.sql.tables import inbox, redeliveries
from bot.store.sql.upserts import upsert


@dataclass(frozen=True)
class Asked:
    attempt: int
    tries: int
    at: datetime


def not_stored(connection: Connection, guids: Sequence[str]) -> dict[str, Asked | None]:
    """Those that never came in, each with the last request for it."""
    stored = {
        guid
        for table in (inbox, tables.set_aside)
        for guid in connection.scalars(select(table.c.delivery).where(table.c.delivery.in_(guids)))
    }
    rows = connection.execute(select(redeliveries).where(redeliveries.c.delivery.in_(guids)))
    asked = {row.delivery: Asked(row.attempt, row.tries, datetime.fromtimestamp(row.at, UTC)) for row in rows}
    return {guid: asked.get(guid) for guid in guids if guid not in stored}


def note_asked(connection: Connection, guid: str, asked: Asked) -> None:
    row = {"delivery": guid, "attempt": asked.attempt, "tries": asked.tries, "at": asked.at.timestamp()}
    upsert(connection, redeliveries, row)


def set_aside(connection: Connection, row_id: int, error: str, now: datetime) -> str:
    """Its GUID leaves the inbox too, so that a person can have it delivered again. Returns the name it is kept by."""
    row = connection.execute(select(inbox).where(inbox.c.id == row_id)).one()
    name: str = row.delivery or f"row {row_id}"
    kept = {"delivery": name, "subject": row.subject, "event": row.event or "", "error": error, "at": now.timestamp()}
    upsert(connection, tables.set_aside, kept)
    # What stays is a plain reason to reconcile, so whatever can be read back is.
    connection.execute(inbox.update().where(inbox.c.id == row_id).values(delivery=None, event=None))
    return name


def count_set_aside(connection: Connection) -> int:
    came_again = exists().where(inbox.c.delivery == tables.set_aside.c.delivery)
    return connection.execute(select(func.count()).select_from(tables.set_aside).where(~came_again)).scalar_one()


def forget(connection: Connection, before: datetime) -> None:
    for table in (redeliveries, tables.set_aside):
        connection.execute(table.delete().where(table.c.at < before.timestamp()))
