"""Signs a receipt for each merged task."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection

from bot.audit.signing import AuditError, compact, sign, to_pem
from bot.audit.statement import statement_about
from bot.audit.verification import PAYLOAD_TYPE, Merge, verify_file
from bot.gate.entries import Opened
from bot.gate.record import Subject, Task
from bot.service.tasks import load_task
from bot.store import keys, ledger, receipts, repositories, subjects

KEY_NAME = "receipts"


def signing_key(connection: Connection) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(keys.shared_secret(connection, KEY_NAME))


def public_key_pem(connection: Connection) -> str:
    return to_pem(signing_key(connection).public_key())


def receipt_for(connection: Connection, pull: Subject, now: datetime) -> str | None:
    """The stored receipt, signed now if it is due. None unless this is a gated pull request that was merged."""
    if stored := receipts.find(connection, pull):
        return stored
    row, repository = subjects.find(connection, pull), repositories.find(connection, pull.repository)
    record = ledger.load(connection, pull, now)
    closed = record.closed
    if not (row and row.is_gated and repository and closed and record.all(Opened)) or closed.outcome == "rejected":
        return None
    task = load_task(connection, record, now)
    task = task if task.origin.all(Opened) else Task(record)
    statement = compact(statement_about(task, closed, repository, row.target)).encode()
    receipts.add(connection, pull, sign(PAYLOAD_TYPE, statement, signing_key(connection)), now)
    # Another replica may have been first.
    return receipts.find(connection, pull)


def merges_in(connection: Connection, stored: Iterable[tuple[Subject, str]]) -> Iterator[tuple[Subject, Merge]]:
    """What each pull request's receipt says, less those that this server's key did not sign."""
    trusted = [signing_key(connection).public_key()]
    for pull, envelope in stored:
        with suppress(AuditError):
            (merge,) = verify_file(f"{envelope}\n".encode(), trusted).merges
            yield pull, merge
