"""Brings a database's schema up to date."""

import logging
from pathlib import Path

from sqlalchemy import Connection, inspect

from bot.store.errors import StoreError

_MIGRATIONS = Path(__file__).with_name("migrations")
# Each migration's file begins with its revision. The oldest comes first.
REVISIONS = sorted(file.name.partition("_")[0] for file in _MIGRATIONS.glob("versions/[0-9]*.py"))

# It would describe its own set-up at every migration.
logging.getLogger("alembic").setLevel(logging.WARNING)
log = logging.getLogger(__name__)


def revision_of(connection: Connection) -> str | None:
    """None for a database that Checkpoint has never used. Raises `StoreError` for one that a newer version has."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and revision not in REVISIONS:
        raise StoreError(
            f"its schema ({revision}) is newer than this Checkpoint's ({REVISIONS[-1]}), so it was left as it is. "
            "Upgrade Checkpoint, or restore a backup from before the upgrade into an empty database"
        )
    return revision


def upgrade(connection: Connection, revision: str) -> None:
    """Inside the caller's transaction, so that a failure or a kill leaves the old schema whole."""
    if (old := revision_of(connection)) == REVISIONS[-1]:
        return
    # Loading these would double the time of a command that has nothing to migrate.
    from alembic import command
    from alembic.config import Config

    from bot.store.summaries.writing import fill_in

    if old:
        log.info("Migrating the database from schema %s", old)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "bot.store:migrations")
    command.upgrade(config, revision)
    if old and revision_of(connection) == REVISIONS[-1]:
        fill_in(connection)
