"""Decides when waiting webhooks go out, and waits for the App to finish with them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import Protocol

from bot.sandbox.clock import SandboxClock

MAX_ROUNDS = 100

Settle = Callable[[], Awaitable[object]]


class Outbox(Protocol):
    @property
    def any_due(self) -> bool: ...

    @property
    def count_due(self) -> int: ...

    async def deliver_due(self, at_most: int | None = None) -> None: ...


class Pacer:
    outbox: Outbox

    def __init__(self, clock: SandboxClock) -> None:
        self.settle: Settle | None = None
        self.singly = False
        self._clock = clock
        self._open_batches = 0
        self._flushes = 0
        self._background: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def action(self) -> AsyncIterator[None]:
        """One thing that somebody does on GitHub. It takes a second."""
        self._clock.advance(timedelta(seconds=1))
        async with self.batch():
            yield

    @asynccontextmanager
    async def batch(self) -> AsyncIterator[None]:
        with self.paused():
            yield
        if not self._open_batches:
            await self.flush()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._open_batches += 1
        try:
            yield
        finally:
            self._open_batches -= 1

    async def flush(self) -> None:
        """Delivers and settles until the App's own writes cause no more webhooks."""
        self._flushes += 1
        try:
            for _ in range(MAX_ROUNDS):
                for _ in range(self.outbox.count_due - 1 if self.singly else 0):
                    await self._deliver_and_settle(at_most=1)
                await self._deliver_and_settle()
                if not self.outbox.any_due:
                    return
        finally:
            self._flushes -= 1
        raise RuntimeError(f"The App still answers its own webhooks with new writes after {MAX_ROUNDS} rounds")

    def nudge(self) -> None:
        """Sends what the App caused between actions, from a timer for example, when no flush would."""
        if self._unattended() and (self._background is None or self._background.done()):
            self._background = asyncio.create_task(self._drain())

    async def close(self) -> None:
        if self._background:
            self._background.cancel()
            await asyncio.wait([self._background])

    async def _deliver_and_settle(self, at_most: int | None = None) -> None:
        await self.outbox.deliver_due(at_most)
        if self.settle:
            await self.settle()

    def _unattended(self) -> bool:
        return not self._open_batches and not self._flushes and self.outbox.any_due

    async def _drain(self) -> None:
        while self._unattended():
            await self.outbox.deliver_due()
