"""What one verdict costs the server when there is ten times as much of something."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from statistics import median

from bot.gate.record import Subject
from tests.bench import history
from tests.bench.crowd import Change
from tests.bench.figures import Figure, Options
from tests.bench.servers import Checkpoint
from tests.bench.stage import Stage, staged

FACTOR = 10
# What "no slower" allows for noise.
NO_SLOWER = 1.15

Preparation = Callable[[Stage, int], Awaitable[Change]]


async def measure(options: Options) -> list[Figure]:
    return [
        await _compare("tasks stored", _with_tasks, options.size(500, 50), NO_SLOWER, options),
        await _compare("files in a pull request", _with_files, options.size(200, 40), FACTOR, options),
        await _compare("entries in a ledger", _with_entries, options.size(200, 40), FACTOR, options),
    ]


async def _compare(what: str, prepare: Preparation, size: int, limit: float, options: Options) -> Figure:
    async with AsyncExitStack() as stack:
        stages = [await stack.enter_async_context(staged(Checkpoint, options)) for _ in range(2)]
        changes = [await prepare(stages[0], size), await prepare(stages[1], FACTOR * size)]
        # The two servers take turns, so that a change in the machine's speed meets both.
        turns = [
            [await _cost_of_a_verdict(stage, change) for stage, change in zip(stages, changes, strict=True)]
            for _ in range(1 + options.size(9, 2))
        ]
    small, large = (median(costs) for costs in zip(*turns[1:], strict=True))
    note = f"The server's CPU for one verdict: {small:.0f} ms with {size:,}, and {large:.0f} ms with {FACTOR * size:,}"
    return Figure(
        f"Cost of ten times the {what}", large / small, None, f"at most {limit}", large / small <= limit, [note]
    )


async def _cost_of_a_verdict(stage: Stage, change: Change) -> float:
    """Milliseconds for one look at a new head that has passed CI, so that nothing cached by its SHA can help."""
    await change.revise()
    await change.pull.ci_passes()
    push = [each for each in stage.take_webhooks() if each.name == "pull_request.synchronize"]
    cost = 1000 * (await stage.deliver(push, connections=1)).server_cpu
    change.require_verdict(green=True)
    return cost


async def _with_files(stage: Stage, files: int) -> Change:
    change = await Change.by_an_agent(stage.repos[0])
    await stage.catch_up()
    await change.finish_first_run(files)
    await stage.catch_up()
    return change


async def _with_tasks(stage: Stage, tasks: int) -> Change:
    finished = await _with_files(stage, 3)
    await finished.pull.merge()
    await stage.catch_up()
    # Its issue was opened just before it.
    issue = Subject("issue", finished.repo.id, str(finished.pull.number - 1))
    history.copy_task(stage.server.database_file, issue, _subject_of(finished), tasks)
    return await _with_files(stage, 3)


async def _with_entries(stage: Stage, entries: int) -> Change:
    change = await _with_files(stage, 3)
    history.lengthen_ledger(stage.server.database_file, _subject_of(change), entries)
    return change


def _subject_of(change: Change) -> Subject:
    return Subject("pull", change.repo.id, str(change.pull.number))
