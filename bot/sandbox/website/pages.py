"""What the website's pages share."""

from urllib.parse import parse_qsl

from markupsafe import Markup
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bot.sandbox.state.world import World

_PAGE = Markup(
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
    "<title>{title}</title><style>:root{{color-scheme:light dark}}"
    "body{{font:1rem/1.5 system-ui,sans-serif;max-width:40rem;margin:3rem auto;padding:0 1rem}}"
    "button,input{{font:inherit;padding:.4rem .9rem}}pre{{white-space:pre-wrap;border:1px solid gray;padding:1rem}}"
    "</style><p>Sandbox GitHub</p><h1>{title}</h1>{body}</html>"
)


def world_of(request: Request) -> World:
    world: World = request.app.state.world
    return world


def page(title: str, body: str = "", status: int = 200) -> Response:
    """Anything but `Markup` is escaped."""
    return HTMLResponse(_PAGE.format(title=title, body=body), status)


async def fields_of(request: Request) -> dict[str, str]:
    return {**request.query_params, **dict(parse_qsl((await request.body()).decode()))}


def back_to(url: str, **query: str | None) -> Response:
    given = {name: value for name, value in query.items() if value is not None}
    return RedirectResponse(URL(url).include_query_params(**given), 302)
