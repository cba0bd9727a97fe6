"""The public key that verifies receipts and exported records."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from bot.service.receipts import public_key_pem
from bot.store.errors import StoreError


async def public_key(request: Request) -> Response:
    state = request.app.state
    # It never changes, and a route that is open to anyone should not reach the database each time.
    if not hasattr(state, "public_key"):
        try:
            state.public_key = await state.bot.runtime.database.run(public_key_pem)
        except StoreError:
            return PlainTextResponse("The database cannot be read. Try again.\n", 503)
    return PlainTextResponse(state.public_key)


ROUTES: list[BaseRoute] = [Route("/receipts/key.pem", public_key)]
