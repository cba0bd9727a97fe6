"""Uploads that never end hold little memory, for a short time, and GitHub's deliveries get past them."""

import asyncio
from contextlib import AsyncExitStack, closing
from urllib.parse import urlsplit

import pytest

from bot.web import bodies
from tests.world import FIX

KIB = 1024


@pytest.fixture
async def stall(world):
    """Sends all but the last byte of an unsigned body, and returns the task that awaits the answer."""

    async def start(size):
        url = urlsplit(world.url)
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        stack.enter_context(closing(writer))
        writer.write(f"POST /webhook HTTP/1.1\r\nhost: x\r\ncontent-length: {size + 1}\r\n\r\n".encode() + b"x" * size)
        await writer.drain()
        answer = asyncio.create_task(reader.readline())
        stack.callback(answer.cancel)
        return answer

    async with AsyncExitStack() as stack:
        yield start


async def test_a_stalled_upload_is_ended_at_the_deadline(stall, monkeypatch):
    monkeypatch.setattr(bodies, "SECONDS_TO_ARRIVE", 0.05)
    assert b" 408 " in await (await stall(KIB))
    assert bodies.UPLOADS.held_bytes == 0


@pytest.mark.parametrize(("count", "size"), [(40, 60 * KIB), (200, 2 * KIB)], ids=["large", "smaller than GitHub's"])
async def test_stalled_uploads_share_a_budget_and_a_delivery_still_comes_in(world, stall, monkeypatch, count, size):
    monkeypatch.setattr(bodies, "BUDGET_BYTES", 240 * KIB)
    ended = asyncio.as_completed([await stall(size) for _ in range(count)])
    for _ in range(count - bodies.BUDGET_BYTES // size):
        assert b" 408 " in await next(ended)
    assert bodies.UPLOADS.held_bytes <= bodies.BUDGET_BYTES

    assert await (await world.repo.open_pull(FIX)).can_merge()
    assert world.github.hooks.failed == []
