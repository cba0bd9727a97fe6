from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from bot.gate.entries import Instructed
from bot.gate.record import Subject
from bot.store import ledger
from bot.store.sql import tables

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
PULL = Subject("pull", 1, "7")

on_sqlite = pytest.mark.parametrize("database_kind", ["sqlite"])
on_postgres = pytest.mark.parametrize("database_kind", ["postgres"])


def write(connection, *texts, subject=PULL):
    record = ledger.load(connection, subject, NOW)
    return ledger.append(connection, record.plus(Instructed(at=NOW, by="maya", text=text) for text in texts))


def contents(connection):
    return {
        table.name: [tuple(row) for row in connection.execute(select(table).order_by(*table.primary_key))]
        for table in tables.metadata.sorted_tables
    }


async def execute(database, statement):
    await database.run(lambda connection: connection.execute(statement))


def entry(subject, sequence):
    return (tables.ledger.c.subject == subject.key) & (tables.ledger.c.sequence == sequence)
