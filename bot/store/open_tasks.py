"""Lists the open tasks without loading their ledgers, which hold whole patches."""

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from bot.gate.entries import Opened
from bot.gate.facts import Repository
from bot.gate.record import Subject
from bot.store.sql.tables import ledger, repositories, subjects

_OPENED = TypeAdapter(Opened)


def repositories_with_open_tasks(connection: Connection) -> list[Repository]:
    busy = select(subjects.c.repository).where(subjects.c.is_open, subjects.c.is_gated)
    rows = connection.execute(select(repositories).where(repositories.c.id.in_(busy)).order_by(repositories.c.name))
    return [Repository(**row._asdict()) for row in rows]


def opening_of(connection: Connection, subject: Subject) -> Opened | None:
    body = connection.scalar(select(ledger.c.body).where(ledger.c.subject == subject.key, ledger.c.sequence == 1))
    try:
        return _OPENED.validate_json(body) if body else None
    except ValidationError:
        return None
