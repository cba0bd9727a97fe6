"""PostgreSQL with one replica and with two, against a GitHub that takes 50 ms for each call."""

import asyncio
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from statistics import median

from bot.sandbox import Sandbox
from tests.bench.crowd import Change, open_crowd
from tests.bench.deliveries import build_requests, take_webhooks
from tests.bench.figures import Figure, Options, require, spread
from tests.bench.generator import CONNECTIONS, send
from tests.bench.latency import CALL_MS
from tests.bench.servers import Replica
from tests.bench.stage import SteadyClock, scratch_folder
from tests.postgres import Postgres, find_binaries
from tests.world import FILES


async def measure(options: Options) -> list[Figure]:
    require(find_binaries(), "PostgreSQL is not installed (apt install postgresql).")
    with Postgres() as postgres:
        # The tests' server does not sync, and a server in use does.
        postgres.execute("ALTER SYSTEM SET fsync = on")
        postgres.execute("SELECT pg_reload_conf()")
        return [figure for count in (1, 2) for figure in await _with_replicas(postgres, count, options)]


async def _with_replicas(postgres: Postgres, count: int, options: Options) -> list[Figure]:
    async with AsyncExitStack() as stack:
        folder, url = Path(stack.enter_context(scratch_folder())), stack.enter_context(postgres.database())
        github = await stack.enter_async_context(Sandbox(folder / "github", SteadyClock(lambda: datetime.now(UTC))))
        github.hooks.lose()
        repos = [github.add_repo(f"acme/shop-{number}", files=FILES) for number in range(10)]
        repos[0].installation.quota.limit = 10**9
        replicas = [Replica(folder / f"replica-{number}", url) for number in range(count)]
        for replica in replicas:
            replica.folder.mkdir()
            await stack.enter_async_context(replica.running(github, github.api_url))
        crowd = await open_crowd(repos, options.size(40, 14))
        await _deliver(github, replicas[:1], connections=1)
        github.faults.slow(CALL_MS / 1000)
        rounds = [await _round(github, replicas, crowd) for _ in range(options.size(3, 1))]
        megabytes = sum(replica.resident_megabytes for replica in replicas)
    rates, seconds = zip(*rounds, strict=True)
    name = f"PostgreSQL, {count} replica{'s' * (count > 1)}"
    notes = [f"{spread(seconds)}; {megabytes:.0f} MB resident in all"]
    return [
        Figure(f"{name}: acknowledged a second", median(rates), notes=[spread(rates)]),
        Figure(f"  seconds to judge {len(crowd)} pushes and their CI", median(seconds), notes=notes),
    ]


async def _round(github: Sandbox, replicas: list[Replica], crowd: list[Change]) -> tuple[float, float]:
    for change in crowd:
        await change.revise()
        await change.pull.ci_passes()
    measured = await _deliver(github, replicas, CONNECTIONS)
    for change in crowd:
        change.require_verdict(green=True)
    return measured


async def _deliver(github: Sandbox, replicas: list[Replica], connections: int) -> tuple[float, float]:
    """Deals the deliveries out in turn. Returns how many were answered a second, and the seconds until all is done."""
    requests, count = build_requests(github.hooks, take_webhooks(github.hooks)), len(replicas)
    shares = [requests[number::count] for number in range(count)]
    answered = await asyncio.gather(
        *(
            asyncio.to_thread(send, replica.port, [(each.head, each.body) for each in share], connections // count)
            for replica, share in zip(replicas, shares, strict=True)
        )
    )
    await replicas[0].settled()
    started, settled = min(sent.started for sent in answered), time.monotonic()
    answers = list(zip(chain(*shares), chain(*(sent.answers for sent in answered)), strict=True))
    require(all(status < 300 for _, (status, _) in answers), "Some deliveries were refused.")
    replicas[0].require_kept({request.guid for request, answer in answers if replicas[0].acknowledges(*answer)})
    take_webhooks(github.hooks)
    return len(requests) / (max(sent.ended for sent in answered) - started), settled - started
