"""How long another installation's check takes while a stranger's slow texts are being dealt with."""

import asyncio
import time

from tests.bench.figures import Figure, Options, require
from tests.bench.servers import PATIENCE_SECONDS, Checkpoint
from tests.bench.stage import staged
from tests.world import FIX

TARGET_MS = 500
BODIES = {
    "slow issues": (16, "Scope: a\n" * 7000),
    "floods of commands": (6, "/checkpoint help\n" * 3800),
}


async def measure(options: Options) -> list[Figure]:
    figures = []
    for name, (count, text) in BODIES.items():
        taken = await _milliseconds(options, options.size(count, 2), text)
        label = f"Milliseconds to a check beside {count} {name}"
        figures.append(Figure(label, taken, None, f"under {TARGET_MS}", taken < TARGET_MS))
    return figures


async def _milliseconds(options: Options, count: int, text: str) -> float:
    async with staged(Checkpoint, options) as stage:
        github, repo, other = stage.github, stage.repos[0], stage.github.add_repo("globex/site")
        task = await repo.agent_opens()
        await other.open_pull({"docs/a.md": "text\n"})
        await stage.catch_up()

        github.webhook_url = f"http://127.0.0.1:{stage.server.port}/webhook"
        github.hooks.restore()
        for number in range(count):
            write = task.comment if text.startswith("/") else repo.open_issue
            await write(f"{text}\n{number}", by="otto")
        started = time.monotonic()
        pull = await other.open_pull(FIX)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not pull.check:  # noqa: ASYNC110
                await asyncio.sleep(0.002)
        require(not github.hooks.failed, "A delivery was refused.")
        return 1000 * (time.monotonic() - started)
