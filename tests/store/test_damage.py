"""A damaged ledger falls back, says so, and never goes green by itself."""

import pytest
from sqlalchemy import select, text

from bot.gate.entries import Recovered
from bot.gate.record import Subject
from bot.store import ledger
from bot.store.sql import tables
from tests.store.helpers import NOW, PULL, entry, execute, on_sqlite, write
from tests.world import FIX, SCOPED, headline

DAMAGED = "record was damaged"


def alter(connection, subject, sequence):
    connection.execute(tables.ledger.update().where(entry(subject, sequence)).values(body=tables.ledger.c.body + " "))


def delete(connection, subject, sequence):
    connection.execute(tables.ledger.delete().where(entry(subject, sequence)))


def make_unreadable(connection, subject, sequence):
    """Its hash is right, and its kind is unknown."""
    row, body = connection.execute(select(tables.ledger).where(entry(subject, sequence))).one(), '{"kind": "new"}'
    fitting = ledger.entry_hash(row.subject, row.sequence, row.version, row.previous, body)
    connection.execute(tables.ledger.update().where(entry(subject, sequence)).values(body=body, hash=fitting))


def delete_all(connection, subject, _):
    connection.execute(tables.ledger.delete().where(tables.ledger.c.subject == subject.key))


async def harm(world, subject, how, sequence):
    await world.bot.runtime.database.run(how, subject, sequence)


async def test_any_harm_to_any_row_falls_back_to_the_entry_before(database):
    for how in (alter, delete, make_unreadable):
        for sequence in (1, 2, 3):
            subject = Subject("pull", sequence, how.__name__)
            await database.run(write, "1", "2", "3", subject=subject)
            await database.run(how, subject, sequence)
            assert await database.run(ledger.damaged) == [subject.key]
            await database.run(write, "after", subject=subject)
            record = await database.run(ledger.load, subject, NOW)
            *kept, recovered, after = record.entries
            assert [note.text for note in kept] == ["1", "2"][: sequence - 1]
            assert (recovered.lost_from, after.text, record.unsaved) == (sequence, "after", ())


async def test_a_recovery_survives_mending_and_further_damage(database):
    await database.run(write, "1", "2", "3")
    body = await database.run(lambda connection: connection.scalar(select(tables.ledger.c.body).where(entry(PULL, 3))))
    await database.run(alter, PULL, 3)
    recovered = await database.run(write, "after")
    await execute(database, tables.ledger.update().where(entry(PULL, 3)).values(body=body))
    assert await database.run(ledger.load, PULL, NOW) == recovered

    await database.run(delete, PULL, 4)
    assert (await database.run(ledger.load, PULL, NOW)).unsaved
    await database.run(alter, PULL, 1)
    assert [type(written) for written in (await database.run(write)).entries] == [Recovered]
    assert await database.run(ledger.damaged) == []


@on_sqlite
async def test_bytes_that_are_not_text_are_damage_too(database):
    await database.run(write, "1", "2")
    await execute(database, text("UPDATE ledger SET body = CAST(x'7bff7d' AS TEXT) WHERE sequence = 2"))
    assert (await database.run(ledger.load, PULL, NOW)).last(Recovered).lost_from == 2


@pytest.mark.parametrize(("how", "which"), [(alter, "first"), (delete, "last")])
async def test_the_gate_is_held_until_a_person_decides_again(world, how, which):
    pr = await world.green(SCOPED)
    await harm(world, world.subject_of(pr), how, 1 if which == "first" else (await world.record_of(pr)).sequence)
    await pr.comment("/checkpoint recheck")
    assert DAMAGED in headline(pr)
    await world.wait(minutes=10)
    assert not await pr.can_merge()
    await pr.comment("/checkpoint retry")
    assert await pr.can_merge(), pr.bot_comment


@on_sqlite
@pytest.mark.parametrize("is_deleted", [False, True])
async def test_damage_to_the_issues_record_holds_its_pull_request(world, is_deleted):
    pr = await world.green(SCOPED)
    await harm(world, Subject("issue", world.repo.id, str(world.issue.number)), alter, 1)
    if is_deleted:
        await world.issue.delete()
    await pr.comment("/checkpoint recheck")
    assert DAMAGED in headline(pr)
    await pr.comment("/checkpoint retry")
    await world.wait(minutes=1)
    assert await pr.can_merge(), pr.bot_comment


@on_sqlite
async def test_a_lost_link_is_not_read_again_from_the_agents_body(world):
    pr = await world.agent_finishes(SCOPED, {"src/search/index.py": "out of scope\n"}, "It names no issue now.")
    await pr.ci_passes()
    await harm(world, world.subject_of(pr), delete_all, None)
    await pr.comment("/checkpoint recheck")
    await pr.comment("/checkpoint retry")
    assert "outside scope" in headline(pr)


@on_sqlite
async def test_an_earlier_override_does_not_waive_the_damage(world):
    pr = await world.agent_finishes()
    await pr.comment(f"/checkpoint override {pr.head} The site is down", by="adam")
    overridden = (await world.record_of(pr)).sequence
    await (await pr.comment("/checkpoint reject It is up again")).delete()
    await harm(world, world.subject_of(pr), alter, overridden + 1)
    await pr.comment("/checkpoint recheck")
    assert not await pr.can_merge()
    await pr.comment(f"/checkpoint override {pr.head} It is down again", by="adam")
    assert await pr.can_merge()


@on_sqlite
async def test_a_lost_opt_in_does_not_release_the_pull_request(world):
    pr = await world.repo.open_pull(FIX, labels=["agent-task"])
    await pr.unlabel("agent-task", by="Copilot")
    assert not await pr.can_merge()
    await harm(world, world.subject_of(pr), alter, 1)
    await pr.comment("/checkpoint recheck")
    assert not await pr.can_merge()
    assert DAMAGED in headline(pr)


@pytest.mark.slow
@on_sqlite
async def test_a_merge_is_still_recorded_after_damage(world):
    pr = await world.green()
    await harm(world, world.subject_of(pr), alter, 1)
    await pr.merge()
    record = await world.record_of(pr)
    assert record.closed and record.all(Recovered) and not record.unsaved
