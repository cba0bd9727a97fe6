"""Bad deliveries get a 4xx, and the server goes on."""

import asyncio
import hashlib
import hmac
import json
from urllib.parse import urlencode

import httpx
import pytest

from bot.github.webhooks import is_signed
from tests.world import FIX

PING = b'{"zen": "Keep it logically awesome."}'


def signed(world, body, algorithm="sha256"):
    digest = hmac.new(world.github.webhook_secret.encode(), body, getattr(hashlib, algorithm)).hexdigest()
    return f"{algorithm}={digest}"


async def post(world, body, event="ping", headers=None):
    headers = {"x-hub-signature-256": signed(world, body)} if headers is None else headers
    async with httpx.AsyncClient(verify=False) as client:
        return await client.post(f"{world.url}/webhook", content=body, headers={"x-github-event": event, **headers})


async def is_still_serving(world):
    return await (await world.repo.open_pull(FIX)).can_merge()


def test_githubs_own_example_signature_verifies():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_signed(b"Hello, World!", signature, ["an old secret", "It's a Secret to Everybody"])
    assert not is_signed(b"Hello, World?", signature, ["It's a Secret to Everybody"])


async def test_a_bad_signature_is_refused(world):
    sha1 = signed(world, PING, "sha1")
    for headers in (
        {},
        {"x-hub-signature-256": ""},
        {"x-hub-signature-256": signed(world, PING)[:20]},
        {"x-hub-signature-256": signed(world, PING + b" ")},
        {"x-hub-signature-256": "sha256=é".encode()},
        {"x-hub-signature-256": sha1},
        {"x-hub-signature": sha1},
    ):
        assert (await post(world, PING, headers=headers)).status_code == 401, headers
    assert await is_still_serving(world)


async def test_an_unreadable_body_is_refused(world):
    def status(**fields):
        return json.dumps({"sha": "a" * 40, "context": "ci", "state": "success", **world.envelope, **fields}).encode()

    assert (await post(world, status(), "status")).text == "Stored."
    for event, body in (
        ("issues", b"not json"),
        ("issues", b""),
        ("issues", b"\xff\xfe\x00"),
        ("issues", b"[" * 100_000),
        ("issues", b"[1]"),
        ("issues", b'{"action": "assigned"}'),
        ("pull_request", b'{"action": "opened", "pull_request": 7}'),
        ("status", status(context=["ci"])),
        ("status", status(installation={"id": "one"})),
        ("status", status(installation={"id": 10**30})),
    ):
        assert (await post(world, body, event)).status_code == 400, body[:200]
    assert await is_still_serving(world)


async def test_an_unknown_event_or_action_is_ignored(world):
    for event, body in (("star", PING), ("merge_group", b'{"action": "reshuffled"}')):
        response = await post(world, body, event)
        assert (response.status_code, response.text) == (202, "Ignored.")
    assert await is_still_serving(world)


async def test_an_oversized_body_is_refused_whatever_length_it_claims(world):
    async def unmeasured():
        for _ in range(26):
            yield b" " * 1024 * 1024

    assert (await post(world, b" " * (25 * 1024 * 1024 + 1), headers={})).status_code == 413
    assert (await post(world, unmeasured(), headers={})).status_code == 413
    assert await is_still_serving(world)


async def test_a_delivery_sent_as_a_form_is_read(world):
    world.github.hooks.lose()
    pr = await world.repo.open_pull(FIX)
    opened = next(hook for hook in world.github.hooks.emitted if hook.event == "pull_request")
    await post(world, urlencode({"payload": json.dumps(opened.payload)}).encode(), "pull_request")
    assert await pr.can_merge()


async def test_a_delivery_that_was_answered_survives_a_restart(world):
    world.github.settle = None
    hang = world.github.faults.hang("GET", "/pulls/")
    pr = await world.repo.open_pull(FIX)
    assert not await pr.can_merge()
    async with world.downtime():
        hang.clear()
    assert await pr.can_merge()


@pytest.mark.long
@pytest.mark.parametrize("api_prefix", ["/api/v3"])
async def test_enterprise_server_takes_one_setting(world):
    assert world.settings.github_api_url.endswith("/api/v3")
    pr = await world.green()
    await pr.merge()
    assert pr.merged


@pytest.mark.long
async def test_a_flood_is_acknowledged_and_every_pull_request_in_it_gets_its_verdict(world, monkeypatch):
    monkeypatch.setattr("bot.service.queue.worker.FLOOD_SECONDS", 0.5)
    world.github.hooks.lose()
    pulls = [await world.repo.open_pull({f"{number}.txt": "x"}) for number in range(10)]
    world.github.hooks.restore()
    opened = [hook.body for hook in world.github.hooks.emitted if hook.event == "pull_request"]
    answers = await asyncio.gather(*(post(world, body, "pull_request") for body in opened * 4))
    assert {answer.text for answer in answers} == {"Stored."}
    assert [await pull.can_merge() for pull in pulls] == [True] * 10
