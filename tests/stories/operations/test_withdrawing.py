"""Green that should go is gone within seconds of GitHub's taking a write, whatever else is wrong."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import event

from bot.service.queue import intake, replica, worker
from tests.operations.test_probes_and_logs import get, metrics
from tests.store.helpers import on_sqlite

pytestmark = pytest.mark.long


async def test_a_rejection_in_a_long_outage_is_written_soon_after_it(world):
    pr = await world.green()
    outage = world.github.faults.fail(times=None)
    await pr.comment("/checkpoint reject No")
    for _ in range(12):
        await world.wait(seconds=90)
    assert pr.check.passed
    outage.clear()
    await world.wait(seconds=8)
    assert pr.check.conclusion == "failure"


@pytest.mark.parametrize("news", ["a rejection", "a failed job", "an edited contract"])
async def test_a_withdrawal_jumps_a_queue_of_hanging_reads(world, monkeypatch, news):
    for module in (worker, replica):
        monkeypatch.setattr(module, "JOBS_PER_INSTALLATION", 2)
    pr = await world.green("Allowed: src/**\n")
    settle, world.github.settle = world.github.settle, None
    hang = world.github.faults.hang("GET", "/repos/")
    for number in range(4):
        await world.repo.open_pull({f"docs/{number}.md": "text\n"})
    await hang.reached.wait()

    written = world.github.faults.intercept("POST", "/check-runs", lambda: asyncio.sleep(0), after=True)
    if news == "a rejection":
        await pr.comment("/checkpoint reject No")
    elif news == "a failed job":
        await pr.ci_fails()
    else:
        await world.issue.edit("Allowed: docs/**\n")
    async with asyncio.timeout(15):
        for _ in range(5 if news == "an edited contract" else 1):
            # The commit's own job passes a CI result on to the pull request.
            await asyncio.sleep(0.2 if news == "a failed job" else 0)
            await world.wait(seconds=3)
        world.bot.worker.nudge()
        await written.reached.wait()
    assert pr.check.status == "in_progress"

    hang.clear()
    world.github.settle = settle
    assert not await pr.can_merge()


async def test_a_green_that_a_stranger_shut_in_an_outage_comes_back_with_github(world):
    pr = await world.green()
    outage = world.github.faults.fail("GET", times=None)
    await pr.comment("/checkpoint reject No", by="otto")
    for _ in range(9):
        await world.wait(minutes=4)
    outage.clear()
    await world.wait(minutes=2)
    assert await pr.can_merge()


async def test_a_green_that_was_shut_in_doubt_comes_back_although_routine_work_waits_for_quota(world):
    pr = await world.green()
    world.github.faults.primary_limit(remaining=750)
    outage = world.github.faults.fail("GET", "/timeline", times=None)
    await pr.comment("/checkpoint help")
    assert not await pr.can_merge()
    outage.clear()
    await world.wait(minutes=1)
    assert await pr.can_merge()


@on_sqlite
async def test_recovery_starts_as_soon_as_a_full_disk_has_room(world):
    pr, is_full = await world.green(), True

    @event.listens_for(world.bot.runtime.database.engine, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {1 if is_full else 10**9}")

    await pr.comment("/checkpoint reject No\n\n" + "A long explanation. " * 3000)
    assert ((await metrics(world))["database_up"], (await get(world, "/readyz")).status_code) == (0, 503)
    assert pr.check.passed and (await metrics(world))["redeliveries_total"] == 0

    is_full = False
    await world.github.flush()
    assert pr.check.conclusion == "failure"
    assert (await metrics(world))["database_up"] == 1


@on_sqlite
async def test_a_locked_database_answers_503_without_waiting_for_the_lock(world, monkeypatch):
    pr = await world.green()
    settle, world.github.settle = world.github.settle, None
    with closing(sqlite3.connect(world.bot.runtime.database.path)) as other, monkeypatch.context() as patch:
        patch.setattr(intake, "SECONDS_FOR_THE_DATABASE", 0.05)
        await asyncio.sleep(0)
        other.execute("BEGIN IMMEDIATE")
        await pr.comment("/checkpoint reject No")
        assert world.github.hooks.deliveries[-1].status_code == 503
    world.github.settle = settle
    await world.github.flush()
    assert pr.check.conclusion == "failure"


@pytest.mark.parametrize("is_running", [True, False], ids=["while running", "while stopped"])
async def test_the_sweep_goes_on_when_the_clock_is_set_back(world, is_running):
    world.clock_error = timedelta(hours=2)
    pr = await world.green()
    await world.wait(minutes=1)
    if is_running:
        world.clock_error = timedelta()
    else:
        async with world.downtime():
            world.clock_error = timedelta()
    await world.wait(seconds=1)

    world.github.hooks.lose()
    await pr.ci_fails()
    await world.wait(minutes=10)
    assert not await pr.can_merge()
