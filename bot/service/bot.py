"""The running bot: takes deliveries in, and works through them in the background."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from bot.github.client import GitHubApp
from bot.service.clock import Clock, system_clock
from bot.service.databases import NEEDS_EXTRA, open_database
from bot.service.maintenance.chores import schedule_recovery
from bot.service.queue.intake import take_in
from bot.service.queue.worker import Worker
from bot.service.receipts import signing_key
from bot.service.runtime import Runtime
from bot.service.settings import Settings, SettingsError
from bot.store.errors import StoreError
from bot.store.sqlite import SqliteDatabase


class InboxWorker(Protocol):
    def nudge(self) -> None: ...

    async def idle(self) -> None: ...

    async def run(self) -> None: ...


class Bot:
    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        """Raises `SettingsError` if it could not run with these settings."""
        if settings.app_id is None:
            raise SettingsError("CHECKPOINT_APP_ID is not set.")
        github = GitHubApp(settings.app_id, settings.key, settings.api_url, settings.github_api_version)
        self.runtime = Runtime(settings, open_database(settings, for_server=True), github, clock)
        self.worker = _worker_for(self.runtime)

    async def receive(self, name: str, delivery: str | None, payload: object) -> bool:
        """Returns once the delivery is on disk, or at once, with False, if it bears on nothing."""
        is_stored = await take_in(self.runtime, name, delivery, payload)
        if is_stored:
            self.worker.nudge()
        return is_stored

    async def make_ready(self) -> None:
        """The writes that start-up needs. They can be repeated. Raises `StoreError`."""
        # Made now, so that every backup holds it.
        await self.runtime.database.run(signing_key)
        await schedule_recovery(self.runtime)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.make_ready()
        working = asyncio.create_task(self.worker.run())
        try:
            yield
        finally:
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working
            await self.runtime.github.close()
            await self.runtime.sender.close()
            await self.runtime.database.close()


def _worker_for(runtime: Runtime) -> InboxWorker:
    if isinstance(runtime.database, SqliteDatabase):
        return Worker(runtime)
    try:
        from bot.service.queue.replica import ReplicaWorker

        return ReplicaWorker(runtime)
    except ImportError:
        raise SettingsError(NEEDS_EXTRA) from None
    except StoreError as error:
        raise SettingsError(f"CHECKPOINT_DATABASE_URL: cannot set up the job queue: {error}.") from None
