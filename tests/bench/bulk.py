"""The server's memory and CPU when a record is huge, and when strangers' uploads stall."""

import asyncio
from contextlib import ExitStack, closing, suppress

from bot.gate.record import Subject
from tests.bench import history
from tests.bench.crowd import Change
from tests.bench.figures import Figure, Options, require
from tests.bench.servers import Checkpoint
from tests.bench.stage import Stage, staged
from tests.world import http_client

MOST_MEGABYTES, MOST_MS = 250, 20
AT_ONCE = 30
UPLOAD_BYTES = 24 * 1024 * 1024


async def large_records(options: Options) -> list[Figure]:
    snapshots, pushes = options.size(300, 30), options.size(30, 3)
    return [
        *await _hook_calls(f"{snapshots} snapshots", history.add_snapshots, snapshots, options),
        *await _hook_calls(f"{pushes} pushes of 5,000 files", history.add_large_commits, pushes, options),
    ]


async def _hook_calls(name: str, enlarge: history.Enlargement, count: int, options: Options) -> list[Figure]:
    async with staged(Checkpoint, options) as stage, http_client() as client:
        change = await Change.by_an_agent(stage.repos[0])
        await change.push()
        await stage.catch_up()
        server, pull = stage.server, Subject("pull", change.repo.id, str(change.pull.number))
        size = enlarge(server.database_file, pull, count)
        headers = {"Authorization": f"Bearer {history.new_token(server.database_file, change.repo.id)}"}
        call = {"event": "tool", "numbers": [pull.number], "tool": "edit", "paths": [f"{change.folder}/new.py"]}
        costs = []
        for _ in range(3):
            before, url = server.cpu_seconds, f"http://127.0.0.1:{server.port}/agent/hook"
            answers = await asyncio.gather(*(client.post(url, json=call, headers=headers) for _ in range(AT_ONCE)))
            costs.append(1000 * (server.cpu_seconds - before))
            require(all(each.status_code == 200 and "deny" not in each.text for each in answers), answers[0].text)
        cost, peak = sum(costs[1:]) / 2 / AT_ONCE, server.peak_megabytes
    notes = [f"The record holds {size / 1e6:.0f} MB. The first {AT_ONCE} calls read it in: {costs[0]:.0f} ms"]
    return [
        Figure(
            f"CPU ms for a hook call: {name}",
            cost,
            None,
            f"under {MOST_MS}",
            cost < MOST_MS,
            notes,
        ),
        Figure(f"  peak MB, with {AT_ONCE} at once", peak, None, f"under {MOST_MEGABYTES}", peak < MOST_MEGABYTES),
    ]


async def stalled_uploads(options: Options) -> list[Figure]:
    count = options.size(40, 5)
    async with staged(Checkpoint, options) as stage:
        with ExitStack() as stack:
            await asyncio.gather(*(_stall(stage, stack) for _ in range(count)))
            change = await Change.by_a_person(stage.repos[0])
            await stage.catch_up()
            change.require_verdict(green=True)
        peak = stage.server.peak_megabytes
    measure, notes = f"Peak MB: {count} stalled uploads of 24 MiB", ["A pull request got its check meanwhile"]
    return [Figure(measure, peak, None, f"under {MOST_MEGABYTES}", peak < MOST_MEGABYTES, notes)]


async def _stall(stage: Stage, stack: ExitStack) -> None:
    _, writer = await asyncio.open_connection("127.0.0.1", stage.server.port)
    stack.enter_context(closing(writer))
    writer.write(f"POST /webhook HTTP/1.1\r\nhost: x\r\ncontent-length: {UPLOAD_BYTES + 1}\r\n\r\n".encode())
    # The server hangs up on those that it has no room for.
    with suppress(ConnectionError):
        for _ in range(UPLOAD_BYTES >> 20):
            writer.write(bytes(1 << 20))
            await writer.drain()
