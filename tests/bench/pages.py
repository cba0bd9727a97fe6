"""Each page with little stored and with much, on each database, from the request to the last byte."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from bot.sandbox import Sandbox
from bot.store import subjects
from tests.bench.commands import changed_files
from tests.bench.figures import Figure, Options, require, spread
from tests.bench.stage import scratch_folder
from tests.deploys import guard, needing_approval
from tests.postgres import Postgres, find_binaries
from tests.summaries import store_invented
from tests.visitors import Visitor, allow_sign_in
from tests.world import SCOPED, World

TARGET_MILLISECONDS = 300
DAYS = 365
# Each address, and what its page must say if the work was done.
PAGES = {
    "Needs me": ("/", "acme/shop#{last_open}"),
    "the list": ("/tasks", "acme/repo-"),
    "its last page": ("/tasks?page={last_page}", "acme/repo-"),
    "a search with filters": ("/tasks?q=café+refunds&state=merged", "acme/repo-"),
    "the list as CSV": ("/tasks.csv", "acme/repo-"),
    "insights, 4 weeks": ("/insights", "The gate found a problem in"),
    "insights, all time": ("/insights?from=", "The gate found a problem in"),
    "insights as CSV": ("/insights.csv?from=", "Copilot"),
    "a task": ("/tasks/acme/shop/{task}", "src/checkout/m0.py"),
    "its receipt": ("/tasks/acme/shop/{task}/receipt.json", "payload"),
    "its record": ("/tasks/acme/shop/{task}/record.jsonl", "src/checkout/m0.py"),
    "held deploys": ("/deploys", "production"),
    "a repository's deploys": ("/deploys/acme/shop", "production"),
}


@dataclass(frozen=True)
class Size:
    name: str
    repositories: int
    tasks: int
    open_tasks: int
    files: int  # of the one task whose page is timed
    pushes: int
    deploys: int


SMALL, LARGE = Size("small", 1, 100, 3, 2, 1, 1), Size("large", 20, 50_000, 500, 1_000, 10, 20)


async def measure(options: Options) -> list[Figure]:
    require(find_binaries(), "PostgreSQL is not installed.")
    large = replace(LARGE, tasks=5_000, pushes=2, deploys=2) if options.quick else LARGE
    figures = [*await _on("SQLite", None, SMALL), *await _on("SQLite", None, large)]
    with Postgres() as server, server.database() as url:
        return figures + await _on("PostgreSQL", url, large)


async def _on(database: str, url: str | None, size: Size) -> list[Figure]:
    with scratch_folder() as folder:
        async with Sandbox(Path(folder, "github")) as github:
            world = World(github, Path(folder, "data"), database_url=url)
            await world.start()
            try:
                await allow_sign_in(world)
                numbers = {"task": await _merged_task(world, size), "last_page": size.tasks // 50}
                await _hold_deploys(world, size)
                await _invent_tasks(world, size)
                numbers["last_open"] = await _open_tasks(world, size)
                async with Visitor(world.url) as visitor:
                    await visitor.sign_in("maya")
                    return [
                        await _timed(
                            visitor, f"{database}, {size.name}: {page}, ms", *(t.format(**numbers) for t in texts)
                        )
                        for page, texts in PAGES.items()
                    ]
            finally:
                await world.stop()


async def _merged_task(world: World, size: Size) -> int:
    pull = await world.green(SCOPED, changed_files(size.files))
    for number in range(1, size.pushes):
        await pull.push({"src/checkout/total.py": f"total = {number}\n"})
        await pull.ci_passes()
    await pull.merge()
    return pull.number


async def _hold_deploys(world: World, size: Size) -> None:
    production = await guard(world)
    for number in range(size.deploys):
        await needing_approval(world, {f"src/checkout/d{number}.py": "d = 1\n"})
        await production.deploy()


async def _invent_tasks(world: World, size: Size) -> None:
    """The list and the insights read no ledger, so only one task in each repository has one."""
    repos = [world.github.add_repo(f"acme/repo-{number}") for number in range(size.repositories)]
    for repo in repos:
        await (await repo.open_issue()).assign()
    with world.bot.runtime.database.maintenance() as connection:
        store_invented(connection, [repo.id for repo in repos], size.tasks, world.github.clock.now(), DAYS)
        if connection.dialect.name == "postgresql":
            # Autovacuum would have done it long before a real table grew so large.
            connection.exec_driver_sql("ANALYZE summaries")


async def _open_tasks(world: World, size: Size) -> int:
    """Copies of one blocked pull request. Returns the number of the last."""
    row = await world.row_of(await world.agent_finishes(SCOPED, {"README.md": "Out of scope\n"}))
    numbers = range(1000, 1000 + size.open_tasks)
    with world.bot.runtime.database.maintenance() as connection:
        for number in numbers:
            subjects.save(connection, replace(row, subject=row.subject.pull(number)))
    return numbers[-1]


async def _timed(visitor: Visitor, measure: str, path: str, expected: str) -> Figure:
    # This first visit also asks GitHub who can read what, which is then kept for a minute.
    require(expected in (await visitor.get(path)).text, f"{path} does not say {expected!r}.")
    times = []
    for _ in range(5):
        start = time.perf_counter()
        (await visitor.get(path)).raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    is_met = median(times) < TARGET_MILLISECONDS
    return Figure(measure, median(times), None, f"under {TARGET_MILLISECONDS}", is_met, [spread(times)])
