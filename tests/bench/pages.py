"""The task list and the insights over many stored tasks, on each database, from the request to the last byte."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from bot.sandbox import Sandbox
from tests.bench.figures import Figure, Options, require, spread
from tests.bench.stage import scratch_folder
from tests.postgres import Postgres, find_binaries
from tests.summaries import store_invented
from tests.visitors import Visitor, allow_sign_in, words
from tests.world import World

TARGET_MILLISECONDS = 300
REPOSITORIES, DAYS = 20, 365
# Each address, and what its page must say if the work was done.
PAGES = {
    "the list": ("/tasks", "{tasks:,} tasks"),
    "its last page": ("/tasks?page={last}", "Page {last} of"),
    "a search with filters": ("/tasks?q=café+refunds&state=merged&person=person-7", "acme/repo-"),
    "insights, 4 weeks": ("/insights", "The gate found a problem in"),
    "insights, all time": ("/insights?from=", "of {tasks:,} tasks"),
}


async def measure(options: Options) -> list[Figure]:
    require(find_binaries(), "PostgreSQL is not installed.")
    figures = await _on("SQLite", None, options)
    with Postgres() as server, server.database() as url:
        return figures + await _on("PostgreSQL", url, options)


async def _on(name: str, url: str | None, options: Options) -> list[Figure]:
    tasks = options.size(50_000, 5_000)
    with scratch_folder() as folder:
        async with Sandbox(Path(folder, "github")) as github:
            world = World(github, Path(folder, "data"), database_url=url)
            await world.start()
            try:
                await _fill(world, tasks)
                async with Visitor(world.url) as visitor:
                    await visitor.sign_in("maya")
                    sizes = {"tasks": tasks, "last": tasks // 50}
                    return [
                        await _timed(visitor, f"{name}: {page}, ms", [each.format(**sizes) for each in texts], options)
                        for page, texts in PAGES.items()
                    ]
            finally:
                await world.stop()


async def _fill(world: World, tasks: int) -> None:
    """These pages read no ledger, so only one task in each repository has one."""
    await allow_sign_in(world)
    repos = [world.github.add_repo(f"acme/repo-{number}") for number in range(REPOSITORIES)]
    for repo in repos:
        await (await repo.open_issue()).assign()
    ids, now = [repo.id for repo in repos], world.github.clock.now()
    with world.bot.runtime.database.maintenance() as connection:
        store_invented(connection, ids, tasks - len(repos), now, DAYS)
        if connection.dialect.name == "postgresql":
            # Autovacuum would have done it long before a real table grew so large.
            connection.exec_driver_sql("ANALYZE summaries")


async def _timed(visitor: Visitor, measure: str, texts: Sequence[str], options: Options) -> Figure:
    path, expected = texts
    # This first visit also asks GitHub who can read what, which is then kept for a minute.
    require(expected in words(await visitor.get(path)), f"{path} does not say {expected!r}.")
    times, cpu = [], []
    for _ in range(options.size(9, 3)):
        start, cpu_start = time.perf_counter(), time.process_time()
        (await visitor.get(path)).raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
        cpu.append(1000 * (time.process_time() - cpu_start))
    notes = [f"{spread(times)}; CPU outside PostgreSQL {median(cpu):.0f}"]
    return Figure(
        measure, median(times), None, f"under {TARGET_MILLISECONDS}", median(times) < TARGET_MILLISECONDS, notes
    )
