"""Serves the API and the website on a loopback port, inside the caller's event loop."""

import asyncio
import functools

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from bot.sandbox import website
from bot.sandbox.api import (
    actions,
    apps,
    artifacts,
    checks,
    commits,
    deployments,
    issues,
    pulls,
    registration,
    repositories,
)
from bot.sandbox.api.calls import Endpoint
from bot.sandbox.api.gateway import Gateway
from bot.sandbox.state.world import World

# `checks` and `pulls` precede `commits`, whose `commits/{ref}` would swallow their paths.
MODULES = (apps, registration, repositories, issues, pulls, checks, actions, artifacts, deployments, commits)
REPO_PREFIXES = ("/repos/{owner}/{repo}", "/repositories/{repository_id:int}")


async def _serve(endpoint: Endpoint | None, request: Request) -> Response:
    gateway: Gateway = request.app.state.gateway
    try:
        return await gateway.serve(endpoint, request)
    except ClientDisconnect:
        return Response(status_code=400)


@functools.cache
def _routes(prefix: str) -> list[Route]:
    routes = [
        Route(prefix + home + endpoint.path, functools.partial(_serve, endpoint), methods=[endpoint.method])
        for module in MODULES
        for endpoint in module.endpoints
        for home in (REPO_PREFIXES if endpoint.in_repo else ("",))
    ]
    unknown = Route("/{path:path}", functools.partial(_serve, None), methods=["GET", "POST", "PATCH", "PUT", "DELETE"])
    return [*routes, *website.ROUTES, unknown]


class LoopbackServer:
    """Drives uvicorn by hand: `Server.serve` takes over the process's signals, and sleeps when it stops."""

    def __init__(self, app: Starlette, port: int = 0) -> None:
        config = uvicorn.Config(
            app,
            host="127.0.0.1",
            port=port,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=3600,
        )
        self._server = uvicorn.Server(config)

    async def start(self) -> str:
        """Returns the origin that it listens on."""
        config = self._server.config
        config.load()
        self._server.lifespan = config.lifespan_class(config)
        await self._server.startup()
        return f"http://{config.host}:{self._server.servers[0].sockets[0].getsockname()[1]}"

    async def stop(self) -> None:
        state = self._server.server_state
        for listener in self._server.servers:
            listener.close()
        if state.tasks:
            await asyncio.wait(state.tasks, timeout=1)
        for connection in list(state.connections):
            connection.shutdown()
        # Transports close on the loop's next turn.
        await asyncio.sleep(0)


class ApiServer(LoopbackServer):
    def __init__(self, world: World, gateway: Gateway, port: int) -> None:
        app = Starlette(routes=_routes(gateway.prefix))
        app.state.world, app.state.gateway = world, gateway
        super().__init__(app, port)
