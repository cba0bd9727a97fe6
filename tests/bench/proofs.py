"""Times `checkpoint prove` beside one plain run of the same tests: `python -m tests.bench.proofs`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from bot.prove import runs
from bot.prove.attempt import attempt_proof
from bot.prove.runs import Progress, ProofRequest

REPEATS, TARGET_SECONDS = 3, 2
# The committed files, and the packages in node_modules, which have 30 files each.
SIZES = {"small": (20, 0), "large": (5_000, 1_000)}
TESTS = 200  # in the changed file, of which one is new
MODULE = "".join(f"def function_{number}(a):\n    return a + {number}\n\n" for number in range(50))
OLD_TESTS = "import time\nimport calc\n" + "".join(f"def test_{n}():\n    time.sleep(0.01)\n" for n in range(TESTS - 1))


def write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def commit(root: Path, branch: str, files: dict[str, str]) -> None:
    write(root, files)
    for command in (["init", "-q"], ["checkout", "-qB", branch], ["add", "-A"], ["commit", "-qm", branch]):
        settings = ("-c", "user.name=Maya", "-c", "user.email=maya@example.invalid", "-c", "gc.auto=0")
        subprocess.run(["git", *settings, *command], cwd=root, check=True)


def seconds_of(*command: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def prove_once() -> tuple[float, float, int]:
    """The whole time, the part of it that was not spent in the runner, and the number of the runner's runs."""
    in_runner, run_command = [], runs.run_command

    def timed(command, *arguments):
        started = time.perf_counter()
        exit_code = run_command(command, *arguments)
        if " -m pytest" in command:
            in_runner.append(time.perf_counter() - started)
        return exit_code

    started = time.perf_counter()
    with patch.object(runs, "run_command", timed):
        proof = attempt_proof(ProofRequest(), Progress(str, str))
    whole = time.perf_counter() - started + seconds_of(sys.executable, "-m", "bot", "prove", "--help")
    assert proof.fail_to_pass == ("tests.test_calc::test_new",) and proof.untested_lines == {}, proof
    return whole, whole - sum(in_runner), len(in_runner)


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    print(
        f"A fix, with {TESTS} tests selected. Median of {REPEATS}; the target for our own time is {TARGET_SECONDS} s."
    )
    for name, (files, packages) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            root = Path(folder)
            others = {f"src/{number // 50}/m{number}.py": f"# {number}\n{MODULE}" for number in range(files)}
            base = {"calc.py": f"{MODULE}def add(a, b):\n    return a - b\n", "tests/test_calc.py": OLD_TESTS}
            commit(root, "main", {**others, **base, ".gitignore": "node_modules\n__pycache__\n"})
            new_test = "def test_new():\n    assert calc.add(1, 2) == 3\n"
            commit(
                root,
                "fix",
                {"calc.py": base["calc.py"].replace("a - b", "a + b"), "tests/test_calc.py": OLD_TESTS + new_test},
            )
            write(root, {f"node_modules/p{number // 30}/{number}.js": "" for number in range(30 * packages)})
            plain = statistics.median(seconds_of(sys.executable, "-m", "pytest", "tests") for _ in range(REPEATS))
            whole, own, count = map(statistics.median, zip(*(prove_once() for _ in range(REPEATS)), strict=True))
        times = f"one plain run {plain:.1f} s, prove {whole:.1f} s in {count} runs, our own time {own:.1f} s"
        print(f"  {name} ({files:,} files): {times}{'  over the target' if own >= TARGET_SECONDS else ''}")


if __name__ == "__main__":
    main()
