"""Fills a server's database with copies of what it really wrote. Living through that much would take minutes."""

import secrets
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import URL, Connection, Table, create_engine, select

from bot.gate.entries import Candidate, HeadSeen, Judged, Progressed
from bot.gate.facts import ChangedFile
from bot.gate.record import Record, Subject
from bot.store import ledger, tokens
from bot.store.sql import tables

FIRST_COPIED_NUMBER = 1_000_000
DELIVERIES_KEPT_FOR_A_TASK = 20

# Adds so many of something to a record, and returns the record's size in bytes.
Enlargement = Callable[[Path, Subject, int], int]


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


def add_snapshots(database_file: Path, pull: Subject, count: int) -> int:
    """Of 80 KB, so that 300 nearly reach the limit. Their text is random, and compresses badly."""
    snapshots = (
        Progressed(
            at=datetime.now(UTC),
            number=number + 1,
            steps={f"step {step}": secrets.token_hex(1000) for step in range(40)},
            next_action="Go on",
            inputs={},
            side_effects={},
        )
        for number in range(count)
    )
    with _writing(database_file) as connection:
        return ledger.append(connection, ledger.load(connection, pull, datetime.now(UTC)).plus(snapshots)).size


def add_large_commits(database_file: Path, pull: Subject, count: int) -> int:
    """Each has 5,000 files, and the last is the real head."""
    with _writing(database_file) as connection:
        record = ledger.load(connection, pull, datetime.now(UTC))
        last = record.last(Candidate)
        folder = last.files[0].path.rpartition("/")[0]
        for sha in (*(_any_sha() for _ in range(count - 1)), last.sha):
            files = tuple(ChangedFile(f"{folder}/module_{n}.py", _any_sha(), additions=2) for n in range(5000))
            record = ledger.append(connection, record.plus([replace(last, sha=sha, files=files)]))
        return record.size


def new_token(database_file: Path, repository: int) -> str:
    with _writing(database_file) as connection:
        return tokens.create(connection, repository, "bench", datetime.now(UTC))[1]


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
