"""Kills a real server at random, and compares what comes of it with an uninterrupted run."""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from tests.chaos.rounds import kill_at_random
from tests.postgres import Postgres, find_binaries


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="default: 200")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    parser.add_argument(
        "--database", choices=["sqlite", "postgres"], default="sqlite", help="postgres runs two servers"
    )
    asked = parser.parse_args()
    if asked.kills < 1:
        parser.error("--kills must be 1 or more")
    if asked.database == "postgres" and not find_binaries():
        parser.error("PostgreSQL is not installed")

    tell, folder = partial(print, flush=True), Path(tempfile.mkdtemp(prefix="checkpoint-chaos-"))
    tell(f"{asked.kills} kills on {asked.database}, seed {asked.seed}")
    with Postgres() if asked.database == "postgres" else nullcontext() as postgres:
        tally = asyncio.run(kill_at_random(asked.kills, asked.seed, folder, postgres, tell))
    tell(f"\n{tally.kills.total()} kills in {tally.rounds} rounds")
    for moment, count in tally.kills.most_common():
        tell(f"{count:5} {moment}")
    tell(f"{tally.deliveries} deliveries, of which {tally.failed_deliveries} were dropped or met a dead server")
    if tally.faults:
        sys.exit(f"FAILED: {len(tally.faults)} faults. The logs and databases are in {folder}")
    shutil.rmtree(folder)
    tell("The same verdicts and decisions, no duplicate comment, and no false green.")


if __name__ == "__main__":
    main()
