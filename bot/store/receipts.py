"""One signed receipt for each merged pull request. The first one written stands."""

from datetime import datetime

from sqlalchemy import Connection, select

from bot.gate.record import Subject
from bot.store.sql.tables import receipts
from bot.store.sql.upserts import insert_if_new


def find(connection: Connection, pull: Subject) -> str | None:
    return connection.execute(select(receipts.c.envelope).where(receipts.c.subject == pull.key)).scalar()


def add(connection: Connection, pull: Subject, envelope: str, now: datetime) -> None:
    insert_if_new(connection, receipts, {"subject": pull.key, "envelope": envelope, "at": now.timestamp()})


def newest_first(connection: Connection, repository: int, skip: int, count: int) -> list[tuple[Subject, str]]:
    query = select(receipts).where(receipts.c.subject.startswith(Subject("pull", repository, "").key))
    rows = connection.execute(query.order_by(receipts.c.at.desc(), receipts.c.subject).offset(skip).limit(count))
    return [(Subject.parse(row.subject), row.envelope) for row in rows]
