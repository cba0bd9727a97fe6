"""Lets a command use the server's database, beside a running server."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from bot.cli.failure import BAD_INPUT, fail
from bot.service.databases import name_database, open_database
from bot.service.settings import Settings, SettingsError
from bot.store import schema
from bot.store.errors import StoreError
from bot.store.sqlite import SqliteDatabase

T = TypeVar("T")


def in_database(work: Callable[[Connection], T]) -> T:
    """Ends the command if the database is not there, or fails."""
    try:
        settings = Settings.load()
        _require_database(settings)
        with open_database(settings) as database:
            return asyncio.run(database.run(work))
    except (SettingsError, StoreError) as error:
        fail(str(error), BAD_INPUT)


def _require_database(settings: Settings) -> None:
    """Opening a missing one would create it, with no tokens and a key that has signed nothing."""
    database = name_database(settings)
    try:
        if isinstance(database, SqliteDatabase) and not database.path.exists():
            fail(f"There is no database at {database.path}. Run this with the server's settings.", BAD_INPUT)
        with database.snapshot() as connection:
            if schema.revision_of(connection) is None:
                fail(f"No server has used {database.name}. Run this with the server's settings.", BAD_INPUT)
    except StoreError as error:
        fail(f"Cannot read {database.name}: {str(error).rstrip('.')}.", BAD_INPUT)
    finally:
        database.dispose()
