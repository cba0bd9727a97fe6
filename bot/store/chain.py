"""How a ledger's rows are chained by their hashes. `checkpoint audit` checks that with no database."""

import hashlib
from dataclasses import dataclass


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
