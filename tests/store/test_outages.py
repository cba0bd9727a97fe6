"""A delivery that cannot be stored gets 503, never 202, and the bot recovers by itself."""

import asyncio
import gc
import logging

import pytest
from sqlalchemy import event

from bot.store.errors import StoreError
from tests.store.helpers import on_postgres, on_sqlite


@pytest.fixture(autouse=True)
def the_queues_listener_may_complain(caplog):
    """When the database goes, Procrastinate logs its lost connection with a traceback. That is no crashed job."""
    caplog.set_level(logging.CRITICAL, "procrastinate.utils")
    caplog.handler.setLevel(logging.NOTSET)


async def reject_while_down(world, pr, text=""):
    hooks = world.github.hooks
    world.github.settle, sent = None, len(hooks.deliveries)
    await pr.comment(f"/checkpoint reject Not this way\n\n{text}")
    assert [delivery.status_code for delivery in hooks.deliveries[sent:]] == [503]


async def recovers(world, pr):
    world.github.settle = world.bot.worker.idle
    await world.github.hooks.redeliver()
    assert world.github.hooks.failed == []
    assert pr.check.conclusion == "failure"
    assert len(pr.bot_comments) == 1


@on_sqlite
async def test_a_full_disk(world):
    pr, is_full = await world.green(), True

    @event.listens_for(world.bot.runtime.database.engine, "checkout")
    def limit(connection, *_):
        # SQLite takes a limit below the file's size to mean that it may not grow.
        connection.execute(f"PRAGMA max_page_count = {1 if is_full else 10**9}")

    await reject_while_down(world, pr, "A long explanation. " * 3000)
    is_full = False
    await recovers(world, pr)


@pytest.mark.slow
@on_postgres
async def test_the_database_crashes(world, postgres):
    pr = await world.green()
    await asyncio.to_thread(postgres.crash)
    try:
        await reject_while_down(world, pr)
    finally:
        await asyncio.to_thread(postgres.start)
    await recovers(world, pr)


@pytest.mark.slow
@on_postgres
async def test_the_database_crashes_in_the_middle_of_a_job(world, postgres, caplog):
    pr = await world.green()
    world.github.settle = None
    writing = world.github.faults.hang("POST", "/check-runs", times=1, after=True)
    await pr.comment("/checkpoint reject Not this way")
    await writing.reached.wait()
    await asyncio.to_thread(postgres.crash)
    writing.clear()
    await asyncio.to_thread(postgres.start)
    await world.bot.worker.idle()
    await world.wait(minutes=1)
    await recovers(world, pr)
    assert "ejected" in pr.bot_comment
    # If the job went on before the database was back, it failed for that reason alone.
    assert all(isinstance(record.exc_info[1], StoreError) for record in caplog.records if record.exc_info)
    caplog.clear()


@pytest.mark.slow
@on_postgres
async def test_a_job_that_cannot_be_taken_off_the_queue_is_one_line_in_the_log(world, monkeypatch, caplog):
    from procrastinate.exceptions import ConnectorException
    from procrastinate.manager import JobManager

    finish = JobManager.finish_job

    async def finish_but_lose_the_answer(*args, **kwargs):
        await finish(*args, **kwargs)
        raise ConnectorException

    with monkeypatch.context() as patch:
        patch.setattr(JobManager, "finish_job", finish_but_lose_the_answer)
        await world.green()
    gc.collect()  # asyncio reports an error that nobody read when its task is collected
    assert "A job could not be taken off the queue" in caplog.text
    assert "Traceback" not in caplog.text
