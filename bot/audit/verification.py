"""Whether a file is a record or a receipt exactly as a trusted key signed it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from bot.audit.record_file import SEAL_TYPE, Contents, read_record
from bot.audit.signing import AuditError, verify

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:checkpoint-bot:receipt:v1"
_DAMAGED = (
    "the ledger was damaged before the export. "
    "Restore a backup, or audit the receipt alone (`checkpoint export --receipt`)."
)


@dataclass(frozen=True)
class Merge:
    """The part of a verified receipt that an audit decides on."""

    task: str
    repository: str
    pull: int
    target: str | None
    candidate: str
    merge_commit: str | None
    outcome: str
    merged_by: str | None
    merged_at: str
    heads: Mapping[str, str]

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.pull}"


@dataclass(frozen=True)
class Verified:
    kind: Literal["record", "receipt"]
    task: str
    entries: int
    merges: tuple[Merge, ...]


def verify_file(data: bytes, keys: Sequence[Ed25519PublicKey]) -> Verified:
    """Raises `AuditError`, naming the first part that fails."""
    first, newline, rest = data.partition(b"\n")
    payload_type, payload = _opened("Line 1", first, keys)
    if not newline:
        raise AuditError("Line 1 has lost its line ending. Use the file exactly as it was exported.")
    if payload_type == SEAL_TYPE:
        return _verify_record(read_record(payload, rest), keys)
    if rest:
        raise AuditError("Line 2 was added after the export.")
    merge = _merge(payload_type, payload)
    return Verified("receipt", merge.task, 0, (merge,))


def _verify_record(contents: Contents, keys: Sequence[Ed25519PublicKey]) -> Verified:
    """The seal vouches for the export. The chains and the receipts show what happened to the database before it."""
    heads: dict[str, str] = {}
    for name, row in contents.rows:
        if not row.follows(heads.get(row.subject, "")):
            raise AuditError(f"{name} breaks the hash chain: {_DAMAGED}")
        heads[row.subject] = row.hash
    hashes = {(row.subject, row.hash) for _, row in contents.rows}
    merges = tuple(_merge(*_opened(name, envelope, keys)) for name, envelope in contents.receipts.items())
    for merge in merges:
        if not hashes.issuperset(merge.heads.items()):
            raise AuditError(f"{merge.name} receipt was signed over entries that the ledger no longer holds.")
    if contents.lost:
        raise AuditError(f"{contents.lost[0]} is lost: {_DAMAGED}")
    return Verified("record", contents.task, len(contents.rows), merges)


def _opened(name: str, envelope: bytes, keys: Sequence[Ed25519PublicKey]) -> tuple[str, bytes]:
    try:
        return verify(envelope, keys)
    except AuditError as error:
        raise AuditError(f"{name}: {error}") from None


def _merge(payload_type: str, payload: bytes) -> Merge:
    statement = json.loads(payload) if payload_type == PAYLOAD_TYPE else {}
    if (statement.get("_type"), statement.get("predicateType")) != (STATEMENT_TYPE, PREDICATE_TYPE):
        raise AuditError("The signature is good, but this version of Checkpoint does not know the format. Upgrade it.")
    commits = {subject["name"]: subject["digest"]["gitCommit"] for subject in statement["subject"]}
    said = statement["predicate"]
    return Merge(
        task=said["task"],
        repository=said["repository"]["name"],
        pull=said["pull"],
        target=said["target"],
        candidate=commits["candidate"],
        merge_commit=commits.get("merge"),
        outcome=said["outcome"],
        merged_by=said["merged_by"],
        merged_at=said["merged_at"],
        heads={ledger["subject"]: ledger["head"] for ledger in said["ledgers"]},
    )
