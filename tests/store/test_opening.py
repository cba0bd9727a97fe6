"""Naming, opening and migrating a database."""

import asyncio
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from bot.gate.entries import Decided, Recovered
from bot.service.bot import Bot
from bot.service.databases import name_database, open_database
from bot.service.settings import Settings, SettingsError
from bot.store import ledger, schema, subjects
from bot.store.queue import inbox
from bot.store.sql import tables
from tests.chaos.fleet import PROCESSES
from tests.postgres import free_port
from tests.store.helpers import NOW, contents, execute, on_postgres, on_sqlite, write

FIRST_SCHEMA = Path(__file__).with_name("first_schema.sql")


def refusal(url, tmp_path):
    with pytest.raises(SettingsError) as refused:
        open_database(Settings.isolated(data_dir=tmp_path, database_url=url))
    assert "\n" not in str(refused.value)
    return str(refused.value)


async def test_the_migrations_build_the_tables_that_the_code_uses(database):
    def differences(connection):
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        return compare_metadata(context, tables.metadata)

    assert await database.run(differences) == []


async def test_a_database_from_the_first_migration_opens_whole(settings):
    settings.data_dir.mkdir()
    old = name_database(settings)
    old.migrate("0001")
    statements = [line for line in FIRST_SCHEMA.read_text().splitlines() if line.startswith("INSERT")]
    with old.maintenance() as connection:
        for statement in statements:
            connection.execute(text(statement.replace(":", "\\:")))
    old.dispose()

    database = open_database(settings)
    rows = await database.run(contents)
    assert sum(len(rows[name]) for name in ("inbox", "ledger", "publications", "repositories", "subjects")) == len(
        statements
    )
    assert await database.run(ledger.damaged) == []
    later = NOW.replace(hour=10)
    jobs = [await database.run(inbox.take, key, later) for key, *_ in await database.run(inbox.due, later)]
    (pending,) = [job for job in jobs if job.observations]
    assert pending.observations[0].body == "/checkpoint reject Not this way"
    record = await database.run(ledger.load, pending.subject, NOW)
    assert [each.verb for each in record.all(Decided)] == ["allow"]
    assert (await database.run(subjects.find, pending.subject)).is_gated

    last = (tables.ledger.c.subject == record.subject.key) & (tables.ledger.c.sequence == record.sequence)
    await execute(database, tables.ledger.delete().where(last))
    assert (await database.run(ledger.load, record.subject, NOW)).all(Recovered)
    await database.close()


async def test_a_newer_schema_is_refused_untouched(database, settings):
    await database.run(write, "kept")
    await execute(database, text("UPDATE alembic_version SET version_num = '9999'"))
    before = await database.run(contents)
    with pytest.raises(SettingsError, match=r"its schema \(9999\) is newer .* Upgrade Checkpoint"):
        open_database(settings, for_server=True)
    assert await database.run(contents) == before
    assert await database.run(lambda each: each.scalar(text("SELECT version_num FROM alembic_version"))) == "9999"


def start_with_the_others(settings, together):
    together.wait()
    database = open_database(settings)
    if settings.database_url:
        from bot.store.postgres.queue import create_queue

        create_queue(database)


@pytest.mark.slow
async def test_processes_that_start_together_migrate_once(settings):
    together = PROCESSES.Barrier(3)
    starters = [PROCESSES.Process(target=start_with_the_others, args=(settings, together)) for _ in range(3)]
    for each in starters:
        each.start()
    for each in starters:
        await asyncio.to_thread(each.join)
    assert [each.exitcode for each in starters] == [0, 0, 0]
    database = name_database(settings)
    assert await database.run(schema.revision_of) == schema.REVISIONS[-1]
    await database.close()


def half_way_through(path, *statements):
    """Another process's connection to a new file, stopped at the worst moment."""
    other = sqlite3.connect(path, isolation_level=None)
    for statement in statements:
        other.execute(statement).fetchall()
    return closing(other)


async def test_sqlite_waits_for_the_process_that_is_creating_the_file(tmp_path):
    settings = Settings.isolated(data_dir=tmp_path)
    with half_way_through(tmp_path / "checkpoint.db", "BEGIN IMMEDIATE"):
        opening = asyncio.create_task(asyncio.to_thread(open_database, settings))
        await asyncio.wait([opening], timeout=0.3)
        assert not opening.done()
    database = await opening
    assert await database.run(lambda each: each.scalar(text("PRAGMA journal_mode"))) == "wal"
    await database.close()


def test_sqlite_does_not_wait_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.store.sqlite.SECONDS_TO_WAIT_FOR_A_LOCK", 0.05)
    with half_way_through(tmp_path / "checkpoint.db", "BEGIN IMMEDIATE"):
        assert "database is locked" in refusal(None, tmp_path)


def test_a_server_that_is_only_trying_for_the_claim_does_not_block_it(tmp_path):
    settings = Settings.isolated(data_dir=tmp_path)
    with half_way_through(tmp_path / "checkpoint.db.lock", "BEGIN", "SELECT * FROM sqlite_master") as other:
        database = open_database(settings, for_server=True)
        other.execute("PRAGMA busy_timeout = 0")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("CREATE TABLE claimed (by)")
    database.dispose()


@on_sqlite
async def test_sqlite_refuses_a_second_server_but_not_a_command(world, tmp_path):
    with pytest.raises(SettingsError, match=r"A server is running on .*checkpoint\.db.*PostgreSQL"):
        Bot(world.settings)
    (tmp_path / "alias.db").symlink_to(tmp_path / "data/checkpoint.db")
    with pytest.raises(SettingsError, match="A server is running"):
        open_database(Settings.isolated(database_url=f"sqlite:///{tmp_path}/alias.db"), for_server=True)
    beside = open_database(world.settings)
    await beside.run(write, "from a command")
    await beside.close()
    await world.green()


def test_a_sqlite_url_names_a_private_file(tmp_path):
    open_database(Settings.isolated(database_url=f"sqlite:///{tmp_path}/new folder/gate.db")).dispose()
    assert stat.S_IMODE((tmp_path / "new folder/gate.db").stat().st_mode) == 0o600


@on_postgres
@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg"])
def test_other_spellings_of_postgres(database_url, scheme):
    open_database(Settings.isolated(database_url=database_url.replace("postgresql", scheme))).dispose()


@pytest.mark.parametrize(
    "url",
    [
        "mysql://maya:hunter2@127.0.0.1:{port}/gate",
        "hunter2",
        "sqlite:///:memory:",
        "postgresql://maya:hunter2@127.0.0.1:{port}/gate",
        "postgresql://maya@127.0.0.1:{port}/gate?password=hunter2",
        "postgresql://maya:hunter2%zz@127.0.0.1:{port}/gate",
        "postgresql://maya:a@hunter2@127.0.0.1:{port}/gate",
        "postgresql://maya:hunter2/a@127.0.0.1:{port}/gate",
    ],
)
def test_a_bad_url_gets_one_line_without_its_password(url, tmp_path):
    message = refusal(url.format(port=free_port()), tmp_path)
    assert message.startswith("CHECKPOINT_DATABASE_URL")
    assert "hunter2" not in message


def test_a_wrong_password_or_encoding_is_named(postgres, tmp_path):
    message = refusal(postgres.url("postgres").replace(postgres.password, "hunter2"), tmp_path)
    assert "password authentication failed" in message
    assert "hunter2" not in message
    with postgres.database("ENCODING 'LATIN1' TEMPLATE template0") as url:
        assert "ENCODING 'UTF8'" in refusal(url, tmp_path)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "bot.store.postgres.database", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "pip install 'checkpoint-bot[postgres]'" in refusal(f"postgres://127.0.0.1:{free_port()}/gate", tmp_path)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "checkpoint.db").write_text("notes\n" * 100)
    assert "not a database" in refusal(None, tmp_path)
    assert (tmp_path / "checkpoint.db").read_text() == "notes\n" * 100
