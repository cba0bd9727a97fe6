"""Lists the open tasks without loading their ledgers, which hold whole patches."""

from sqlalchemy import Connection, select

from bot.gate.facts import Repository
from bot.gate.record import Subject
from bot.store.sql.tables import repositories, subjects, summaries


def repositories_with_open_tasks(connection: Connection) -> list[Repository]:
    busy = select(subjects.c.repository).where(subjects.c.is_open, subjects.c.is_gated)
    rows = connection.execute(select(repositories).where(repositories.c.id.in_(busy)).order_by(repositories.c.name))
    return [Repository(**row._asdict()) for row in rows]


def title_of(connection: Connection, subject: Subject) -> str | None:
    title: str | None = connection.scalar(select(summaries.c.title).where(summaries.c.subject == subject.key))
    return title
