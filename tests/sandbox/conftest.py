import ssl

import httpx
import pytest

from bot.sandbox import Sandbox
from tests.conformance.log import recorder

FILES = {"README.md": "# Shop\n", "src/cart.py": "".join(f"line {number}\n" for number in range(20))}


@pytest.fixture
async def github(tmp_path):
    async with Sandbox(tmp_path, recorder=recorder()) as sandbox:
        yield sandbox


@pytest.fixture
def unrecorded(github):
    """For tests that send what GitHub's description forbids, on purpose."""
    github.recording.recorder = None


@pytest.fixture
def repo(github):
    return github.add_repo("acme/shop", FILES)


@pytest.fixture
async def pr(repo):
    return await repo.open_pull({"src/tax.py": "rate = 1\n"})


@pytest.fixture
async def connect():
    clients = []

    def client(base_url, credential):
        headers = {"authorization": f"Bearer {credential}"}
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        clients.append(httpx.AsyncClient(base_url=base_url, headers=headers, trust_env=False, verify=trust))
        return clients[-1]

    yield client
    for each in clients:
        await each.aclose()


@pytest.fixture
def as_app(github, connect):
    return connect(github.api_url, github.app_jwt())


@pytest.fixture
def api_for(github, as_app, connect):
    """A client with an installation token, whose relative paths are below the repository."""

    async def client(repo, **narrowing):
        minted = await as_app.post(f"/app/installations/{repo.installation.id}/access_tokens", json=narrowing)
        return connect(f"{github.api_url}/repos/{repo.full_name}", minted.json()["token"])

    return client


@pytest.fixture
async def api(api_for, repo):
    return await api_for(repo)


@pytest.fixture
def get(api):
    async def read(path, **query):
        return (await api.get(path, params=query)).raise_for_status().json()

    return read


@pytest.fixture
def publish(api):
    async def create(sha, **fields):
        return await api.post("check-runs", json={"name": "checkpoint", "head_sha": sha, **fields})

    return create


@pytest.fixture
def sent(github):
    """The payloads of one event, or one `event.action`."""
    return lambda name: [hook.payload for hook in github.hooks.emitted if name in {hook.event, hook.name}]
