"""Fills a server's database with copies of what it really wrote. Living through that much would take minutes."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import URL, Connection, Table, create_engine, select

from bot.gate.entries import HeadSeen, Judged
from bot.gate.record import Record, Subject
from bot.store import ledger
from bot.store.sql import tables

FIRST_COPIED_NUMBER = 1_000_000
DELIVERIES_KEPT_FOR_A_TASK = 20


def copy_task(database_file: Path, issue: Subject, pull: Subject, copies: int) -> None:
    """The copies are in the same repository, each with a valid ledger and a head of its own."""
    with _writing(database_file) as connection:
        for subject, offset in ((issue, 0), (pull, 1)):
            numbers = range(FIRST_COPIED_NUMBER, FIRST_COPIED_NUMBER + 2 * copies, 2)
            twins = {replace(subject, name=str(n + offset)): replace(issue, name=str(n)).key for n in numbers}
            entries = ledger.load(connection, subject, datetime.now(UTC)).entries
            for twin in twins:
                ledger.append(connection, Record(twin).plus(entries))
            for row in _rows(connection, tables.subjects, "key", subject):
                changes = [
                    {"key": twin.key, "task": row["task"] and task, "head": row["head"] and _any_sha()}
                    for twin, task in twins.items()
                ]
                connection.execute(tables.subjects.insert(), [row | each for each in changes])
            for table in (tables.publications, tables.receipts):
                for row in _rows(connection, table, "subject", subject):
                    connection.execute(table.insert(), [row | {"subject": twin.key} for twin in twins])
        done = next(row for row in _rows(connection, tables.inbox, "subject", pull) if row["due_at"] is None)
        kept = [twin.key for twin in twins for _ in range(DELIVERIES_KEPT_FOR_A_TASK)]
        rows = [done | {"id": None, "subject": key, "delivery": str(uuid.uuid4())} for key in kept]
        connection.execute(tables.inbox.insert(), rows)


def lengthen_ledger(database_file: Path, pull: Subject, entries: int) -> None:
    """Adds heads and their verdicts, and comes back to the real head."""
    with _writing(database_file) as connection:
        record = ledger.load(connection, pull, datetime.now(UTC))
        last = record.last(HeadSeen), record.last(Judged)
        shas = [_any_sha() for _ in range((entries - len(record.entries)) // 2 - 1)]
        ledger.append(connection, record.plus([*(replace(each, sha=sha) for sha in shas for each in last), *last]))


@contextmanager
def _writing(database_file: Path) -> Iterator[Connection]:
    engine = create_engine(URL.create("sqlite", database=str(database_file)))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def _rows(connection: Connection, table: Table, column: str, subject: Subject) -> list[dict]:
    return [dict(row) for row in connection.execute(select(table).where(table.c[column] == subject.key)).mappings()]


def _any_sha() -> str:
    return uuid.uuid4().hex.ljust(40, "0")
