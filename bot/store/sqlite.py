"""The default database: one file, for one server."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import OperationalError

from bot.store.database import Database
from bot.store.errors import InUseError, store_error

SECONDS_TO_WAIT_FOR_A_LOCK = 5.0


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        super().__init__(_engine(self.path), str(path))
        self._claim: sqlite3.Connection | None = None

    def create_file(self) -> None:
        """For its owner's eyes only: it holds private issues' text, and signing keys."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing a descriptor would drop the locks that this process already holds on the file.
        if not self.path.exists():
            self.path.touch(mode=0o600)

    def is_corrupt(self) -> bool:
        """Reads the whole file."""
        with closing(sqlite3.connect(self.path)) as connection:
            try:
                return bool(connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",))
            except sqlite3.DatabaseError as error:
                return error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

    def claim_for_server(self) -> None:
        self._claim = self._lock_file()

    def without_servers(self) -> AbstractContextManager[object]:
        return closing(self._lock_file())

    def dispose(self) -> None:
        super().dispose()
        if self._claim:
            self._claim.close()

    @contextmanager
    def _snapshot(self) -> Iterator[Connection]:
        with self.engine.connect().execution_options(only_reads=True) as connection, connection.begin():
            yield connection

    def _maintenance(self) -> AbstractContextManager[Connection]:
        return self.engine.begin()

    def _lock_file(self) -> sqlite3.Connection:
        """SQLite's own lock on an empty file works on every system, and no kill can leave it behind."""
        try:
            holder = sqlite3.connect(f"{self.path}.lock", timeout=0, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise store_error(error) from None
        try:
            # Not EXCLUSIVE, which two servers that start together can each deny to the other.
            holder.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            holder.close()
            if _is_busy(error):
                raise InUseError(f"A server is running on {self.name}.") from None
            raise store_error(error) from None
        return holder


def _engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)), connect_args={"timeout": SECONDS_TO_WAIT_FOR_A_LOCK}
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # The driver would leave reads and schema changes outside the transaction.
        connection.isolation_level = None
        # A flipped bit must fail one entry's hash, not every read of its record.
        connection.text_factory = lambda stored: stored.decode(errors="replace")
        connection.execute("PRAGMA synchronous = FULL")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if connection.get_execution_options().get("only_reads"):
            connection.exec_driver_sql("BEGIN")
            return
        # Set by the first write and not on connecting, so that reading a backup leaves it as it is.
        if not connection.info.get("is_wal"):
            _switch_to_wal(connection)
            connection.info["is_wal"] = True
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def _switch_to_wal(connection: Connection) -> None:
    """SQLite skips its own timeout here, because the switch turns a read into a write."""
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_A_LOCK
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            return
        except OperationalError as error:
            if not _is_busy(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _is_busy(error: BaseException | None) -> bool:
    return isinstance(error, sqlite3.Error) and error.sqlite_errorname.startswith("SQLITE_BUSY")
