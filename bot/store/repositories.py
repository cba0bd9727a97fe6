"""The repositories that deliveries have named, by id, so that work follows a rename."""

from dataclasses import asdict

from sqlalchemy import Connection, bindparam, func, select

from bot.gate.facts import Repository
from bot.store.sql.tables import repositories
from bot.store.sql.upserts import upsert

_BY_ID = select(repositories).where(repositories.c.id == bindparam("id"))


def find(connection: Connection, repository_id: int) -> Repository | None:
    row = connection.execute(_BY_ID, {"id": repository_id}).first()
    return Repository(**row._asdict()) if row else None


def named(connection: Connection, name: str) -> Repository | None:
    """A deleted repository may have left its name to a newer one, whose id is higher."""
    query = select(repositories).where(func.lower(repositories.c.name) == name.lower())
    row = connection.execute(query.order_by(repositories.c.id.desc())).first()
    return Repository(**row._asdict()) if row else None


def refresh(connection: Connection, latest: Repository) -> Repository:
    if latest != find(connection, latest.id):
        upsert(connection, repositories, asdict(latest))
    return latest


def of_installation(connection: Connection, installation: int) -> list[Repository]:
    rows = connection.execute(select(repositories).where(repositories.c.installation == installation))
    return [Repository(**row._asdict()) for row in rows]
