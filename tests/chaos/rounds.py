"""Plays the stories again and again, until enough servers have been killed."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from random import Random

from tests.chaos import stories
from tests.chaos.comparison import faults
from tests.chaos.killers import KillsAtRandom
from tests.chaos.runs import play


@dataclass
class Tally:
    kills: Counter = field(default_factory=Counter)
    rounds: int = 0
    deliveries: int = 0
    failed_deliveries: int = 0
    faults: list = field(default_factory=list)


async def kill_at_random(kills, seed, folder, postgres=None, tell=lambda line: None):
    """The seed fixes the choices. Where a kill lands also depends on the scheduler."""
    expected, tally = await play(stories.ALL, folder / "uninterrupted"), Tally()
    while tally.kills.total() < kills:
        tally.rounds += 1
        killer = KillsAtRandom(Random(f"kills {seed} {tally.rounds}"), kills - tally.kills.total())
        with postgres.database() if postgres else nullcontext() as url:
            deliveries = Random(f"deliveries {seed} {tally.rounds}")
            found = await play(stories.ALL, folder / f"round-{tally.rounds}", url, killer=killer, random=deliveries)
        wrong = faults(expected, found)
        for moment, count in killer.kills.items():
            tally.kills[moment.partition(":")[0]] += count
        tally.deliveries += found.deliveries
        tally.failed_deliveries += found.failed_deliveries
        tally.faults += wrong
        tell("\n  ".join([f"Round {tally.rounds}: {killer.kills.total()} kills, {len(wrong)} faults", *wrong]))
    return tally
