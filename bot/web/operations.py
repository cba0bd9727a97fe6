"""Health, readiness and metrics."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import Connection
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from bot.service.bot import Bot
from bot.service.queue.intake import SECONDS_FOR_THE_DATABASE
from bot.service.runtime import Runtime
from bot.store.errors import StoreError
from bot.store.queue import backlog

NOT_SET_UP = "Checkpoint is waiting to be set up."

T = TypeVar("T")

log = logging.getLogger(__name__)


async def _health(_: Request) -> Response:
    """It asks nothing of the database or GitHub, as a restart would mend neither."""
    return PlainTextResponse("ok")


async def _readiness(request: Request) -> Response:
    """Whether a delivery could be stored. While GitHub's API is down, deliveries must still come in."""
    bot: Bot | None = request.app.state.bot
    if bot is None:
        return PlainTextResponse(NOT_SET_UP, 503)
    if await _takes_writes(bot.runtime):
        return PlainTextResponse("ready")
    return PlainTextResponse("The database takes no writes.", 503)


async def _metrics(request: Request) -> Response:
    bot: Bot | None = request.app.state.bot
    if bot is None:
        return PlainTextResponse(NOT_SET_UP, 503)
    runtime = bot.runtime
    measured, is_up = await asyncio.gather(_ask_database(runtime, backlog.measure), _takes_writes(runtime))
    quotas = [installation.limits.quota(runtime.now()) for installation in list(runtime.github.installations.values())]
    return Response(
        runtime.metrics.exposition(measured, quotas, is_up=is_up), headers={"content-type": CONTENT_TYPE_LATEST}
    )


async def _takes_writes(runtime: Runtime) -> bool:
    return not runtime.database.has_refused_a_delivery and bool(await _ask_database(runtime, backlog.try_a_write))


async def _ask_database(runtime: Runtime, question: Callable[[Connection, datetime], T]) -> T | None:
    try:
        async with asyncio.timeout(SECONDS_FOR_THE_DATABASE):
            return await runtime.database.run(question, runtime.now())
    except (StoreError, TimeoutError) as error:
        log.error("The database did not answer a probe: %s", str(error) or "it timed out")
        return None


ROUTES: list[BaseRoute] = [Route("/healthz", _health), Route("/readyz", _readiness), Route("/metrics", _metrics)]
