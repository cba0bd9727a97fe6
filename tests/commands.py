"""Calls a command in this process, with only the settings that a test gives it."""

import asyncio
import os

import typer
from typer.testing import CliRunner


def call(command, *arguments, settings=None, stdin=None):
    app = typer.Typer(add_completion=False)
    app.command()(command)
    cleared = {name: None for name in os.environ if name.startswith("CHECKPOINT_")}
    environment = cleared | {f"CHECKPOINT_{name.upper()}": value for name, value in (settings or {}).items()}
    return CliRunner().invoke(app, list(map(str, arguments)), stdin, environment, catch_exceptions=False)


async def call_beside(world, command, *arguments, **changed):
    """With the world's settings, in a thread, as the command runs an event loop of its own."""
    database_url = world.settings.database_url
    settings = {
        "app_id": str(world.github.app_id),
        "webhook_secret": world.github.webhook_secret,
        "private_key": world.github.private_key,
        "github_api_url": world.github.api_url,
        "data_dir": str(world.settings.data_dir),
        "database_url": database_url and database_url.get_secret_value(),
    }
    return await asyncio.to_thread(call, command, *arguments, settings=settings | changed)
