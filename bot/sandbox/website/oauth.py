"""Signing in to the App. The sandbox has no passwords: the visitor picks who to be."""

import base64
import hashlib
import secrets
from datetime import timedelta
from urllib.parse import urlencode

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from bot.sandbox.payloads.accounts import client_id
from bot.sandbox.state.website import Authorization
from bot.sandbox.state.world import World
from bot.sandbox.website.pages import back_to, fields_of, page, world_of

CODE_LIFE = timedelta(minutes=10)
ERRORS = {
    "incorrect_client_credentials": "The client_id and/or client_secret passed are incorrect.",
    "redirect_uri_mismatch": "The redirect_uri MUST match the registered callback URL for this application.",
    "bad_verification_code": "The code passed is incorrect or expired.",
}
_CHOICE = Markup('<p><button name="as" value="{0}">Continue as {0}</button> {1}</p>')


async def ask(request: Request) -> Response:
    world = world_of(request)
    people = [account for account in world.accounts.values() if account.type == "User"]
    choices = Markup().join(_CHOICE.format(person.login, f"{person.role or 'no'} access") for person in people)
    form = Markup('<form method="post">{}<p><button>Cancel</button></p></form>').format(choices)
    return _refusal(world, dict(request.query_params)) or page(f"Authorize {world.own_app.name}", form)


async def answer(request: Request) -> Response:
    world, fields = world_of(request), await fields_of(request)
    if refusal := _refusal(world, fields):
        return refusal
    callback = fields.get("redirect_uri") or world.website.callback_urls[0]
    if "as" not in fields:
        return back_to(callback, error="access_denied", state=fields.get("state"))
    code, account = secrets.token_hex(10), world.account(fields["as"])
    world.website.authorizations[code] = Authorization(account, fields.get("code_challenge"), world.now() + CODE_LIFE)
    return back_to(callback, code=code, state=fields.get("state"))


async def exchange(request: Request) -> Response:
    """A refusal has status 200 too, and the answer is a form unless JSON is asked for."""
    outcome = _exchange(world_of(request), await fields_of(request))
    if "application/json" in request.headers.get("accept", ""):
        return JSONResponse(outcome)
    return Response(urlencode(outcome), media_type="application/x-www-form-urlencoded")


def _refusal(world: World, fields: dict[str, str]) -> Response | None:
    if fields.get("client_id") != client_id(world.own_app):
        return page("Page not found", status=404)
    if not _is_registered(world, fields):
        return page("Be careful!", "The redirect_uri is not associated with this application.", 400)
    if ("code_challenge" in fields) != (fields.get("code_challenge_method") == "S256"):
        return page("Invalid request", "A code_challenge goes with the code_challenge_method S256.", 400)
    return None


def _is_registered(world: World, fields: dict[str, str]) -> bool:
    callbacks = world.website.callback_urls
    return fields["redirect_uri"] in callbacks if "redirect_uri" in fields else bool(callbacks)


def _exchange(world: World, fields: dict[str, str]) -> dict[str, object]:
    website = world.website
    if (fields.get("client_id"), fields.get("client_secret")) != (client_id(world.own_app), website.client_secret):
        return _error("incorrect_client_credentials")
    if not _is_registered(world, fields):
        return _error("redirect_uri_mismatch")
    granted = website.authorizations.pop(fields.get("code", ""), None)
    hashed = base64.urlsafe_b64encode(hashlib.sha256(fields.get("code_verifier", "").encode()).digest())
    if not granted or granted.expires_at <= world.now() or granted.challenge not in (None, hashed.decode().rstrip("=")):
        return _error("bad_verification_code")
    token = f"ghu_{secrets.token_hex(18)}"
    website.user_tokens[token] = granted.account
    return {
        "access_token": token,
        "expires_in": 28800,
        "refresh_token": f"ghr_{secrets.token_hex(38)}",
        "refresh_token_expires_in": 15897600,
        "scope": "",
        "token_type": "bearer",
    }


def _error(code: str) -> dict[str, object]:
    return {"error": code, "error_description": ERRORS[code]}
