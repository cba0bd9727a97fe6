"""Brings a database's schema up to date."""

import logging
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from bot.store.errors import StoreError
from bot.store.summaries.writing import fill_in

# It would describe its own set-up at every start.
logging.getLogger("alembic").setLevel(logging.WARNING)
log = logging.getLogger(__name__)


@cache
def revisions() -> tuple[str, ...]:
    """Every version that this program knows, the newest first."""
    return tuple(script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions())


def revision_of(connection: Connection) -> str | None:
    """None for a database that Checkpoint has never used. Raises `StoreError` for one that a newer version has."""
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in revisions():
        raise StoreError(
            f"its schema ({revision}) is newer than this Checkpoint's ({revisions()[0]}), so it was left as it is. "
            "Upgrade Checkpoint, or restore a backup from before the upgrade into an empty database"
        )
    return revision


def upgrade(connection: Connection, revision: str) -> None:
    """Inside the caller's transaction, so that a failure or a kill leaves the old schema whole."""
    if (old := revision_of(connection)) != revisions()[0]:
        if old:
            log.info("Migrating the database from schema %s", old)
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
        if old and revision_of(connection) == revisions()[0]:
            fill_in(connection)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "bot.store:migrations")
    return config
