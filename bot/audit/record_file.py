"""A task's exported record, in JSON Lines: a signed seal that holds the digest of every later line, then those."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bot.audit.signing import AuditError, compact, sign
from bot.store.chain import LedgerRow

SEAL_TYPE = "application/vnd.checkpoint.record.v1+json"


@dataclass(frozen=True)
class StoredSubject:
    """What is stored about one issue or pull request."""

    name: str
    end: int  # how many entries were written
    rows: Sequence[LedgerRow]
    receipt: str | None


@dataclass(frozen=True)
class Contents:
    """Each line, by the name that the seal gives it."""

    task: str
    rows: Sequence[tuple[str, LedgerRow]]
    receipts: Mapping[str, bytes]
    lost: Sequence[str]  # entries that were written, and that the export did not find


def write_record(task: str, histories: Sequence[StoredSubject], exported_at: str, key: Ed25519PrivateKey) -> bytes:
    lines = [
        ("entry", f"{history.name} entry {row.sequence}", compact(asdict(row)))
        for history in histories
        for row in history.rows
    ]
    lines += [("receipt", f"{history.name} receipt", history.receipt) for history in histories if history.receipt]
    listed = [{"kind": kind, "name": name, "sha256": _digest(f"{line}\n".encode())} for kind, name, line in lines]
    lost = [
        f"{history.name} entry {sequence}"
        for history in histories
        for sequence in sorted(set(range(1, history.end + 1)) - {row.sequence for row in history.rows})
    ]
    sealed = {"task": task, "exported_at": exported_at, "lines": listed, "lost": lost}
    seal = sign(SEAL_TYPE, compact(sealed).encode(), key)
    return "".join(f"{line}\n" for line in (seal, *(line for _, _, line in lines))).encode()


def read_record(seal: bytes, rest: bytes) -> Contents:
    """`seal` is the first line's verified payload. Nothing in `rest` is parsed before its digest has matched."""
    sealed, lines = json.loads(seal), rest.splitlines(keepends=True)
    rows, receipts = [], {}
    for index, listed in enumerate(sealed["lines"]):
        if index >= len(lines):
            raise AuditError(f"{listed['name']} (line {index + 2}) is missing: the file was cut short.")
        if _digest(lines[index]) != listed["sha256"]:
            raise AuditError(f"{listed['name']} (line {index + 2}) was changed, moved or removed after the export.")
        if listed["kind"] == "receipt":
            receipts[listed["name"]] = lines[index].removesuffix(b"\n")
        else:
            rows.append((listed["name"], LedgerRow(**json.loads(lines[index]))))
    if len(lines) > len(sealed["lines"]):
        raise AuditError(f"Line {len(sealed['lines']) + 2} was added after the export.")
    return Contents(sealed["task"], rows, receipts, sealed["lost"])


def _digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
