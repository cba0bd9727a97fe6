"""The ledger: for each issue and pull request, an append-only chain of entries, each holding the last one's hash."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, reduce
from itertools import accumulate, takewhile
from operator import or_
from typing import Annotated, Any
from weakref import WeakKeyDictionary

from cachetools import LRUCache
from pydantic import Discriminator, TypeAdapter, ValidationError
from sqlalchemy import Connection, Engine, bindparam, select

import bot.gate.deploys.entries  # noqa: F401 - defines more kinds of entry
from bot.gate.entries import Entry, Linked, Recovered
from bot.gate.record import Record, Subject
from bot.store.bulky import packed
from bot.store.chain import LedgerRow, entry_hash
from bot.store.sql.tables import ledger, ledger_ends, subjects
from bot.store.sql.text import as_json
from bot.store.sql.upserts import upsert

FORMAT_VERSION = 1
CACHE_BYTES = 48 * 1024 * 1024
# This much of a record's end is read and hashed at every use, which for most records is all of it.
ALWAYS_CHECKED_BYTES = 64 * 1024
CHECK_WHOLE_CHAIN_EVERY = timedelta(minutes=1)
_KINDS: Any = reduce(or_, Entry.__subclasses__())
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[_KINDS, Discriminator("kind")])
_ROWS = (
    select(ledger)
    .where(ledger.c.subject == bindparam("key"), ledger.c.sequence >= bindparam("first"))
    .order_by(ledger.c.sequence)
)
_END = select(ledger_ends.c.sequence).where(ledger_ends.c.subject == bindparam("key"))


@dataclass(frozen=True, slots=True, eq=False)
class _Link:
    """A row, once read."""

    sequence: int
    previous: str
    hash: str
    size: int
    entry: Entry | None  # None if the row is damaged, or is not an entry that this version can read
    memory: int


@dataclass(frozen=True)
class _Chain:
    links: tuple[_Link, ...]
    record: Record
    last_good: int
    checked_at: datetime  # when every row was last hashed

    @cached_property
    def memory(self) -> int:
        return sum(link.memory for link in self.links) + 2000 * (len(self.links) + 1)

    @cached_property
    def trusted(self) -> int:
        """How many rows, from the first, need not be read at every use. The last is never among them."""
        sizes = accumulate(link.size for link in reversed(self.links))
        checked = len(list(takewhile(lambda size: size <= ALWAYS_CHECKED_BYTES, sizes)))
        return max(len(self.links) - max(checked, 1), 0)


_kept: WeakKeyDictionary[Engine, LRUCache[Subject, _Chain]] = WeakKeyDictionary()
_lock = threading.Lock()


def rows_of(connection: Connection, subject: Subject) -> list[LedgerRow]:
    return [LedgerRow(*row) for row in connection.execute(_ROWS, {"key": subject.key, "first": 0})]


def load(connection: Connection, subject: Subject, now: datetime) -> Record:
    """Follows the chain as far as it is whole. If anything is lost, the record ends in an unsaved `Recovered`.

    Nothing is ever rewritten: once saved, that entry is chained to the last good one, and the chain goes on from it.
    """
    with _lock:
        if (kept := _kept.get(connection.engine)) is None:
            kept = _kept[connection.engine] = LRUCache(CACHE_BYTES, getsizeof=lambda chain: chain.memory)
        before = kept.get(subject)
    chain = _read(connection, subject, now, before)
    if chain is not before and chain.memory <= CACHE_BYTES:
        with _lock:
            kept[subject] = chain
    return _with_any_loss(connection, chain, now)


def _read(connection: Connection, subject: Subject, now: datetime, before: _Chain | None) -> _Chain:
    """No row is parsed twice. The newest are checked at every use, and the rest when they are due."""
    is_fresh = before is not None and timedelta() <= now - before.checked_at < CHECK_WHOLE_CHAIN_EVERY
    known = before.links if before else ()
    trusted = before.trusted if before and is_fresh else 0
    parsed = {link.hash: link for link in known[trusted:] if link.entry}
    rows = connection.execute(_ROWS, {"key": subject.key, "first": known[trusted].sequence if trusted else 0})
    newest = tuple(_link_in(row, parsed) for row in rows)
    if trusted and (not newest or newest[0] is not known[trusted]):
        # The rows are no longer those that were read: the record was damaged, pruned or restored.
        return _read(connection, subject, now, None)
    links = known[:trusted] + newest
    if before and links == known:
        return before if is_fresh else replace(before, checked_at=now)
    return _Chain(links, *_followed(subject, links), before.checked_at if before and trusted else now)


def _followed(subject: Subject, links: tuple[_Link, ...]) -> tuple[Record, int]:
    """The record, and the number of its last good row."""
    entries: list[Entry] = []
    hashes, last_good = [""], 0
    for link in links:
        # A recovery stands even if the damage that called for it has since been mended.
        if isinstance(link.entry, Recovered) and link.previous in hashes:
            kept = hashes.index(link.previous)
            del entries[kept:], hashes[kept + 1 :]
        if link.entry and link.previous == hashes[-1]:
            entries.append(link.entry)
            hashes.append(link.hash)
            last_good = link.sequence
    last, size = links[-1].sequence if links else 0, sum(link.size for link in links)
    return Record(subject, tuple(entries), len(entries), last, hashes[-1], size), last_good


def _with_any_loss(connection: Connection, chain: _Chain, now: datetime) -> Record:
    record = chain.record
    # A chain cannot show that its own last rows are gone.
    end = max(noted_end_of(connection, record.subject), record.sequence)
    if chain.last_good == end:
        return record
    recovered = Recovered(at=now, source=f"recovered:{record.subject.key}:{end}", lost_from=chain.last_good + 1)
    return replace(record, sequence=end).plus([*_lost_link(connection, record, now), recovered])


def noted_end_of(connection: Connection, subject: Subject) -> int:
    """The last sequence number that was written, whether or not its row is still there."""
    return connection.scalar(_END, {"key": subject.key}) or 0


def damaged(connection: Connection) -> list[str]:
    """The keys of the records that have lost entries, and have not been recovered since."""
    keys = connection.scalars(select(ledger.c.subject).union(select(ledger_ends.c.subject))).all()
    any_time = datetime.fromtimestamp(0, UTC)
    chains = (_read(connection, Subject.parse(key), any_time, None) for key in sorted(keys))
    return [chain.record.subject.key for chain in chains if _with_any_loss(connection, chain, any_time).unsaved]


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
    size = record.size + sum(len(str(row["body"]).encode()) for row in rows)
    return replace(record, saved=len(record.entries), sequence=record.sequence + len(rows), head=head, size=size)


def _link_in(row: Sequence[Any], parsed: Mapping[str, _Link]) -> _Link:
    subject, sequence, version, body, previous, stored_hash = row
    size, is_whole = len(body.encode()), stored_hash == entry_hash(subject, sequence, version, previous, body)
    if is_whole and stored_hash in parsed:
        return parsed[stored_hash]
    if is_whole and version <= FORMAT_VERSION:
        with suppress(ValidationError):
            return _Link(sequence, previous, stored_hash, size, *packed(_ENTRY.validate_json(body), size))
    return _Link(sequence, previous, stored_hash, size, None, 0)


def _lost_link(connection: Connection, record: Record, now: datetime) -> list[Entry]:
    """Else the task would be read again from the body, which the agent may since have pointed at a laxer issue."""
    task = connection.scalar(select(subjects.c.task).where(subjects.c.key == record.subject.key))
    return [Linked(at=now, issue=task)] if task and record.link is None else []
