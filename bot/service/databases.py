"""Opens the database that the settings name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.service.settings import Settings, SettingsError
from bot.store.database import Database
from bot.store.errors import InUseError, StoreError
from bot.store.sqlite import SqliteDatabase

DATABASE_FILE = "checkpoint.db"
NEEDS_EXTRA = "CHECKPOINT_DATABASE_URL names PostgreSQL, which needs an extra: pip install 'checkpoint-bot[postgres]'"

_POSTGRES = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_SQLITE = re.compile(r"sqlite(?:\+\w+)?:///(?!:memory:)([^?]+)", re.IGNORECASE)


def open_database(settings: Settings, *, for_server: bool = False) -> Database:
    """Migrated, and safe to use beside a running server. Raises `SettingsError`."""
    database = name_database(settings)
    try:
        with _blaming_the_setting(settings, database.name):
            if isinstance(database, SqliteDatabase):
                database.create_file()
            if for_server:
                database.claim_for_server()
            database.migrate()
    except SettingsError:
        database.dispose()
        raise
    return database


def name_database(settings: Settings) -> Database:
    """Nothing is connected to, created or migrated yet."""
    if settings.database_url is None:
        return SqliteDatabase(settings.data_dir / DATABASE_FILE)
    url = settings.database_url.get_secret_value().strip()
    if sqlite := _SQLITE.fullmatch(url):
        return SqliteDatabase(Path(sqlite[1]))
    if postgres := _POSTGRES.match(url):
        return _postgres(f"postgresql://{url[postgres.end() :]}")
    raise SettingsError(
        "CHECKPOINT_DATABASE_URL must be postgresql://user:password@host:5432/name or sqlite:///path/to/a/file."
    )


def _postgres(url: str) -> Database:
    try:
        from bot.store.postgres.database import PostgresDatabase

        return PostgresDatabase(url)
    except ImportError:
        raise SettingsError(NEEDS_EXTRA) from None
    except StoreError as error:
        raise SettingsError(f"CHECKPOINT_DATABASE_URL: {error}.") from None


@contextmanager
def _blaming_the_setting(settings: Settings, name: str) -> Iterator[None]:
    try:
        yield
    except InUseError as error:
        raise SettingsError(
            f"{error} SQLite takes only one. Stop it, or to run several, set CHECKPOINT_DATABASE_URL to PostgreSQL."
        ) from None
    except (OSError, StoreError) as error:
        setting = "CHECKPOINT_DATABASE_URL" if settings.database_url else "CHECKPOINT_DATA_DIR"
        raise SettingsError(f"{setting}: cannot keep a database in {name}: {str(error).rstrip('.')}.") from None
