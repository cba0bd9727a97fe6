"""Agent tokens and read-only tokens. Each belongs to one repository, and only its hash is kept."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from bot.store.sql.tables import agent_tokens, repositories

PREFIX, READ_ONLY_PREFIX = "cpa_", "cpr_"
_READ_ONLY_ID = "read-"


@dataclass(frozen=True)
class Token:
    id: str
    repository: int
    repository_name: str
    label: str
    created_at: datetime
    is_revoked: bool

    @property
    def is_read_only(self) -> bool:
        """It can ask whether a commit may deploy, and nothing else."""
        return self.id.startswith(_READ_ONLY_ID)


def create(
    connection: Connection, repository: int, label: str, now: datetime, *, read_only: bool = False
) -> tuple[str, str]:
    """Returns its id, and the token itself, which cannot be had again."""
    mark, prefix = (_READ_ONLY_ID, READ_ONLY_PREFIX) if read_only else ("", PREFIX)
    token_id, secret = f"{mark}{secrets.token_hex(4)}", f"{prefix}{secrets.token_hex(32)}"
    row = {
        "id": token_id,
        "hash": _hash(secret),
        "repository": repository,
        "label": label,
        "created_at": now.timestamp(),
    }
    connection.execute(agent_tokens.insert(), row)
    return token_id, secret


def revoke(connection: Connection, token_id: str, now: datetime) -> bool:
    update = agent_tokens.update().where(agent_tokens.c.id == token_id).values(revoked_at=now.timestamp())
    return bool(connection.execute(update).rowcount)


def revocations(connection: Connection) -> dict[str, datetime]:
    rows = connection.execute(select(agent_tokens).where(agent_tokens.c.revoked_at.is_not(None)))
    return {row.id: datetime.fromtimestamp(row.revoked_at, UTC) for row in rows}


def listed(connection: Connection, secret: str | None = None) -> list[Token]:
    query = select(agent_tokens, repositories.c.name).join(repositories, repositories.c.id == agent_tokens.c.repository)
    query = query if secret is None else query.where(agent_tokens.c.hash == _hash(secret))
    return [
        Token(
            row.id,
            row.repository,
            row.name,
            row.label,
            datetime.fromtimestamp(row.created_at, UTC),
            bool(row.revoked_at),
        )
        for row in connection.execute(query.order_by(agent_tokens.c.created_at))
    ]


def find(connection: Connection, secret: str) -> Token | None:
    return next((token for token in listed(connection, secret) if not token.is_revoked), None)


def _hash(secret: str) -> str:
    """A random token needs no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
