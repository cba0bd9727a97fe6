"""A PostgreSQL database that several servers share."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, Engine, create_engine, func, select

from bot.store.database import Database
from bot.store.errors import InUseError, StoreError
from bot.store.postgres.locks import SERVERS, Locks, lock_id

OLDEST_VERSION = 14
# GitHub waits ten seconds for an answer, so a silent database must fail sooner. The URL may say otherwise.
_DEFAULTS = {
    "application_name": "checkpoint",
    "client_encoding": "UTF8",
    "connect_timeout": "3",
    "tcp_user_timeout": "5000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}
# A replica that freezes inside a transaction must not keep its rows from the others.
_SESSION = "SET statement_timeout = '30s'; SET idle_in_transaction_session_timeout = '30s'"
_UNHURRIED = "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        """`url` is read by libpq, so it takes all that `psql` takes."""
        given = _parse(url)
        self.conninfo = make_conninfo("", **{**_DEFAULTS, **given})
        self.locks = Locks(self.conninfo)
        port = f":{given['port']}" if "port" in given else ""
        super().__init__(
            _engine(self.conninfo), f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"
        )

    def claim_for_server(self) -> None:
        """There is room for any number. Each makes itself known through its session for locks."""

    @contextmanager
    def without_servers(self) -> Iterator[None]:
        with self.snapshot() as connection:
            if not connection.scalar(select(func.pg_try_advisory_xact_lock(lock_id(SERVERS)))):
                raise InUseError(f"A server is running on {self.name}.")
            yield

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[None]:
        # A session may take its own lock twice, so this server's tasks queue among themselves first.
        async with super().lock(name), self.locks.hold(name):
            yield

    async def close(self) -> None:
        await self.locks.close()
        await super().close()

    def _snapshot(self) -> AbstractContextManager[Connection]:
        return self._unhurried("REPEATABLE READ")

    @contextmanager
    def _maintenance(self) -> Iterator[Connection]:
        # Whoever waited for the lock must see what its last holder did, which a snapshot would hide.
        with self._unhurried("READ COMMITTED") as connection:
            _require_fit(connection)
            connection.execute(select(func.pg_advisory_xact_lock(lock_id("maintenance"))))
            yield connection

    @contextmanager
    def _unhurried(self, isolation: Any) -> Iterator[Connection]:
        with self.engine.connect().execution_options(isolation_level=isolation) as connection, connection.begin():
            connection.exec_driver_sql(_UNHURRIED)
            yield connection


def _parse(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        # libpq's own message quotes the URL.
        given = None
    # A password with a bare @ or / in it spills into these fields, which errors go on to quote.
    if (
        given is None
        or any("@" in str(given.get(field, "")) for field in ("host", "dbname"))
        or str(given.get("port", "")).strip("0123456789,")
    ):
        raise StoreError(
            "it cannot be read. Write postgresql://user:password@host:5432/name, "
            "with any @, /, ? or % in the password percent-encoded"
        )
    return given


def _engine(conninfo: str) -> Engine:
    def connect() -> psycopg.Connection[Any]:
        connection = psycopg.connect(conninfo)
        connection.execute(_SESSION)
        connection.commit()
        return connection

    return create_engine("postgresql+psycopg://", creator=connect, isolation_level="SERIALIZABLE", pool_pre_ping=True)


def _require_fit(connection: Connection) -> None:
    if (connection.dialect.server_version_info or (0,)) < (OLDEST_VERSION,):
        raise StoreError(f"Checkpoint needs PostgreSQL {OLDEST_VERSION} or newer")
    if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise StoreError(f"its encoding is {encoding}. Create the database with ENCODING 'UTF8'")
