"""What Checkpoint spends of GitHub's quota, counted from the sandbox's log of requests."""

from collections.abc import Sequence
from itertools import cycle

from bot.sandbox.driver.repo import Repo
from bot.sandbox.recording import LoggedRequest
from tests.artifacts import NEW_TEST, junit
from tests.bench.crowd import AGENTS_IN_100, Change, task_for
from tests.bench.endpoints import by_endpoint
from tests.bench.figures import Figure, Options, require
from tests.bench.simulation import Script, Simulation, ci_run, simulated
from tests.world import FILES, FIX, SCOPED

MINUTE, HOUR = 60, 3600
MOST_FOR_A_TASK, MOST_IN_AN_HOUR, MOST_WRITES_IN_AN_HOUR = 70, 2500, 400


async def one_task(options: Options) -> list[Figure]:
    async with simulated() as simulation:
        repo = simulation.github.add_repo(files=FILES)
        async with simulation.bot_running():
            calls = _count_from_now(simulation)
            await simulation.play(_task(repo))
    charged, minutes = sum(call.charged for call in calls), simulation.seconds / MINUTE
    notes = [f"{simulation.deliveries} deliveries in {minutes:.0f} minutes; {_summary(calls)}"]
    measure, target = "Charged calls: one task, 3 pushes of 20 jobs", f"at most {MOST_FOR_A_TASK}"
    return [Figure(measure, charged, None, target, charged <= MOST_FOR_A_TASK, notes + _breakdown(calls, options))]


async def _task(repo: Repo) -> Script:
    """From dispatch to merge. CI runs to its end on each push, and the agent finishes just after the last push."""
    folder = "src/checkout"
    issue = await repo.open_issue(task_for(folder))
    yield 30
    await issue.assign()
    yield 15
    change = Change(repo, await repo.agent_opens(issue), folder, by_agent=True)
    for is_last in (False, False, True):
        yield 2 * MINUTE
        await change.push()
        if is_last:
            yield 10
            await change.pull.agent_finishes()
        async for pause in ci_run(change.pull):
            yield pause
    yield 5 * MINUTE
    change.require_verdict(green=True)
    await change.pull.mark_ready()
    yield 10
    await change.pull.review()
    yield 30
    change.require_verdict(green=True)
    await change.pull.merge()
    yield MINUTE


async def task_with_a_report(options: Options) -> list[Figure]:
    """The same task twice, so that the difference is what the reports cost."""
    counts = []
    for policy in ("", "reports: [tests]"):
        async with simulated() as simulation:
            repo = simulation.github.add_repo(files={**FILES, ".github/checkpoint.yml": policy})
            await repo.ci_passes(artifacts={"tests": junit(test_old="passed")})
            async with simulation.bot_running():
                calls = _count_from_now(simulation)
                await simulation.play(_tested_task(repo))
            require(len(simulation.github.downloads) == (2 if policy else 0), "The wrong reports were downloaded.")
        counts.append(sum(call.charged for call in calls))
    notes = [f"one push, one job; {counts[0]} with no report named", *_breakdown(calls, options)]
    measure, target = "Charged calls: changed tests and a report", f"at most {MOST_FOR_A_TASK}"
    return [Figure(measure, counts[1], None, target, counts[1] <= MOST_FOR_A_TASK, notes)]


async def _tested_task(repo: Repo) -> Script:
    issue = await repo.open_issue(SCOPED)
    await issue.assign()
    yield 15
    pull = await repo.agent_opens(issue)
    yield 2 * MINUTE
    await pull.agent_pushes({**FIX, **NEW_TEST, "tests/checkout/test_cart.py": "def test_cart():\n    assert cart\n"})
    yield 10
    await pull.agent_finishes()
    yield MINUTE
    report = junit(test_old="passed", test_rounds="passed")
    report["cart.xml"] = junit(test_cart="passed")["junit.xml"].replace("test_total", "test_cart")
    await pull.ci_passes(artifacts={"tests": report})
    yield MINUTE
    await pull.mark_ready()
    yield 30
    await pull.merge()
    yield MINUTE


async def persons_ci(options: Options) -> list[Figure]:
    async with simulated() as simulation:
        repo = simulation.github.add_repo(files=FILES)
        async with simulation.bot_running():
            change = await Change.by_a_person(repo)
            # This is over before the first periodic sweep, so every call is the events' doing.
            await simulation.run_for(MINUTE)
            calls = _count_from_now(simulation)
            await simulation.play(ci_run(change.pull))
            await simulation.run_for(MINUTE)
            change.require_verdict(green=True)
    notes = [f"{simulation.deliveries} deliveries; free calls count too", *_breakdown(calls, options)]
    return [Figure("Calls for CI events on a person's pull request", len(calls), None, "0", not calls, notes)]


async def busy_hour(options: Options) -> list[Figure]:
    """People and agents push as often as they have pull requests open."""
    return await _hour(options, "a busy hour", AGENTS_IN_100)


async def worst_hour(options: Options) -> list[Figure]:
    return await _hour(options, "an hour of agents' pushes alone", 100)


async def _hour(options: Options, name: str, agents_in_100: int) -> list[Figure]:
    """Each agent's push has a run of its own, and the agents crowd into a fifth of the repositories."""
    scale = options.size(10, 1)
    pushes, merges = 8 * scale, options.size(5, 1)
    by_agent = [number * agents_in_100 % 100 < agents_in_100 for number in range(pushes)]
    async with simulated() as simulation:
        repos = [simulation.github.add_repo(f"acme/shop-{n}", files=FILES) for n in range(5 * scale)]
        async with simulation.bot_running():
            people = [await Change.by_a_person(repos[number % len(repos)]) for number in range(34 * scale)]
            agents = await _reach_steady_state(simulation, repos, agents=6 * scale)
            merged, turns = agents[:merges], {True: cycle(agents[merges:]), False: cycle(people)}
            revised = [next(turns[each]) for each in by_agent]
            for number, change in enumerate(revised):
                # The last one's CI ends within the hour too.
                simulation.start(_revision(change), after=number * 50 * MINUTE / pushes)
            for number, change in enumerate(merged):
                simulation.start(_merge(change), after=(number + 0.5) * HOUR / merges)
            calls = _count_from_now(simulation)
            await simulation.run_for(HOUR)
            require(simulation.is_finished, "The hour ended before its work did.")
            for change in revised:
                # A merge leaves the repository's other pull requests behind, and those may rightly be blocked.
                require(change.pull.check, "A new head was left without a check.")
                if change.repo not in [each.repo for each in merged]:
                    change.require_verdict(green=True)
    charged = sum(call.charged for call in calls)
    writes = [call for call in calls if call.charged and call.method != "GET"]
    checks = sum("/check-runs" in call.path for call in writes)
    setting = f"{len(repos)} repositories, {40 * scale} pull requests, {merges} merges"
    setting += f", {pushes} pushes ({sum(by_agent)} by agents)"
    notes = [setting, f"{simulation.deliveries:,} deliveries; {_summary(calls)}", *_breakdown(calls, options)]
    return [
        Figure(f"Charged calls: {name}", charged, None, f"under {MOST_IN_AN_HOUR:,}", charged < MOST_IN_AN_HOUR, notes),
        Figure(
            f"Writes: {name}",
            len(writes),
            target=f"under {MOST_WRITES_IN_AN_HOUR}",
            is_met=len(writes) < MOST_WRITES_IN_AN_HOUR,
            notes=[f"{checks} to checks, {len(writes) - checks} to comments and the rest"],
        ),
    ]


async def _reach_steady_state(simulation: Simulation, repos: list[Repo], *, agents: int) -> list[Change]:
    """Returns the agents' pull requests, all green, with every repository swept twice since."""
    changes = []
    for number in range(agents):
        changes.append(await Change.by_an_agent(repos[number % (len(repos) // 5)]))
        await simulation.run_for(10)
        await changes[-1].finish_first_run()
    await simulation.run_for(25 * MINUTE)
    for change in changes:
        change.require_verdict(green=True)
    return changes


async def _revision(change: Change) -> Script:
    if change.by_agent:
        await change.pull.comment("@copilot Please round half up.")
        yield 10
        await change.pull.agent_starts()
        yield 2 * MINUTE
    await change.push()
    if change.by_agent:
        yield 10
        await change.pull.agent_finishes()
    async for pause in ci_run(change.pull):
        yield pause


async def _merge(change: Change) -> Script:
    await change.pull.mark_ready()
    yield 30
    await change.pull.merge()


def _count_from_now(simulation: Simulation) -> list[LoggedRequest]:
    """The list grows as calls are made."""
    simulation.deliveries = 0
    simulation.github.requests.clear()
    return simulation.github.requests


def _summary(calls: Sequence[LoggedRequest]) -> str:
    return f"{len(calls):,} calls in all, of which {sum(call.status == 304 for call in calls):,} were free 304s"


def _breakdown(calls: Sequence[LoggedRequest], options: Options) -> list[str]:
    return by_endpoint(calls) if options.verbose and calls else []
