"""What an operator sees: health, readiness, metrics and the log."""

import io
import json
import logging
import math

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from bot.service.logs import JsonFormatter
from bot.service.settings import Settings
from bot.service.setup import Setup
from bot.web.app import serving
from tests.world import FIX, http_client


async def get(world, path):
    async with httpx.AsyncClient(verify=False) as client:
        return await client.get(world.url + path)


async def metrics(world):
    families = text_string_to_metric_families((await get(world, "/metrics")).text)
    return {
        " ".join([sample.name.removeprefix("checkpoint_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.DEBUG, "bot")
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(JsonFormatter())
    logging.getLogger("bot").addHandler(handler)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.getLogger("bot").removeHandler(handler)


async def test_before_set_up_the_server_is_alive_but_not_ready(tmp_path):
    async with serving(Setup(Settings.isolated(data_dir=tmp_path))) as url, http_client() as client:
        client.base_url = url
        assert [(await client.get(path)).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 503, 503]
        assert (await client.post("/webhook")).status_code == 503


async def test_readiness_follows_the_database_and_not_github(world):
    world.github.faults.fail(times=None)
    await world.repo.open_pull(FIX)
    assert (await get(world, "/readyz")).status_code == 200

    def refuse(*_):
        raise OperationalError("", None, OSError("disk I/O error"))

    engine = world.bot.runtime.database.engine
    event.listen(engine, "before_cursor_execute", refuse)
    assert [(await get(world, path)).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    measured = await metrics(world)
    assert measured["database_up"] == 0 and math.isnan(measured["queue_age_seconds"])
    event.remove(engine, "before_cursor_execute", refuse)
    assert (await get(world, "/readyz")).status_code == 200


async def test_metrics_show_queue_age_latency_and_quota_and_name_nobody(world):
    await world.github.flush()
    outage = world.github.faults.fail("GET", "/pulls/", times=None)
    await world.repo.open_pull(FIX)
    await world.wait(seconds=40)
    measured = await metrics(world)
    assert (measured["queue_age_seconds"], measured["queue_retrying_subjects"]) == (40, 1)
    assert measured["jobs_total pull failed"] == 2

    outage.clear()
    await world.wait(seconds=5)
    measured = await metrics(world)
    assert (measured["queue_age_seconds"], measured["set_aside_deliveries"]) == (0, 0)
    assert (measured["verdict_latency_seconds_count"], measured["verdict_latency_seconds_sum"]) == (1, 45)
    assert measured["quota_remaining_calls"] == world.repo.installation.quota.remaining
    assert measured["deliveries_total stored"] >= 1
    assert "acme" not in (await get(world, "/metrics")).text

    async with world.downtime():
        pass
    assert "jobs_total pull failed" not in await metrics(world)


async def test_log_lines_carry_delivery_and_task_ids(world, log):
    pr = await world.green()
    await pr.comment("/checkpoint reject No")
    guid = next(each.guid for each in world.github.hooks.emitted if b"reject No" in each.body)
    assert any(line.get("delivery") == guid for line in log())
    verdict = next(line for line in log() if guid in line.get("deliveries", ()))
    assert verdict["message"] == "The verdict is now: failed."
    assert verdict["subject"] == world.subject_of(pr).key
    assert verdict["task"] == f"issue:{world.repo.id}:{world.issue.number}"


async def test_the_log_holds_no_secret(world, log):
    token = "ghs_1234_" + "a1B2" * 9
    world.github.faults.fail("GET", "/pulls/", message=f"Bad token {token}")
    await world.repo.open_pull(FIX)
    try:
        raise ValueError(world.github.private_key)
    except ValueError:
        logging.getLogger("bot").warning("postgresql://bot:hunter2@db/x\nforged line", exc_info=True)
    text = json.dumps(log())
    assert "502" in text and "ValueError" in text
    for secret in (token, "hunter2", world.github.webhook_secret, world.github.private_key.splitlines()[1]):
        assert secret not in text
