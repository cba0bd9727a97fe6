"""What a large organisation costs in calls, on the simulated clock."""

from datetime import timedelta

from tests.bench.crowd import AGENTS_IN_100
from tests.bench.figures import Figure, Options, require
from tests.bench.quota import HOUR, MINUTE
from tests.bench.simulation import simulated

# What GitHub gives an installation with 170 repositories or more.
LARGE_QUOTA = 12_500
FEWEST_IN_THE_FIRST_HOUR = 1000


async def first_install(options: Options) -> list[Figure]:
    """The newest 1,000 are enough to show the target met, so the run stops there."""
    count, wanted = options.size(5000, 100), options.size(FEWEST_IN_THE_FIRST_HOUR, 40)
    async with simulated() as simulation:
        github = simulation.github
        repos = github.add_repos(options.size(300, 6), installed=False)
        authors = ["Copilot" if age * AGENTS_IN_100 % 100 < AGENTS_IN_100 else "lee" for age in range(count)]
        pulls = [
            repos[age % len(repos)].add_pulls(1, authors[age], age=timedelta(hours=age + 1))[0]
            for age in reversed(range(count))
        ][::-1]
        async with simulation.bot_running():
            await github.install(*repos)
            repos[0].installation.quota.limit = LARGE_QUOTA
            meter = github.meter()
            while simulation.seconds < 2 * HOUR and not pulls[wanted - 1].check:
                await simulation.run_for(30)
        checked = [bool(pull.check) for pull in pulls]
    require(checked == sorted(checked, reverse=True), "An older pull request went ahead of a newer one.")
    minutes = simulation.seconds / MINUTE
    setting = f"{len(repos)} repositories, {count:,} pull requests"
    notes = [f"{setting}; {sum(checked):,} checked for {meter.charged:,} charged calls"]
    return [Figure(f"Minutes to a first install's {wanted:,}th check", minutes, None, "under 60", minutes < 60, notes)]


async def idle(options: Options) -> list[Figure]:
    async with simulated() as simulation:
        repos = simulation.github.add_repos(options.size(1100, 110))
        repos[0].installation.quota.limit = LARGE_QUOTA
        async with simulation.bot_running():
            await simulation.run_for(MINUTE)
            meter = simulation.github.meter()
            await simulation.run_for(30 * MINUTE)
    charged, notes = meter.charged, [f"{len(meter.calls):,} calls in all, over three sweeps"]
    return [Figure(f"Charged calls: {len(repos):,} idle repositories", charged, None, "0", not charged, notes)]
