"""What was last seen of each owner's policy."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, select, update

from bot.store.sql.tables import owners_policies as table
from bot.store.sql.upserts import insert_if_new

_BY_INSTALLATION = select(table).where(table.c.installation == bindparam("installation"))


@dataclass(frozen=True)
class Seen:
    installation: int
    floor: str | None = None
    absent_until: float | None = None
    pushes: int = 0


def find(connection: Connection, installation: int) -> Seen:
    row = connection.execute(_BY_INSTALLATION, {"installation": installation}).first()
    return Seen(**row._asdict()) if row else Seen(installation)


def save(connection: Connection, seen: Seen) -> None:
    """Does nothing if the file was pushed to meanwhile, as what was read may be from before."""
    insert_if_new(connection, table, asdict(seen))
    unchanged = update(table).where(table.c.installation == seen.installation, table.c.pushes == seen.pushes)
    connection.execute(unchanged.values(floor=seen.floor, absent_until=seen.absent_until))


def note_push(connection: Connection, installation: int) -> None:
    insert_if_new(connection, table, asdict(Seen(installation)))
    row = update(table).where(table.c.installation == installation)
    connection.execute(row.values(absent_until=None, pushes=table.c.pushes + 1))
