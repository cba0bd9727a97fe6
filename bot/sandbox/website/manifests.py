"""Registering an App from a manifest."""

import json
import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response

from bot.sandbox.state.accounts import ALL_EVENT_PERMISSIONS
from bot.sandbox.state.website import Manifest
from bot.sandbox.state.world import KNOWN_APPS
from bot.sandbox.website.pages import back_to, fields_of, page, world_of

CODE_LIFE = timedelta(hours=1)
MAX_NAME_LENGTH = 34
MAX_CALLBACKS = 10
FIELDS = {
    *("name", "url", "hook_attributes", "redirect_url", "callback_urls", "setup_url", "description", "public"),
    *("default_events", "default_permissions", "request_oauth_on_install", "setup_on_update"),
}
_FORM = Markup(
    '<form method="post" action="/settings/apps"><label>GitHub App name <input name="name" value="{name}"></label>'
    '<input type="hidden" name="manifest" value="{manifest}"><input type="hidden" name="owner" value="{owner}">'
    '<input type="hidden" name="state" value="{state}"> <button>Create GitHub App for {owner}</button></form>'
)


async def review(request: Request) -> Response:
    fields, organization = await fields_of(request), request.path_params.get("organization")
    owner = world_of(request).accounts.get((organization or "adam").lower())
    if owner is None or (organization and owner.type != "Organization"):
        return page("Page not found", status=404)
    manifest = _parsed(fields)
    if faults := list(_faults(manifest)):
        return page("Invalid GitHub App configuration", " ".join(faults), 422)
    name, state = manifest.get("name", ""), fields.get("state", "")
    return page(
        "Create GitHub App", _FORM.format(name=name, manifest=fields["manifest"], owner=owner.login, state=state)
    )


async def create(request: Request) -> Response:
    world, fields = world_of(request), await fields_of(request)
    manifest = _parsed(fields) | {"name": fields.get("name", "")}
    if faults := [*_faults(manifest), *_name_faults(manifest["name"])]:
        return page("Invalid GitHub App configuration", " ".join(faults), 422)
    code = secrets.token_hex(20)
    world.website.manifests[code] = Manifest(manifest, world.account(fields["owner"]), world.now() + CODE_LIFE)
    if "redirect_url" not in manifest:
        return page("Registration successful")
    return back_to(manifest["redirect_url"], code=code, state=fields.get("state"))


def _parsed(fields: dict[str, str]) -> dict[str, Any]:
    try:
        return dict(json.loads(fields.get("manifest", "")))
    except (ValueError, TypeError):
        return {}


def _faults(manifest: dict[str, Any]) -> Iterator[str]:
    yield from (f'"{name}" is not a permitted key.' for name in sorted(manifest.keys() - FIELDS))
    hook = manifest.get("hook_attributes")
    if not manifest.get("url") or (hook is not None and not hook.get("url")):
        yield '"url" wasn\'t supplied.'
    elif hook and (host := urlsplit(hook["url"]).hostname) in ("localhost", "127.0.0.1"):
        yield f"Hook url is not supported because it isn't reachable over the public Internet ({host})."
    if len(manifest.get("callback_urls", ())) > MAX_CALLBACKS:
        yield "Too many callback URLs."
    for event in manifest.get("default_events", ()):
        if ALL_EVENT_PERMISSIONS.get(event) not in manifest.get("default_permissions", {}):
            yield f"Default events are not supported by permissions: {event}."


def _name_faults(name: str) -> Iterator[str]:
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        yield f"Name must have 1 to {MAX_NAME_LENGTH} characters."
    if name.lower() in {taken.lower() for _, _, taken, _, _ in KNOWN_APPS}:
        yield "Name is already taken."
