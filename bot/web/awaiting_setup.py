"""A server that starts with no bot, and runs one as soon as the set-up has made it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.service.bot import Bot

_NEED_NO_BOT = ("setup", "static", "healthz", "readyz", "metrics")
_NOT_SET_UP = "Checkpoint is not set up yet. Open the link that `checkpoint serve` printed.\n"


def refuse_until_set_up(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_waiting = scope["type"] == "http" and scope["app"].state.bot is None
        is_refused = is_waiting and scope["path"].removeprefix("/").partition("/")[0] not in _NEED_NO_BOT
        await (PlainTextResponse(_NOT_SET_UP, 503) if is_refused else app)(scope, receive, send)

    return guarded


@asynccontextmanager
async def running_once_set_up(app: Starlette) -> AsyncIterator[None]:
    """Offers `app.state.start`. The bot gets a task of its own, as it outlives the request that starts it."""
    started, stopping = asyncio.Event(), asyncio.Event()
    tasks: list[asyncio.Task[None]] = []

    async def run(bot: Bot) -> None:
        try:
            async with bot.running():
                app.state.bot = bot
                started.set()
                await stopping.wait()
        finally:
            started.set()

    async def start(bot: Bot) -> None:
        tasks.append(asyncio.create_task(run(bot)))
        await started.wait()
        if app.state.bot is None:
            await tasks.pop()

    app.state.start = start
    try:
        yield
    finally:
        stopping.set()
        await asyncio.gather(*tasks)
