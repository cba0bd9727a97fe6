"""`checkpoint serve` and `checkpoint demo --stay`, as real processes where that matters."""

import asyncio
import base64
import os
import re
import socket
import sqlite3
import sys
from asyncio.subprocess import PIPE, STDOUT
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from bot.cli.serve import serve
from bot.cli.serve.run import prepare
from bot.sandbox import Sandbox
from bot.service.databases import open_database
from bot.service.settings import Settings
from bot.web.app import serving
from tests.commands import call
from tests.visitors import Visitor, words

ROOT = Path(__file__).parents[1]
PATIENCE_SECONDS = 120
NO_APP = {"app_id": "", "webhook_secret": "", "private_key": ""}


@pytest.fixture
async def github(tmp_path):
    async with Sandbox(tmp_path / "github") as github:
        yield github


def settings_for(github, **changes):
    settings = {"app_id": github.app_id, "webhook_secret": github.webhook_secret, "private_key": github.private_key}
    return {name: str(value) for name, value in (settings | {"github_api_url": github.api_url} | changes).items()}


@pytest.fixture
def here(tmp_path, monkeypatch):
    """This process, readied to stand in for a server's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.cli.serve.configure_logging", lambda level: None)
    for name in [name for name in os.environ if name.startswith("CHECKPOINT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PORT", "0")
    return monkeypatch


@pytest.fixture
def checkpoint(github, tmp_path):
    @asynccontextmanager
    async def running(*arguments, **changes):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CHECKPOINT_")}
        environment |= {f"CHECKPOINT_{name.upper()}": value for name, value in settings_for(github, **changes).items()}
        environment |= {"PORT": "0", "PYTHONPATH": str(ROOT), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", *arguments, cwd=tmp_path, env=environment, stdout=PIPE, stderr=STDOUT
        )
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                yield process
        finally:
            if process.returncode is None:
                process.terminate()
            await process.communicate()

    return running


async def printed(process, pattern):
    output = ""
    while line := await process.stdout.readline():
        output += line.decode()
        if found := re.search(pattern, output):
            return found[1]
    raise AssertionError(output)


async def delivery_status(github, url, name):
    github.webhook_url = f"{url}/webhook"
    await github.add_repo(f"acme/{name}").open_issue("Allowed: src/**")
    return github.hooks.deliveries[-1].status_code


def pem(key):
    encoding, layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(encoding, layout, serialization.NoEncryption()).decode()


@pytest.mark.slow
async def test_with_no_credentials_it_prints_a_link_and_keeps_what_the_set_up_obtains(checkpoint, github):
    async with checkpoint("serve", **NO_APP) as server:
        link = await printed(server, r"(?s)(http://\S+/setup\?token=\S+).*CHECKPOINT_APP_ID.*checkpoint demo")
        url = link.partition("/setup")[0]
        async with Visitor(url) as owner:
            assert (await owner.get(await owner.register(link))).status_code == 200
        assert await delivery_status(github, url, "before") == 202

    async with checkpoint("serve", **NO_APP) as server:
        url = await printed(server, r"listening on (\S+)/webhook")
        assert await delivery_status(github, url, "after") == 202


@pytest.mark.parametrize("spelling", ["as it is", "with literal newlines", "in base64", "in a file"])
async def test_each_spelling_of_the_key_and_the_previous_secret_work(here, github, tmp_path, spelling):
    (tmp_path / "key.pem").write_text(github.private_key)
    key = {
        "as it is": {},
        "with literal newlines": {"private_key": github.private_key.replace("\n", "\\n")},
        "in base64": {"private_key": base64.b64encode(github.private_key.encode()).decode()},
        "in a file": {"private_key": "", "private_key_path": "key.pem"},
    }[spelling]
    for name, value in settings_for(github, webhook_secret="new", webhook_secret_previous="old", **key).items():
        here.setenv(f"CHECKPOINT_{name.upper()}", value)
    async with serving(await asyncio.to_thread(prepare, Settings.load())) as url:
        assert ("/app", 200) in [(request.path, request.status) for request in github.requests]
        for secret, status in (("new", 202), ("old", 202), ("older", 401)):
            github.hooks.secret = secret
            assert await delivery_status(github, url, secret) == status


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"app_id": "seven"}, "CHECKPOINT_APP_ID: "),
        ({"webhook_secret": ""}, "CHECKPOINT_WEBHOOK_SECRET must be set too"),
        ({"private_key": "hunter2"}, "CHECKPOINT_PRIVATE_KEY is not an RSA private key"),
        ({"private_key": ed25519.Ed25519PrivateKey.generate}, "CHECKPOINT_PRIVATE_KEY is not an RSA private key"),
        ({"private_key": "", "private_key_path": "none.pem"}, "CHECKPOINT_PRIVATE_KEY_PATH: cannot read none.pem"),
        ({"private_key": "", "private_key_path": "-----BEGIN hunter2"}, "holds a key, not a path"),
        ({"private_key": "", "private_key_path": "hunter2" * 300}, "holds a key, not a path"),
        ({"private_key_path": "key.pem"}, "not both"),
        ({"public_url": "not a url"}, "CHECKPOINT_PUBLIC_URL: "),
        ({"database_url": "mysql://me:hunter2@127.0.0.1/x"}, "CHECKPOINT_DATABASE_URL must be"),
        ({**NO_APP, "data_dir": "a-file/data"}, "CHECKPOINT_DATA_DIR: "),
        ({"port": "http"}, "PORT: "),
    ],
)
async def test_a_bad_setting_stops_start_up_with_one_line(here, github, tmp_path, changes, said):
    (tmp_path / "a-file").touch()
    changes = {name: pem(value()) if callable(value) else value for name, value in changes.items()}
    here.setenv("PORT", changes.pop("port", "0"))
    result = await asyncio.to_thread(call, serve, settings=settings_for(github, **changes))
    (line,) = result.output.splitlines()
    assert (result.exit_code, line.startswith("checkpoint: ")) == (1, True)
    assert said in line
    assert "hunter2" not in line


@pytest.mark.slow
async def test_a_key_that_github_refuses_stops_start_up_with_one_line(checkpoint):
    async with checkpoint("serve", private_key=pem(rsa.generate_private_key(65537, 2048))) as server:
        (line,) = (await server.communicate())[0].decode().splitlines()
    assert (server.returncode, line.startswith("checkpoint: GitHub refused this private key")) == (1, True)


async def test_a_damaged_database_stops_start_up_with_one_line(here, github, tmp_path):
    open_database(Settings.isolated(data_dir=tmp_path)).dispose()
    with closing(sqlite3.connect(tmp_path / "checkpoint.db")) as database:
        pages = [page for (page,) in database.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = 'inbox'")]
        (size,) = database.execute("PRAGMA page_size").fetchone()
    content = bytearray((tmp_path / "checkpoint.db").read_bytes())
    for page in pages:
        content[(page - 1) * size : page * size] = b"\xff" * size
    (tmp_path / "checkpoint.db").write_bytes(content)

    result = await asyncio.to_thread(call, serve, settings=settings_for(github, data_dir=tmp_path))
    (line,) = result.output.splitlines()
    assert result.exit_code == 1
    assert "malformed" in line and "checkpoint db restore" in line


@pytest.mark.slow
async def test_a_port_in_use_stops_start_up_with_one_line(checkpoint):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        async with checkpoint("serve", "--port", str(taken.getsockname()[1])) as server:
            (line,) = (await server.communicate())[0].decode().splitlines()
    assert (server.returncode, line.startswith("checkpoint: cannot listen on 127.0.0.1:")) == (1, True)


@pytest.mark.slow
async def test_the_demo_can_stay_with_a_task_in_each_state(checkpoint):
    async with checkpoint("demo", "--stay") as demo:
        async with Visitor(await printed(demo, r"The pages are at (\S+)")) as visitor:
            front = await visitor.sign_in("maya")
            groups = re.findall(r"(Needs you|Waiting for [\w' ]+?) (\d+) ", words(front))
            assert groups == [
                ("Needs you", "2"),
                ("Waiting for someone else's decision", "1"),
                ("Waiting for a review", "1"),
                ("Waiting for the agent", "2"),
            ]
            for path in re.findall(r'href="\./(tasks/\S+)"', front.text):
                task = await visitor.get(path)
                assert (await visitor.get(re.search(r'href="(\S+/issues/\d+)"', task.text)[1])).status_code == 200
        demo.terminate()
        await demo.communicate()
        assert demo.returncode == 0
