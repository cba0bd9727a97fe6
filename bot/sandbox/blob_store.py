"""The second origin, to which an artifact's download redirects."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.sandbox.api.calls import ApiError
from bot.sandbox.api.gateway import Gateway
from bot.sandbox.recording import LoggedRequest
from bot.sandbox.state.artifacts import Download
from bot.sandbox.state.world import World


class BlobStore:
    """Faults reach it under the path `/blobs/`. Its requests cost no quota, and are not among the API's."""

    def __init__(self, world: World, gateway: Gateway) -> None:
        self.downloads: list[Download] = []
        self.app = Starlette(routes=[Route("/blobs/{name}", self._serve)])
        self._world = world
        self._gateway = gateway

    async def _serve(self, request: Request) -> Response:
        now = self._world.now()
        artifact, lapses_at = self._world.download_links.get(request.query_params.get("sig", ""), (None, now))
        download = Download(artifact.name if artifact else None, "authorization" in request.headers)
        self.downloads.append(download)
        try:
            await self._gateway.suffer_faults(LoggedRequest("GET", request.url.path, "", now), after=False)
        except ApiError as error:
            response = Response(status_code=error.reply.status)
        else:
            if artifact is None or download.sent_token or now >= lapses_at:
                response = Response(status_code=403)
            elif artifact.content is None:
                response = Response(status_code=404)
            else:
                response = Response(artifact.content, media_type=artifact.content_type)
        download.status = response.status_code
        return response
