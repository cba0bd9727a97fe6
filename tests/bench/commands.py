"""Times each command as a whole process, on a small input and a large one: `python -m tests.bench.commands`."""

import asyncio
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bot.contract.surfaces import POLICY_PATH
from bot.sandbox import Sandbox, SandboxClock
from bot.store import tokens
from tests.agent import git, plain_environment
from tests.bench.hooks import as_installed
from tests.world import SCOPED, World

RUNS = 3
# The files in the pull request, the lines in the issue, and the agents' changes that were merged before.
SIZES = {"small": (2, 5, 2), "large": (1_000, 1_000, 100)}
COMMANDS = (
    "--version",
    "lint ../task.md",
    "verify --contract ../task.md --target main",
    "backtest main",
    "init --force",
    "preview acme/shop#{number}",
    "doctor acme/shop",
    "export acme/shop#{number}",
    "audit ../export.out --key ../key.pem",
    "deploy production {tip}",
    "token list",
    "db backup --force ../backup.db",
)


def changed_files(count: int) -> dict[str, str]:
    """One in five is a test."""
    code = {f"src/checkout/m{n}.py": f"def total_{n}(a):\n    return a + {n}\n" * 20 for n in range(count)}
    tests = {f"tests/checkout/test_m{n}.py": f"def test_{n}():\n    assert total_{n}(0) == {n}\n" for n in range(count)}
    return dict([*list(code.items())[: count * 4 // 5], *list(tests.items())[: count - count * 4 // 5]])


def seconds_of(arguments: list[str], clone: Path, environment: dict[str, str]) -> float:
    started = time.perf_counter()
    done = subprocess.run(["checkpoint", *arguments], cwd=clone, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    # The agents' commits were pushed with no pull request, which holds their deploy.
    is_held = arguments[0] == "deploy" and "/checkpoint approve deploy" in done.stdout
    assert done.returncode == 0 or is_held, (arguments, done.stdout[-2000:], done.stderr[-2000:])
    (clone.parent / f"{arguments[0].strip('-')}.out").write_text(done.stdout)
    return seconds


async def measure(folder: Path, files: int, lines: int, merged: int) -> list[float]:
    body = SCOPED + "\n" + "".join(f"- Step {n}: the total of `order_{n}` is off by a cent.\n" for n in range(lines))
    (folder / "task.md").write_text(body)
    async with Sandbox(folder / "github", SandboxClock()) as github:
        world = World(github, folder / "data")
        await world.repo.push({POLICY_PATH: f"environments:\n  production: {{since: {world.repo.tip()}}}\n"})
        for number in range(merged):
            await world.repo.push({f"src/search/s{number}.py": f"s = {number}\n"}, by="Copilot")
        await world.start()
        pull = await world.green(body, changed_files(files))
        clone = folder / "clone"
        git(folder, "clone", "-q", str(world.repo.state.git.folder), str(clone))
        git(clone, "checkout", "-q", pull.branch)
        settings = {
            "GH_TOKEN": github.add_personal_token("adam", can_write=False).secret,
            "CHECKPOINT_APP_ID": str(github.app_id),
            "CHECKPOINT_WEBHOOK_SECRET": github.webhook_secret,
            "CHECKPOINT_PRIVATE_KEY": github.private_key,
            "CHECKPOINT_GITHUB_API_URL": github.api_url,
            "CHECKPOINT_DATA_DIR": str(folder / "data"),
        }
        _, token = await world.bot.runtime.database.run(
            tokens.create, world.repo.id, "", github.clock.now(), read_only=True
        )
        settings |= {"CHECKPOINT_URL": world.url, "CHECKPOINT_TOKEN": token}
        environment, medians = as_installed(plain_environment(**settings), folder.parent), []
        await asyncio.to_thread(seconds_of, ["export", "--public-key"], clone, environment)
        (folder / "export.out").rename(folder / "key.pem")
        for command in COMMANDS:
            arguments = command.format(number=pull.number, tip=world.repo.tip()).split()
            times = [await asyncio.to_thread(seconds_of, arguments, clone, environment) for _ in range(RUNS)]
            medians.append(statistics.median(times))
        await world.stop()
    return medians


def main(scratch: Path) -> None:
    columns = []
    for name, size in SIZES.items():
        (scratch / name).mkdir()
        columns.append(asyncio.run(measure(scratch / name, *size)))
    print(f"Each command: median of {RUNS}, in seconds. Sizes: {SIZES}")
    for command, *times in zip(COMMANDS, *columns, strict=True):
        print(f"  {command.split()[0]:<10}", *(f"{seconds:6.2f}" for seconds in times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
