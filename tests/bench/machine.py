"""Describes what the figures were measured on."""

import os
import platform
import re
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path
from statistics import median

from tests.bench.servers import PROBOT_VERSION
from tests.bench.stage import scratch_folder

IN_MEMORY = ("tmpfs", "ramfs")


def describe() -> list[str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    node = subprocess.check_output(["node", "--version"], text=True).strip() if shutil.which("node") else "missing"
    with scratch_folder() as folder:
        disk = f"{file_system(Path(folder))}, {_sync_milliseconds(Path(folder)):.2f} ms to append and sync"
    return [
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, "
        f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f} at the start",
        f"Data on {disk}",
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, Node {node}, Probot {PROBOT_VERSION}",
    ]


def file_system(folder: Path) -> str:
    mounts = {Path(fields[1]): fields[2] for fields in map(str.split, Path("/proc/mounts").read_text().splitlines())}
    return next(mounts[each] for each in (folder.resolve(), *folder.resolve().parents) if each in mounts)


def _sync_milliseconds(folder: Path) -> float:
    times = []
    with (folder / "probe").open("wb", buffering=0) as probe:
        for _ in range(50):
            start = time.perf_counter()
            probe.write(bytes(4096))
            os.fsync(probe.fileno())
            times.append(time.perf_counter() - start)
    return 1000 * median(times)
