"""The repositories that deliveries have named, by id, so that work follows a rename."""

from dataclasses import asdict

from sqlalchemy import Connection, bindparam, func, select

from bot.gate.facts import Repository
from bot.store.sql.tables import former_names, repositories
from bot.store.sql.upserts import insert_if_new, upsert

_BY_ID = select(repositories).where(repositories.c.id == bindparam("id"))


def find(connection: Connection, repository_id: int) -> Repository | None:
    row = connection.execute(_BY_ID, {"id": repository_id}).first()
    return Repository(**row._asdict()) if row else None


def named(connection: Connection, name: str) -> Repository | None:
    """A deleted repository may have left its name to a newer one, whose id is higher."""
    query = select(repositories).where(func.lower(repositories.c.name) == name.lower())
    row = connection.execute(query.order_by(repositories.c.id.desc())).first()
    return Repository(**row._asdict()) if row else None


def ever_named(connection: Connection, name: str) -> list[Repository]:
    """The one that has the name now, then those that had it before a rename or a transfer, the newest first."""
    had_it = select(former_names.c.repository).where(former_names.c.name == name.lower())
    rows = connection.execute(
        select(repositories).where(repositories.c.id.in_(had_it)).order_by(repositories.c.id.desc())
    )
    former = [Repository(**row._asdict()) for row in rows]
    return list(dict.fromkeys(filter(None, [named(connection, name), *former])))


def refresh(connection: Connection, latest: Repository) -> Repository:
    if latest != (known := find(connection, latest.id)):
        if known and known.name != latest.name:
            insert_if_new(connection, former_names, {"name": known.name.lower(), "repository": known.id})
        upsert(connection, repositories, asdict(latest))
    return latest


def of_installation(connection: Connection, installation: int) -> list[Repository]:
    rows = connection.execute(select(repositories).where(repositories.c.installation == installation))
    return [Repository(**row._asdict()) for row in rows]
