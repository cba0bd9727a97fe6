"""A backlog of mixed deliveries, all at once: how soon it is settled, and what it does to memory."""

from itertools import cycle
from statistics import median

from bot.sandbox.hooks import Webhook
from tests.bench.crowd import JOBS, Change, open_crowd
from tests.bench.figures import Figure, Options, number, spread
from tests.bench.servers import Checkpoint, Server
from tests.bench.stage import Round, Stage, contestants, describe_load, staged

DELIVERIES_FOR_EACH_PULL = 50
EVENTS = ("pull_request", "check_run", "workflow_run", "issue_comment")
# Memory counts as flat if the last burst leaves it within this of the first.
MOST_GROWTH = 1.1

# Both rows read the same bursts.
_measured: dict[str, list[Round]] = {}


async def settling(options: Options) -> list[Figure]:
    rounds = {name: all_of_them[: _compared(options)] for name, all_of_them in (await _bursts(options)).items()}
    seconds = {name: [each.seconds_to_settle for each in rounds[name]] for name in rounds}
    ours, theirs = median(seconds["Checkpoint"]), median(seconds["Probot"]) if "Probot" in seconds else None
    notes = [f"{name}: {spread(seconds[name])}; {describe_load(rounds[name])}" for name in rounds]
    measure = f"Seconds to settle {rounds['Checkpoint'][0].deliveries:,} mixed deliveries"
    return [
        Figure(measure, ours, theirs, "under Probot's", theirs and ours < theirs, notes),
        Figure("  seconds until the last is answered", *(median(r.sent.seconds for r in rounds[n]) for n in rounds)),
        Figure("  deliveries acknowledged", *(median(r.acknowledged for r in rounds[n]) for n in rounds)),
        Figure("  verdicts published", *(median(r.checks_written for r in rounds[n]) for n in rounds)),
    ]


async def memory(options: Options) -> list[Figure]:
    sizes = {name: [each.megabytes for each in rounds] for name, rounds in (await _bursts(options)).items()}
    ours, theirs = sizes["Checkpoint"], sizes["Probot"][0] if "Probot" in sizes else None
    growth = ours[-1] / ours[0]
    notes = [f"{name}, MB after each: {', '.join(map(number, sizes[name]))}" for name in sizes]
    measure = f"Memory after burst {len(ours)}, over that after the first"
    return [
        Figure("Resident MB after one burst", ours[0], theirs, "under Probot's", theirs and ours[0] < theirs),
        Figure(measure, growth, None, f"flat: at most {MOST_GROWTH}", growth <= MOST_GROWTH, notes),
    ]


def _compared(options: Options) -> int:
    """How many bursts both servers get. Checkpoint gets more, for its memory."""
    return options.size(3, 1)


async def _bursts(options: Options) -> dict[str, list[Round]]:
    for kind in contestants(options):
        if kind.name not in _measured:
            _measured[kind.name] = await _endure(kind, options)
    return _measured


async def _endure(kind: type[Server], options: Options) -> list[Round]:
    async with staged(kind, options, repos=10) as stage:
        crowd = await open_crowd(stage.repos, options.size(100, 20))
        await stage.catch_up()
        agents = [change for change in crowd if change.by_agent]
        rounds = []
        for turn in range(options.size(5, 2) if kind is Checkpoint else _compared(options)):
            # Different ones fail each time, and none a third time, which would abort its task.
            failing = agents[turn % 5 :: 5]
            rounds.append(await stage.deliver(await _backlog(stage, crowd, failing)))
            for change in crowd:
                change.require_verdict(green=kind is not Checkpoint or change not in failing)
        return rounds


async def _backlog(stage: Stage, crowd: list[Change], failing: list[Change]) -> list[Webhook]:
    """For each pull request a push, its CI and some talk. They are interleaved, and each keeps its own order."""
    stories = []
    for change in crowd:
        await change.revise()
        last_job = {JOBS[-1]: "failure" if change in failing else "success"}
        await change.pull.ci(dict.fromkeys(JOBS, "success") | last_job)
        story = [each for each in stage.take_webhooks() if each.event in EVENTS]
        people = cycle(["lee", "maya"])
        while len(story) < DELIVERIES_FOR_EACH_PULL:
            await change.pull.comment("The rounding looks right to me now.", by=next(people))
            story += stage.take_webhooks()
        stories.append(story)
    longest = max(map(len, stories))
    return [story[step] for step in range(longest) for story in stories if step < len(story)]
