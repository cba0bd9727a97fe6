"""A connection pool that never loses a cancellation.

psycopg's waits with `asyncio.wait_for`, which in Python 3.11 drops one that comes just as the wait ends.
A server that was told to stop would then run on.
"""

import asyncio
from typing import Any

import psycopg
from psycopg_pool import AsyncConnectionPool


class Pool(AsyncConnectionPool):
    async def wait(self, timeout: float = 30.0) -> None:  # noqa: ASYNC109
        before = _cancellations()
        await super().wait(timeout)
        if _cancellations() > before:
            raise asyncio.CancelledError

    async def getconn(self, timeout: float | None = None) -> psycopg.AsyncConnection[Any]:  # noqa: ASYNC109
        before = _cancellations()
        connection = await super().getconn(timeout)
        if _cancellations() > before:
            await self.putconn(connection)
            raise asyncio.CancelledError
        return connection


def _cancellations() -> int:
    task = asyncio.current_task()
    return task.cancelling() if task else 0
