"""`checkpoint db backup`, `restore` and `move`."""

import asyncio
import os
import stat
from datetime import timedelta

import pytest
from sqlalchemy import Boolean, Text, text
from typer.testing import CliRunner

from bot.cli.db import db
from bot.gate.facts import Repository
from bot.gate.people import Actor
from bot.service.databases import name_database, open_database
from bot.service.settings import Settings
from bot.store import repositories, schema, sessions, tokens
from bot.store.sql import tables
from bot.store.sqlite import SqliteDatabase
from tests.store.helpers import NOW, PULL, contents, entry, execute, on_postgres, on_sqlite, write
from tests.world import SCOPED


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.cli.db.system_clock", lambda: NOW)
    for name in [name for name in os.environ if name.startswith("CHECKPOINT_")]:
        monkeypatch.delenv(name)

    async def run(settings, *arguments, exit_code=0):
        url = settings.database_url.get_secret_value() if settings.database_url else ""
        environment = {"CHECKPOINT_DATA_DIR": str(settings.data_dir), "CHECKPOINT_DATABASE_URL": url}
        result = await asyncio.to_thread(CliRunner().invoke, db, arguments, env=environment, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        assert "checkpoint:" not in result.output.replace("checkpoint: ", ""), "the URL's credentials were shown"
        return result.output

    return run


def fill_every_table(connection):
    write(connection, "é 🙂 \0", "two")
    for table in tables.metadata.sorted_tables:
        if not table.name.startswith("ledger") and table is not tables.sessions:
            samples = {Text: "pull:1:1", Boolean: False}
            connection.execute(
                table.insert(), {column.name: samples.get(type(column.type), 1) for column in table.columns}
            )


async def read(settings):
    database = open_database(settings)
    try:
        return await database.run(contents)
    finally:
        await database.close()


async def test_every_table_comes_back(database, settings, run, tmp_path):
    await database.run(fill_every_table)
    before = await database.run(contents)
    assert [name for name, rows in before.items() if not rows] == ["sessions"]
    assert "The ledger's 2 entries are intact." in await run(settings, "backup", "backup.db")
    assert stat.S_IMODE((tmp_path / "backup.db").stat().st_mode) == 0o600
    assert sorted(path.name for path in tmp_path.iterdir() if path.name != "data") == ["backup.db"]
    saved = (tmp_path / "backup.db").read_bytes()

    fresh = Settings.isolated(data_dir=tmp_path / "fresh")
    await run(fresh, "restore", "backup.db")
    assert await read(fresh) == before

    await database.run(write, "later")
    assert "--force" in await run(settings, "restore", "backup.db", exit_code=1)
    assert "--force" in await run(settings, "backup", "backup.db", exit_code=1)
    assert len((await database.run(contents))["ledger"]) == 3
    await run(settings, "restore", "backup.db", "--force")
    assert await database.run(contents) == before
    assert (tmp_path / "backup.db").read_bytes() == saved


async def test_a_restore_does_not_revive_a_revoked_token(database, settings, run):
    await database.run(repositories.refresh, Repository(1, "acme/shop", 1, "main", False, ""))
    leaked, leaked_secret = await database.run(tokens.create, 1, "leaked", NOW)
    _, kept_secret = await database.run(tokens.create, 1, "kept", NOW)
    await run(settings, "backup", "backup.db")
    await database.run(tokens.revoke, leaked, NOW)
    await run(settings, "restore", "backup.db", "--force")
    assert await database.run(tokens.find, leaked_secret) is None
    assert await database.run(tokens.find, kept_secret)


async def test_a_restore_does_not_revive_a_session(database, settings, run, tmp_path):
    token = await database.run(sessions.begin, Actor(1, "maya"), NOW, NOW + timedelta(hours=8))
    assert await database.run(sessions.find, token, NOW) == Actor(1, "maya")
    await run(settings, "backup", "backup.db")
    await database.run(sessions.end, token)
    await run(settings, "restore", "backup.db", "--force")
    assert await database.run(sessions.find, token, NOW) is None
    with SqliteDatabase(tmp_path / "backup.db") as backup, backup.snapshot() as connection:
        assert sessions.find(connection, token, NOW) is None


@pytest.mark.slow
async def test_a_restored_server_catches_up_with_github(world, run):
    pr = await world.green(SCOPED)
    await world.wait(minutes=1)
    await run(world.settings, "backup", "backup.db")
    assert "A server is running" in await run(world.settings, "restore", "backup.db", "--force", exit_code=1)
    other = await world.repo.open_pull({"README.md": "# Our shop\n"})
    rejection = await pr.comment("/checkpoint reject Not this way")
    async with world.downtime():
        await run(world.settings, "restore", "backup.db", "--force")
    assert pr.check.conclusion == "failure"
    assert (await world.record_of(pr)).decisions("reject")[0].comment == rejection.id
    assert await other.can_merge()


@on_sqlite
async def test_a_restore_rewrites_a_check_that_the_backup_takes_to_be_published(world, run):
    pr = await world.agent_finishes(SCOPED, {"src/search/index.py": "index = 2\n"})
    await pr.ci_passes()
    await run(world.settings, "backup", "backup.db")
    await pr.click("allow")
    assert await pr.can_merge()
    async with world.downtime():
        await run(world.settings, "restore", "backup.db", "--force")
    # A button press cannot be read back, so the green that it gave has no grounds now.
    assert not await pr.can_merge()


@pytest.mark.slow
@on_sqlite
async def test_moving_to_postgres_loses_nothing(world, run, postgres):
    pr = await world.green(SCOPED)
    with postgres.database() as url:
        moved = world.settings.adding(database_url=url)
        assert "A server is running" in await run(moved, "move", exit_code=1)
        async with world.downtime():
            await run(moved, "move")
            assert await read(moved) == await read(world.settings)
            assert "--force" in await run(moved, "move", exit_code=1)
            world.settings = moved
        await pr.comment("/checkpoint reject Not this way")
        assert pr.check.conclusion == "failure"
        assert len(pr.bot_comments) == 1
        await world.stop()


async def test_a_backup_neither_needs_nor_makes_an_upgrade(settings, run, tmp_path):
    settings.data_dir.mkdir()
    old = name_database(settings)
    old.migrate("0002")
    await execute(old, tables.keys.insert().values(name="sessions", secret="00"))
    await run(settings, "backup", "backup.db")
    for copy in (old, SqliteDatabase(tmp_path / "backup.db")):
        assert await copy.run(schema.revision_of) == "0002"
        await copy.close()
    await run(settings, "restore", "backup.db", "--force")
    assert (await read(settings))["keys"] == [("sessions", "00")]


@on_sqlite
async def test_damage_is_copied_and_reported(database, settings, run, tmp_path):
    await database.run(write, "one", "two")
    await execute(database, tables.ledger.delete().where(entry(PULL, 2)))
    assert PULL.key in await run(settings, "backup", "backup.db", exit_code=1)
    assert PULL.key in await run(Settings.isolated(data_dir=tmp_path / "fresh"), "restore", "backup.db", exit_code=1)


@on_sqlite
async def test_a_wrong_file_changes_nothing(database, settings, run, tmp_path):
    await database.run(write, "kept")
    before = await database.run(contents)
    await run(settings, "backup", "newer.db")
    (tmp_path / "short.db").write_bytes((tmp_path / "newer.db").read_bytes()[:20_000])
    (tmp_path / "notes.txt").write_text("notes\n" * 100)
    (tmp_path / "empty.db").touch()
    newer = SqliteDatabase(tmp_path / "newer.db")
    await execute(newer, text("UPDATE alembic_version SET version_num = '9999'"))
    await newer.close()
    for name in ("short.db", "notes.txt", "empty.db", "newer.db"):
        assert "Cannot restore" in await run(settings, "restore", name, "--force", exit_code=1)
    for command, name in (("restore", "missing.db"), ("backup", "no/such.db"), ("backup", "data/checkpoint.db")):
        await run(settings, command, name, "--force", exit_code=2)
    await run(settings, "move", exit_code=2)
    assert await database.run(contents) == before


@on_postgres
async def test_a_database_that_was_never_used_is_not_backed_up(settings, run, tmp_path):
    assert "not a Checkpoint database" in await run(settings, "backup", "backup.db", exit_code=1)
    assert "no database" in await run(Settings.isolated(data_dir=tmp_path / "none"), "backup", "backup.db", exit_code=2)
    assert list(tmp_path.iterdir()) == []


async def test_a_restore_over_a_corrupt_file_says_to_move_it(run, tmp_path):
    settings = Settings.isolated(data_dir=tmp_path / "data")
    open_database(settings).dispose()
    await run(settings, "backup", "backup.db")
    file = tmp_path / "data/checkpoint.db"
    file.write_bytes(file.read_bytes()[:20_000])
    assert "is damaged. Move it aside" in await run(settings, "restore", "backup.db", "--force", exit_code=1)
    file.rename(tmp_path / "aside.db")
    assert "Restored" in await run(settings, "restore", "backup.db")
