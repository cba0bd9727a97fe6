"""One server process and one sandbox, in real time, with the load generator between them."""

import asyncio
import functools
import multiprocessing
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from bot.sandbox import Sandbox, SandboxClock
from bot.sandbox.driver.repo import Repo
from bot.sandbox.hooks import Webhook
from tests.bench import generator
from tests.bench.deliveries import Request, build_requests, take_webhooks
from tests.bench.figures import Options, require
from tests.bench.raw_server import Replay, listening
from tests.bench.servers import ROOT, Checkpoint, Probot, Server
from tests.world import FILES

# Not the system's temporary folder, which is often in memory, where a sync costs nothing.
SCRATCH = ROOT / ".cache/bench"
SECONDS_TO_ATTACH = 5


class SteadyClock(SandboxClock):
    """Follows its source alone. The sandbox's own clock adds a second for every action."""

    def __init__(self, source: Callable[[], datetime]) -> None:
        super().__init__(now=source)

    def advance(self, duration: timedelta) -> None:
        pass


@dataclass(frozen=True)
class Round:
    """What one batch of deliveries came to."""

    sent: generator.Sent
    deliveries: int
    acknowledged: int
    seconds_to_settle: float
    checks_written: int
    calls: int
    server_cpu: float
    stand_in_cpu: float
    megabytes: float


@dataclass(frozen=True)
class Stage:
    github: Sandbox
    server: Server
    repos: list[Repo]
    replay: Replay | None

    def take_webhooks(self) -> list[Webhook]:
        return take_webhooks(self.github.hooks)

    async def catch_up(self) -> None:
        """Delivers all that has happened, in order."""
        await self.deliver(self.take_webhooks(), connections=1)

    async def deliver(self, webhooks: Sequence[Webhook], connections: int = generator.CONNECTIONS) -> Round:
        """Returns once the server has settled. The echoes of its own writes are not delivered."""
        server, requests = self.server, build_requests(self.github.hooks, webhooks)
        self.github.requests.clear()
        if self.replay:
            self.replay.forget()
        server_cpu, stand_in_cpu = server.cpu_seconds, time.process_time()
        sent = await generate(server.port, requests, connections)
        await server.settled()
        settled_at = time.monotonic()
        server_cpu, stand_in_cpu = server.cpu_seconds - server_cpu, time.process_time() - stand_in_cpu

        refused = [answer for answer in sent.answers if answer[0] >= 300]
        require(not refused, f"{len(refused)} deliveries were refused, such as {refused[:1]}.")
        answered = zip(requests, sent.answers, strict=True)
        acknowledged = {request.guid for request, answer in answered if server.acknowledges(*answer)}
        server.require_kept(acknowledged)
        self.take_webhooks()
        seconds, memory = settled_at - sent.started, server.resident_megabytes
        return Round(sent, len(requests), len(acknowledged), seconds, *self._work(), server_cpu, stand_in_cpu, memory)

    def _work(self) -> tuple[int, int]:
        """Checks written, and calls made."""
        if self.replay:
            return self.replay.checks, self.replay.calls
        calls = self.github.requests
        return sum(c.method != "GET" and "/check-runs" in c.path and 0 < c.status < 300 for c in calls), len(calls)


def describe_load(rounds: Sequence[Round]) -> str:
    """Shows which side was the bottleneck."""
    server = median(each.server_cpu / each.seconds_to_settle for each in rounds)
    stand_in = median(each.stand_in_cpu / each.seconds_to_settle for each in rounds)
    calls = median(each.calls for each in rounds)
    return f"{calls:,.0f} API calls; CPU: server {server:.0%}, stand-in {stand_in:.0%}"


def contestants(options: Options) -> list[type[Server]]:
    return [Checkpoint] if options.profile else [Checkpoint, Probot]


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=SCRATCH)


@asynccontextmanager
async def staged(kind: type[Server], options: Options, repos: int = 1, *, replay: bool = True) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(scratch_folder()))
        github = await stack.enter_async_context(Sandbox(folder / "github", SteadyClock(lambda: datetime.now(UTC))))
        github.hooks.lose()
        added = [github.add_repo(f"acme/shop-{n}", files=FILES) for n in range(repos)]
        # These rows measure time. Probot would spend an hour's quota in seconds.
        added[0].installation.quota.limit = 10**9
        front = Replay(github.api_url) if replay and kind is Probot else None
        port = front and await stack.enter_async_context(listening(front.handle))
        server = kind(folder)
        await stack.enter_async_context(server.running(github, f"http://127.0.0.1:{port}" if port else github.api_url))
        if options.profile:
            print(f"{server.name}'s pid is {server.process.pid}. Starting in {SECONDS_TO_ATTACH} s.", flush=True)
            await asyncio.sleep(SECONDS_TO_ATTACH)
        yield Stage(github, server, added, front)


async def generate(port: int, requests: Sequence[Request], connections: int = generator.CONNECTIONS) -> generator.Sent:
    raw = [(request.head, request.body) for request in requests]
    return await asyncio.wrap_future(_generator_process().submit(generator.send, port, raw, connections))


@functools.cache
def _generator_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
