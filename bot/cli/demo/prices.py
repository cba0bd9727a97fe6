"""The demo's project with a failing test, and a stand-in for Actions that really runs its tests and its proof."""

import asyncio
import os
import shlex
import sys
from pathlib import Path

import bot
from bot.git.process import outside_any_repository
from bot.sandbox.driver.pull import Pull
from bot.sandbox.driver.repo import Repo
from bot.testsuite.proof import ARTIFACT_NAME, FILE_NAME

PROOF_WORKFLOW = ".github/workflows/proof.yml"
ISSUE = "Half a cent is rounded down, and `test_rounds_half_up` fails.\n\nAllowed: prices.py, tests/**\n"
# unittest writes no report, and the demo cannot count on pytest.
_RUNNER = """\
import sys, unittest

cases = []
for file in unittest.defaultTestLoader.discover("tests"):
    for test in (test for group in file for test in group):
        result = test.run(unittest.TestResult())
        mark = "<skipped/>" if result.skipped else "" if result.wasSuccessful() else "<failure/>"
        cases.append('<testcase classname="{}" name="{}">{}</testcase>'.format(*test.id().rsplit(".", 1), mark))
with open("report.xml", "w") as report:
    report.write(f"<testsuite>{''.join(cases)}</testsuite>")
sys.exit("<failure/>" in "".join(cases))
"""
_TESTS = """\
import unittest
from prices import to_cents

class Rounding(unittest.TestCase):
    def test_keeps_whole_cents(self):
        self.assertEqual(to_cents(10.0), 10)

    def test_rounds_half_up(self):
        self.assertEqual(to_cents(10.5), 11)
"""
FILES = {
    "prices.py": "def to_cents(amount):\n    return int(amount)\n",
    "tests/test_prices.py": _TESTS,
    "run_tests.py": _RUNNER,
    ".github/checkpoint.yml": "checks: [test]\nreports: [tests]\n",
    PROOF_WORKFLOW: "on: pull_request\n",
}
SKIP = {
    "tests/test_prices.py": _TESTS.replace("    def test_rounds", '    @unittest.skip("flaky")\n    def test_rounds')
}
FIX = {"tests/test_prices.py": _TESTS, "prices.py": "def to_cents(amount):\n    return int(amount + 0.5)\n"}


async def run_workflows(repo: Repo, pull: Pull, folder: Path, tests: tuple[str, ...] = ("run_tests.py",)) -> None:
    """`tests` are Python's arguments for a run that writes report.xml."""
    clone = folder / pull.head
    await _run(folder, "git", "clone", "--quiet", "--no-checkout", str(repo.state.git.folder), str(clone))
    await _run(clone, "git", "checkout", "--quiet", "--detach", pull.head)
    status, _ = await _run(clone, sys.executable, *tests)
    options = ("--target", repo.head, "--run", shlex.join([sys.executable, *tests]), "--report", "report.xml")
    _, proof = await _run(clone, sys.executable, "-m", "bot", "prove", *options, "--json")
    proving = await pull.start_workflow("proof", path=PROOF_WORKFLOW)
    report = {"report.xml": (clone / "report.xml").read_bytes()}
    await pull.ci({"test": "failure" if status else "success"}, artifacts={"tests": report})
    proving.upload(ARTIFACT_NAME, {FILE_NAME: proof})
    await proving.finish()


async def _run(folder: Path, *command: str) -> tuple[int, bytes]:
    environment = outside_any_repository()
    # This package may be run from its source, without being installed.
    paths = [str(Path(bot.__file__).parent.parent), environment.get("PYTHONPATH", "")]
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    output, _ = await process.communicate()
    return await process.wait(), output
