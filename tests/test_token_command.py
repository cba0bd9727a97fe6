"""`checkpoint token`, beside a running server."""

import asyncio
import subprocess
import sys

import pytest

from bot.cli.token import list_tokens
from tests.agent import Agent, plain_environment
from tests.commands import call
from tests.world import SCOPED


@pytest.mark.slow
async def test_a_token_is_made_listed_and_revoked(world, tmp_path):
    settings = {"CHECKPOINT_DATA_DIR": str(world.settings.data_dir)}

    async def token(*arguments):
        command = [sys.executable, "-m", "bot", "token", *arguments]
        options = {"cwd": tmp_path, "env": plain_environment(**settings), "capture_output": True, "text": True}
        return await asyncio.to_thread(subprocess.run, command, **options)

    issue = await world.dispatch(SCOPED)
    unknown = await token("create", "acme/nowhere")
    assert unknown.returncode == 1 and "Install the App" in unknown.stderr

    secret = (await token("create", "Acme/Shop", "--label", "cloud agent")).stdout.strip()
    agent = Agent(world, secret, issue.number)
    assert await agent.denial("README.md")
    listing = (await token("list")).stdout
    assert "acme/shop" in listing and "cloud agent" in listing

    await token("revoke", listing.split()[0])
    assert (await agent.post("/agent/hook", {}))[0] == 401
    # Last, as closing one of the database's files drops the locks that the server in this process holds on it.
    assert not any(secret.encode() in file.read_bytes() for file in world.settings.data_dir.iterdir())


def test_in_the_wrong_folder_it_says_so_and_makes_no_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call(list_tokens)
    assert (result.exit_code, "There is no database" in result.output) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_database_that_no_server_has_used_is_left_empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/checkpoint.db").touch()
    result = call(list_tokens)
    assert (result.exit_code, "No server has used" in result.output) == (1, True)
    assert not (tmp_path / "data/checkpoint.db").read_bytes()
