"""`checkpoint db`: backs up, restores or moves the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from bot.admin import backups
from bot.admin.backups import Copied, WouldOverwriteError
from bot.cli.failure import BAD_INPUT, WRONG_CALL, fail
from bot.service.clock import system_clock
from bot.service.databases import DATABASE_FILE, name_database
from bot.service.settings import Settings, SettingsError
from bot.store.database import Database
from bot.store.errors import InUseError, StoreError
from bot.store.sqlite import SqliteDatabase

MAX_DAMAGED_SHOWN = 20

db = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Back up, restore or move the database.")
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]


@db.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], force: Force = False) -> None:
    """Write the whole database to one file. Servers may go on running."""
    with _configured("back up") as (_, source):
        if isinstance(source, SqliteDatabase):
            _require_file(source.path)
            _require_different(file, source)
        if file.is_dir() or not file.parent.is_dir():
            fail(f"{file} must name a file in a folder that exists.", WRONG_CALL)
        _report(f"Backed up {source.name} to {file}", backups.back_up(source, file, overwrite=force))


@db.command()
def restore(file: Annotated[Path, typer.Argument(help="A file that backup wrote.")], force: Force = False) -> None:
    """Fill the database from a backup. Stop every server first."""
    with _configured(f"restore {file} to") as (_, target), _existing(file) as source:
        if isinstance(target, SqliteDatabase):
            _require_different(file, target)
            target.create_file()
            with target.without_servers():
                if target.is_corrupt():
                    fail(
                        f"{target.name} is damaged. Move it aside, with its -wal and -shm files, and restore again.",
                        BAD_INPUT,
                    )
        _report(f"Restored {file} to {target.name}", backups.restore(source, target, system_clock(), overwrite=force))


@db.command()
def move(
    source: Annotated[
        Path | None, typer.Option("--from", help="The SQLite file. Default: the one in CHECKPOINT_DATA_DIR.")
    ] = None,
    force: Force = False,
) -> None:
    """Copy a SQLite database into the PostgreSQL that CHECKPOINT_DATABASE_URL names. Stop the server first."""
    with _configured("move to") as (settings, target):
        if isinstance(target, SqliteDatabase):
            fail("Set CHECKPOINT_DATABASE_URL to the PostgreSQL database to move to.", WRONG_CALL)
        with _existing(source or settings.data_dir / DATABASE_FILE) as old:
            _report(f"Copied {old.name} to {target.name}", backups.move(old, target, overwrite=force))
        typer.echo("Start the servers with this CHECKPOINT_DATABASE_URL. The old file was kept.")


@contextmanager
def _configured(action: str) -> Iterator[tuple[Settings, Database]]:
    try:
        settings = Settings.load()
        database = name_database(settings)
    except SettingsError as error:
        fail(str(error), BAD_INPUT)
    try:
        yield settings, database
    except WouldOverwriteError as error:
        fail(f"{error} Add --force to replace it.", BAD_INPUT)
    except InUseError as error:
        fail(f"{error} Stop it first.", BAD_INPUT)
    except (StoreError, OSError) as error:
        fail(f"Cannot {action} {database.name}: {str(error).rstrip('.')}.", BAD_INPUT)
    finally:
        database.dispose()


def _existing(path: Path) -> SqliteDatabase:
    _require_file(path)
    return SqliteDatabase(path)


def _require_file(path: Path) -> None:
    if not path.is_file():
        fail(f"There is no database at {path}.", WRONG_CALL)


def _require_different(path: Path, database: SqliteDatabase) -> None:
    if str(path.resolve()) in (f"{database.path}{suffix}" for suffix in ("", "-wal", "-shm", ".lock")):
        fail(f"{path} is the database itself. Name another file.", WRONG_CALL)


def _report(done: str, copied: Copied) -> None:
    typer.echo(f"{done}: {sum(copied.rows.values())} rows in {len(copied.rows)} tables.")
    if copied.damaged:
        more = len(copied.damaged) - MAX_DAMAGED_SHOWN
        names = ", ".join(copied.damaged[:MAX_DAMAGED_SHOWN]) + (f" and {more} more" if more > 0 else "")
        fail(f"The copy is complete, but these records are damaged, and will wait for a person: {names}.", BAD_INPUT)
    typer.echo(f"The ledger's {copied.rows['ledger']} entries are intact.")
