"""Starts the server, with the bot or with the set-up that will make one."""

import asyncio
import gc
import signal
from contextlib import suppress

import uvicorn

from bot.cli.failure import BAD_INPUT, fail
from bot.github.client import GitHubApp
from bot.github.errors import GitHubError
from bot.service.bot import Bot
from bot.service.databases import open_database
from bot.service.settings import Settings, SettingsError
from bot.service.setup import Setup
from bot.store.credentials import check_writable
from bot.store.errors import StoreError
from bot.web.app import listen, server_config

NO_CREDENTIALS = """
Checkpoint has no GitHub App yet. To register one, open this link. It works once:

{links}

To use an App that you have, set CHECKPOINT_APP_ID, CHECKPOINT_WEBHOOK_SECRET and CHECKPOINT_PRIVATE_KEY_PATH,
in the environment or in .env. To see it work first, with no account, run `checkpoint demo`."""


def run(settings: Settings, host: str, port: int) -> None:
    """Raises `SettingsError`."""
    bot = prepare(settings)
    if isinstance(bot, Bot):
        _try_database(bot)
    try:
        listener = listen(host, port)
    except OSError as error:
        fail(f"cannot listen on {host}:{port}: {error.strerror}.", BAD_INPUT)
    print(f"Checkpoint is listening on http://{host}:{listener.getsockname()[1]}/webhook", flush=True)
    if isinstance(bot, Setup):
        print(_invitation(bot, host, listener.getsockname()[1]), flush=True)
    # uvicorn raises the signal again once it has shut down, which would make a clean stop look like a failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # What is loaded by now lasts as long as the process, and walking it would stall deliveries at each collection.
    gc.freeze()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(server_config(bot)).run([listener])


def prepare(settings: Settings) -> Bot | Setup:
    if settings.app_id is not None:
        asyncio.run(_check_credentials(settings, settings.app_id))
        return Bot(settings)
    # Better to learn of these now than after GitHub has made the App.
    open_database(settings).dispose()
    try:
        check_writable(settings.data_dir)
    except OSError as error:
        raise SettingsError(f"CHECKPOINT_DATA_DIR: cannot write to {settings.data_dir}: {error.strerror}.") from None
    return Setup(settings)


def _try_database(bot: Bot) -> None:
    """Once uvicorn has started, a failure would be a traceback."""
    try:
        asyncio.run(bot.make_ready())
    except StoreError as error:
        bot.runtime.database.dispose()
        advice = "If it is damaged, move it aside and run `checkpoint db restore` with a backup."
        fail(f"cannot use {bot.runtime.database.name}: {str(error).rstrip('.')}. {advice}", BAD_INPUT)


def _invitation(setup: Setup, host: str, port: int) -> str:
    here = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    addresses = filter(None, [f"http://{here}:{port}", setup.settings.public_url])
    return NO_CREDENTIALS.format(links="\nor\n".join(f"  {address}/setup?token={setup.token}" for address in addresses))


async def _check_credentials(settings: Settings, app_id: int) -> None:
    """Only a plain refusal stops start-up. In an outage, deliveries must still be taken in."""
    github = GitHubApp(app_id, settings.key, settings.api_url, settings.github_api_version)
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(github.request("GET", "/app"), 3)
    except GitHubError as error:
        if error.status == 401:
            raise SettingsError(f"GitHub refused this private key for CHECKPOINT_APP_ID {app_id}. {error}") from None
    finally:
        await github.close()
