"""The one statement whose spelling differs between SQLite and PostgreSQL."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Table
from sqlalchemy.dialects import postgresql, sqlite


def upsert(connection: Connection, table: Table, row: Mapping[str, Any]) -> None:
    connection.execute(_statement(connection.dialect.name, table, replaces=True), row)


def insert_if_new(connection: Connection, table: Table, rows: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
    connection.execute(_statement(connection.dialect.name, table, replaces=False), rows)


@cache
def _statement(dialect: str, table: Table, replaces: bool) -> Executable:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    if not replaces:
        return insert.on_conflict_do_nothing()
    changes = {column.name: insert.excluded[column.name] for column in table.columns if not column.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
