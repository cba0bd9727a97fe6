"""The ledger: for each issue and pull request, an append-only chain of entries, each holding the last one's hash."""

import hashlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import Discriminator, TypeAdapter, ValidationError
from sqlalchemy import Connection, bindparam, select

from bot.gate.entries import Entry, Linked, Recovered
from bot.gate.record import Record, Subject
from bot.store.sql.tables import ledger, ledger_ends, subjects
from bot.store.sql.text import as_json
from bot.store.sql.upserts import upsert

FORMAT_VERSION = 1
_KINDS: Any = reduce(or_, Entry.__subclasses__())
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[_KINDS, Discriminator("kind")])
_ROWS = select(ledger).where(ledger.c.subject == bindparam("key")).order_by(ledger.c.sequence)
_END = select(ledger_ends.c.sequence).where(ledger_ends.c.subject == bindparam("key"))


def entry_hash(subject: str, sequence: int, version: int, previous: str, body: str) -> str:
    return hashlib.sha256(f"{subject}\n{sequence}\n{version}\n{previous}\n{body}".encode()).hexdigest()


@dataclass(frozen=True)
class LedgerRow:
    """An entry exactly as stored, damaged or not."""

    subject: str
    sequence: int
    version: int
    body: str
    previous: str
    hash: str

    def follows(self, head: str) -> bool:
        expected = entry_hash(self.subject, self.sequence, self.version, head, self.body)
        return (self.previous, self.hash) == (head, expected)


def rows_of(connection: Connection, subject: Subject) -> list[LedgerRow]:
    return [LedgerRow(*row) for row in connection.execute(_ROWS, {"key": subject.key})]


def load(connection: Connection, subject: Subject, now: datetime) -> Record:
    """Follows the chain as far as it is whole. If anything is lost, the record ends in an unsaved `Recovered`.

    Nothing is ever rewritten: once saved, that entry is chained to the last good one, and the chain goes on from it.
    """
    rows = rows_of(connection, subject)
    entries: list[Entry] = []
    hashes, last_good = [""], 0
    for row in rows:
        entry = _entry_in(row)
        # A recovery stands even if the damage that called for it has since been mended.
        if isinstance(entry, Recovered) and row.previous in hashes:
            kept = hashes.index(row.previous)
            del entries[kept:], hashes[kept + 1 :]
        if entry and row.previous == hashes[-1]:
            entries.append(entry)
            hashes.append(row.hash)
            last_good = row.sequence
    # A chain cannot show that its own last rows are gone.
    end = max(noted_end_of(connection, subject), rows[-1].sequence if rows else 0)
    record = Record(subject, tuple(entries), len(entries), end, hashes[-1])
    if last_good == end:
        return record
    recovered = Recovered(at=now, source=f"recovered:{subject.key}:{end}", lost_from=last_good + 1)
    return record.plus([*_lost_link(connection, record, now), recovered])


def noted_end_of(connection: Connection, subject: Subject) -> int:
    """The last sequence number that was written, whether or not its row is still there."""
    return connection.scalar(_END, {"key": subject.key}) or 0


def damaged(connection: Connection) -> list[str]:
    """The keys of the records that have lost entries, and have not been recovered since."""
    keys = connection.scalars(select(ledger.c.subject).union(select(ledger_ends.c.subject))).all()
    any_time = datetime.fromtimestamp(0, UTC)
    return sorted(key for key in keys if load(connection, Subject.parse(key), any_time).unsaved)


def append(connection: Connection, record: Record) -> Record:
    """Save the record's new entries. The primary key refuses them if anyone has appended since it was loaded."""
    key, head, rows = record.subject.key, record.head, []
    for sequence, entry in enumerate(record.unsaved, record.sequence + 1):
        body = as_json(_ENTRY, entry)
        previous, head = head, entry_hash(key, sequence, FORMAT_VERSION, head, body)
        rows.append(vars(LedgerRow(key, sequence, FORMAT_VERSION, body, previous, head)))
    if not rows:
        return record
    connection.execute(ledger.insert(), rows)
    upsert(connection, ledger_ends, {"subject": key, "sequence": record.sequence + len(rows)})
    return replace(record, saved=len(record.entries), sequence=record.sequence + len(rows), head=head)


def _entry_in(row: LedgerRow) -> Entry | None:
    """None if the row is damaged, or is not an entry that this version can read."""
    try:
        return _ENTRY.validate_json(row.body) if row.follows(row.previous) and row.version <= FORMAT_VERSION else None
    except ValidationError:
        return None


def _lost_link(connection: Connection, record: Record, now: datetime) -> list[Entry]:
    """Else the task would be read again from the body, which the agent may since have pointed at a laxer issue."""
    task = connection.scalar(select(subjects.c.task).where(subjects.c.key == record.subject.key))
    return [Linked(at=now, issue=task)] if task and record.link is None else []
