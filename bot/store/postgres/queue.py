"""Procrastinate's queue, which hands subjects to whichever replica is free.

It holds nothing that the inbox does not, so it may be lost at any time. That is why it needs no backup and no
migrations: each layout that Procrastinate has had gets a schema of its own.
"""

import asyncio
import hashlib
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg
from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager
from sqlalchemy import inspect

from bot.store.errors import store_error
from bot.store.postgres.database import PostgresDatabase
from bot.store.postgres.pool import Pool

# A crash or a failover empties unlogged tables. Otherwise it could bring back a finished job as still running, and
# that job's subject would wait for good.
LAYOUT = SchemaManager.get_schema().replace("CREATE TABLE", "CREATE UNLOGGED TABLE")
SCHEMA = f"checkpoint_queue_{hashlib.sha256(LAYOUT.encode()).hexdigest()[:8]}"
# Procrastinate can miss a notification that comes while it is fetching.
FETCH_SECONDS = 0.25
SECONDS_TO_FINISH = 2.0
HEARTBEAT_SECONDS = 0.5
SECONDS_BEFORE_STALLED = 3.0

log = logging.getLogger(__name__)


def create_queue(database: PostgresDatabase) -> None:
    with database.maintenance() as connection:
        if not inspect(connection).has_schema(SCHEMA):
            script = f"CREATE SCHEMA {SCHEMA}; SET LOCAL search_path = {SCHEMA}; {LAYOUT}"
            connection.exec_driver_sql(script.replace("%", "%%"))


class Queue:
    def __init__(self, database: PostgresDatabase, work: Callable[[str], Awaitable[None]]) -> None:
        # It would log two lines for every job.
        logging.getLogger("procrastinate").setLevel(logging.WARNING)
        connector = PsycopgConnector(
            conninfo=database.conninfo, pool_factory=Pool, configure=_configure, min_size=1, max_size=3, timeout=3
        )
        self._app = App(connector=connector)

        async def reconcile(key: str, installation: int) -> None:
            await work(key)

        self._task = self._app.task(name="reconcile")(reconcile)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Inside the block, a failure of the queue is a `StoreError`."""
        try:
            await self._app.open_async()
            yield
        except (ConnectorException, psycopg.Error) as error:
            raise store_error(error.__cause__ if isinstance(error.__cause__, Exception) else error) from None
        finally:
            await asyncio.shield(self._app.close_async())

    async def serve(self, slots: int) -> None:
        """Returns, or raises, when it loses the database."""
        await self._app.run_worker_async(
            concurrency=slots,
            delete_jobs="always",
            install_signal_handlers=False,
            fetch_job_polling_interval=FETCH_SECONDS,
            abort_job_polling_interval=math.inf,  # nothing here aborts a job
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            shutdown_graceful_timeout=SECONDS_TO_FINISH,
        )

    async def jobs(self) -> list[tuple[str, int]]:
        """Each job's subject and installation."""
        jobs = await self._app.job_manager.list_jobs_async()
        return [(job.lock or "", int(str(job.task_kwargs["installation"]))) for job in jobs]

    async def add(self, key: str, installation: int) -> None:
        with suppress(AlreadyEnqueued):
            await self._task.configure(lock=key, queueing_lock=key).defer_async(key=key, installation=installation)

    async def drop_stalled(self) -> None:
        """A dead replica's subjects are still due in the inbox, so they will be queued afresh."""
        for job in await self._app.job_manager.get_stalled_jobs(seconds_since_heartbeat=SECONDS_BEFORE_STALLED):
            log.warning("%s was left by a replica that is gone, and will be done again", job.lock)
            # Another replica may have dropped it first.
            with suppress(ConnectorException):
                await self._app.job_manager.finish_job(job, Status.FAILED, delete_job=True)


async def _configure(connection: psycopg.AsyncConnection[Any]) -> None:
    await connection.execute(f"SET search_path = {SCHEMA}".encode())
    await connection.commit()
