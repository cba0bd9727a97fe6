"""The routes, and the server that runs them."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route

from bot.service.bot import Bot
from bot.service.setup import Setup
from bot.web import agents, deploys, operations, pages, receipts
from bot.web.awaiting_setup import refuse_until_set_up, running_once_set_up
from bot.web.webhook import receive_delivery


def create_app(bot: Bot | Setup) -> Starlette:
    """Given a `Setup`, `app.state.bot` is None until the App is registered."""
    app = Starlette(
        routes=[
            Route("/webhook", receive_delivery, methods=["POST"]),
            *operations.ROUTES,
            *agents.ROUTES,
            *deploys.ROUTES,
            *receipts.ROUTES,
            *pages.ROUTES,
        ],
        middleware=[Middleware(refuse_until_set_up)] if isinstance(bot, Setup) else [],
        lifespan=lambda app: running_once_set_up(app) if isinstance(bot, Setup) else bot.running(),
    )
    app.state.bot, app.state.setup = (None, bot) if isinstance(bot, Setup) else (bot, None)
    return app


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_config(bot: Bot | Setup) -> uvicorn.Config:
    return uvicorn.Config(
        create_app(bot), log_config=None, access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=10
    )


@asynccontextmanager
async def serving(bot: Bot | Setup, port: int = 0) -> AsyncIterator[str]:
    """Serve on loopback, inside the caller's event loop, which keeps its own signals. Yields the base URL."""
    config = server_config(bot)
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    with listen("127.0.0.1", port) as listener:
        await server.startup([listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            await server.shutdown()
