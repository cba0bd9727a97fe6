"""The ledger's rows exactly as stored, damaged or not, for export."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from bot.gate.record import Subject
from bot.store.ledger import entry_hash
from bot.store.sql.tables import ledger


@dataclass(frozen=True)
class LedgerRow:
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
    rows = connection.execute(select(ledger).where(ledger.c.subject == subject.key).order_by(ledger.c.sequence))
    return [LedgerRow(**row._asdict()) for row in rows]
