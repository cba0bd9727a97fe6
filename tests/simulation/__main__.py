"""Plays seeded runs of outages, lost deliveries, exhausted quota and restarts against the real bot."""

import argparse
import logging
import math
import sys
import time
from collections import Counter

from tests.simulation.runs import PULLS, ROUNDS, play


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help=f"played in worlds of {PULLS * ROUNDS}")
    parser.add_argument("--seed", type=int, default=0, help="of the first world; each further one takes the next")
    given = parser.parse_args()
    logging.disable(logging.CRITICAL)
    counts, longest, faults = Counter(), 0, 0
    for seed in range(given.seed, given.seed + math.ceil(given.runs / (PULLS * ROUNDS))):
        outcome = play(seed)
        counts, longest, faults = counts + outcome.counts, max(longest, outcome.longest), faults + len(outcome.faults)
        for fault in outcome.faults:
            print(f"Seed {seed}: {fault}")
        print(
            f"{counts['runs']:,} runs, {faults} faults; green stood for {longest} s at most; "
            f"{time.process_time():.0f} s of CPU",
            flush=True,
        )
    print(", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items())))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
