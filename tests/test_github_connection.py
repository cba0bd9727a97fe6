"""How calls reach GitHub: through a proxy, and across redirects. Every server here is on loopback."""

import asyncio
import os
from contextlib import asynccontextmanager

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.github.client import GitHubApp
from bot.github.errors import GitHubError
from bot.github.website import OAuthClient, Website
from bot.sandbox import Sandbox

VERSION = "2022-11-28"


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@asynccontextmanager
async def server(moves=None):
    """Gives its address, and the heads of the requests it got. `moves` maps a path to where it redirects."""
    heads = []

    async def answer(reader, writer):
        heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
        moved = (moves or {}).get(head.split()[1])
        status = f"307 Moved\r\nLocation: {moved}" if moved else "200 OK"
        writer.write(f'HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 13\r\n\r\n{{"token":"t"}}'.encode())
        await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as listening:
        yield f"127.0.0.1:{listening.sockets[0].getsockname()[1]}", heads


@pytest.fixture
async def get(tmp_path):
    key = load_pem_private_key(Sandbox(tmp_path).private_key.encode(), None, unsafe_skip_rsa_key_validation=True)

    async def get(address, path):
        app = GitHubApp(1, key, f"http://{address}", VERSION)
        try:
            return await app.installation(7).get(path)
        finally:
            await app.close()

    return get


@pytest.mark.parametrize("scheme", ["", "http://"])
async def test_every_call_goes_through_the_proxy(get, monkeypatch, scheme):
    async with server() as (github, direct), server() as (proxy, proxied):
        monkeypatch.setenv("HTTP_PROXY", scheme + proxy)
        await get(github, "/repos/acme/shop")
        with pytest.raises(GitHubError, match="No token came"):
            await Website(f"http://{github}", "", VERSION).identify(OAuthClient("id", "secret", None), "code", "v")
        paths = ["app/installations/7/access_tokens", "repos/acme/shop", "login/oauth/access_token"]
        assert [head.split()[1] for head in proxied] == [f"http://{github}/{path}" for path in paths]
        assert not direct

        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        await get(github, "/repos/acme/shop")
        assert (len(direct), len(proxied)) == (2, 3)


async def test_a_token_follows_a_redirect_only_within_github(get):
    async with server() as (elsewhere, outside):
        moves = {"/old": "/new", "/new": f"http://{elsewhere}/file"}
        moves["/app/installations/7/access_tokens"] = f"http://{elsewhere}/token"
        async with server(moves) as (github, inside):
            await get(github, "/old")
    assert ["authorization: bearer" in head.lower() for head in inside + outside] == [True] * 3 + [False] * 2


async def test_the_client_secret_follows_no_redirect():
    async with server() as (elsewhere, outside), server({"/login/oauth/access_token": f"http://{elsewhere}"}) as github:
        with pytest.raises(GitHubError, match="307"):
            await Website(f"http://{github[0]}", "", VERSION).identify(OAuthClient("id", "secret", None), "code", "v")
    assert not outside


async def test_dots_in_a_name_do_not_lead_out_of_the_repository(get):
    async with server() as (github, heads):
        await get(github, "/repos/acme/shop/contents/../../vault")
    assert heads[-1].startswith("GET /repos/acme/shop/contents/")
