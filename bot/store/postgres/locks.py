"""Locks that hold across replicas, and that end with their holder.

They are advisory locks, all on one session. PostgreSQL frees them at once when the process dies, and after
`SILENCE_SECONDS` when it freezes or its machine vanishes. A holder that loses the session is interrupted.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, LiteralString

import psycopg

from bot.store.errors import StoreError, store_error

SERVERS = "servers"  # every server shares this one
SILENCE_SECONDS = 30
PING_SECONDS = 2.0
RETRY_SECONDS = 0.05


def lock_id(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"checkpoint:{name}".encode(errors="replace")).digest()[:8]) >> 1


class Locks:
    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._session: _Session | None = None
        self._connecting = asyncio.Lock()

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        """Raises `StoreError` if the lock was lost meanwhile, so that the work is done again."""
        session, number = await self._current(), lock_id(name)
        try:
            # Waiting inside PostgreSQL would hold up every other lock on the session.
            while not await session.ask("SELECT pg_try_advisory_lock(%s)", number):  # noqa: ASYNC110
                await asyncio.sleep(RETRY_SECONDS)
            async with session.while_alive():
                yield
        finally:
            # Also after a cancelled wait, whose last try may have succeeded.
            await session.ask("SELECT pg_advisory_unlock(%s)", number)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _current(self) -> "_Session":
        async with self._connecting:
            if self._session is None or self._session.is_lost:
                await self.close()
                self._session = await _Session.open(self._conninfo)
            return self._session


class _Session:
    def __init__(self, connection: psycopg.AsyncConnection[Any]) -> None:
        self.is_lost = False
        self._connection = connection
        self._holders: set[asyncio.Timeout] = set()
        self._questions: set[asyncio.Task[Any]] = set()
        self._pinging = asyncio.create_task(self._ping())

    @classmethod
    async def open(cls, conninfo: str) -> "_Session":
        try:
            session = cls(await psycopg.AsyncConnection.connect(conninfo, autocommit=True))
        except psycopg.Error as error:
            raise store_error(error) from None
        try:
            await session.ask("SELECT set_config('idle_session_timeout', %s, false)", f"{SILENCE_SECONDS}s")
            if not await session.ask("SELECT pg_try_advisory_lock_shared(%s)", lock_id(SERVERS)):
                raise StoreError("The database is being restored.")
        except BaseException:
            await session.close()
            raise
        return session

    async def ask(self, query: LiteralString, *values: object) -> Any:
        # A cancelled caller must not cancel the query: an unlock has to happen, and in its turn.
        question = asyncio.create_task(self._answer(query, values))
        self._questions.add(question)
        question.add_done_callback(self._questions.discard)
        answer = await asyncio.shield(question)
        if isinstance(answer, StoreError):
            raise answer
        return answer

    @asynccontextmanager
    async def while_alive(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(0 if self.is_lost else None) as holder:
                self._holders.add(holder)
                try:
                    yield
                finally:
                    self._holders.discard(holder)
        except TimeoutError:
            if holder.expired():
                raise StoreError("The connection that held a lock was lost.") from None
            raise

    async def close(self) -> None:
        self._pinging.cancel()
        await asyncio.wait([self._pinging, *self._questions])
        # The session outlives its connection for a moment, in which a restore would still find a server running.
        await self._answer("SELECT pg_advisory_unlock_all()", ())
        await self._connection.close()

    async def _answer(self, query: LiteralString, values: tuple[object, ...]) -> Any:
        try:
            row = await (await self._connection.execute(query, values)).fetchone()
        except psycopg.Error as error:
            self.is_lost = True
            while self._holders:
                self._holders.pop().reschedule(0)
            await self._connection.close()
            return store_error(error)
        return row[0] if row else None

    async def _ping(self) -> None:
        with suppress(StoreError):
            while True:
                await asyncio.sleep(PING_SECONDS)
                await self.ask("SELECT 1")
