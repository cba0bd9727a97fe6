"""Installed as a user would: outside the checkout, in a clean environment, with no lock file."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.sandbox import Sandbox

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]
PACKAGED = ("pyproject.toml", "README.md", "app.yml", ".gitignore")
PATIENCE_SECONDS = 300


def environment(**settings):
    own = ("CHECKPOINT_", "GIT_", "PYTHON", "VIRTUAL_ENV")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return inherited | {f"CHECKPOINT_{name.upper()}": str(value) for name, value in settings.items()}


def run(*command, cwd, **settings):
    done = subprocess.run(command, cwd=cwd, env=environment(**settings), capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The work tree as it stands, committed, so that a file which git ignores is missed here too."""
    source = tmp_path_factory.mktemp("source")
    shutil.copytree(CHECKOUT / "bot", source / "bot", ignore=shutil.ignore_patterns("__pycache__"))
    for name in PACKAGED:
        shutil.copy(CHECKOUT / name, source)
    git = ("git", "-c", "user.name=Maya", "-c", "user.email=maya@example.invalid", "-c", "commit.gpgsign=false")
    for step in (("init", "-q", "--template="), ("add", "."), ("commit", "-qm", "Release")):
        run(*git, *step, cwd=source)
    return source


@pytest.fixture(scope="module", params=["wheel", "git"])
def checkpoint(request, source, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    run(sys.executable, "-m", "venv", "venv", cwd=home)
    pip = home / "venv/bin/pip"
    if request.param == "wheel":
        run(pip, "wheel", "--no-deps", "--wheel-dir", "dist", source, cwd=home)
    wanted = next(home.glob("dist/*.whl")) if request.param == "wheel" else f"git+{source.as_uri()}"
    run(pip, "install", "--no-compile", wanted, cwd=home)
    yield home / "venv/bin/checkpoint"
    shutil.rmtree(home)


@pytest.fixture
async def github(tmp_path):
    async with Sandbox(tmp_path / "github") as github:
        yield github


async def test_the_demo_init_and_the_server_all_run(checkpoint, github, tmp_path):
    """One test, as parallel workers would each install again."""
    story = await asyncio.to_thread(run, checkpoint, "demo", cwd=tmp_path, github_api_url=github.api_url)
    assert "merge" in story.lower()

    run("git", "init", "-q", cwd=tmp_path)
    for arguments in (("init", "--hooks", "https://checkpoint.example.com"), ("lint", ".github/checkpoint.yml")):
        run(checkpoint, *arguments, cwd=tmp_path, github_api_url=github.api_url)

    repo = github.add_repo("acme/shop")
    settings = {name: getattr(github, name) for name in ("app_id", "webhook_secret", "private_key")}
    settings["github_api_url"] = github.api_url
    server = await asyncio.create_subprocess_exec(
        checkpoint, "serve", "--port", "0", cwd=tmp_path, env=environment(**settings), stdout=subprocess.PIPE
    )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (address := re.search(rb"http://127\.0\.0\.1:\d+", await server.stdout.readline())):
                assert not server.stdout.at_eof(), "The server did not start."
            github.webhook_url = f"{address[0].decode()}/webhook"
            pull = await repo.open_pull({"README.md": "# Shop\n\nA typo less.\n"})
            assert 202 in [delivery.status_code for delivery in github.hooks.deliveries]
            while not await pull.can_merge():  # noqa: ASYNC110 - the server is another process
                await asyncio.sleep(0.05)
        assert "Enforced" in await asyncio.to_thread(run, checkpoint, "doctor", "acme/shop", cwd=tmp_path, **settings)
    finally:
        if server.returncode is None:
            server.terminate()
        await server.communicate()
