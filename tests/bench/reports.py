"""CPU time and peak memory to read large reports and to refuse hostile ones: `python -m tests.bench.reports`."""

import asyncio
import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from bot.gate.facts import Artifact, Unreadable
from bot.gate.reads import SummaryOf
from bot.service.artifacts import Artifacts
from bot.testsuite.diff.flags import ChangedTest
from bot.testsuite.reports.model import MIB

MOST_SECONDS, MOST_MB = 3, 200
CHANGED = {
    "junit": ("tests/unit/test_{}.py", "test_total_{}"),
    "jest": ("src/order{}.test.ts", "rounds the total of order {}"),
    "trx": ("Tests/Cart{}.cs", "Total{}"),
    "go": ("cart{}_test.go", "TestTotal{}"),
}
CASES = range(100_000)
TRACE = "tests/test_cart.py:3: in test_total\n" * 30


def junit():
    yield "<testsuites><testsuite name='pytest'>"
    for n in CASES:
        failure = "" if n % 20 else f"<failure message='assert 1 == {n}'>{TRACE}</failure>"
        yield f"<testcase classname='tests.unit.test_{n // 50}' name='test_total[{n}]' time='0.1'>{failure}</testcase>"
    yield "</testsuite></testsuites>"


def jest():
    """Every case has a class of its own."""
    yield "<testsuite name='cart'>"
    for n in CASES:
        yield f"<testcase classname='cart rounds the total of order {n}' name='cart rounds the total of order {n}'/>"
    yield "</testsuite>"


def trx():
    yield "<TestRun xmlns='http://microsoft.com/schemas/VisualStudio/TeamTest/2010'><Results>"
    yield from (f"<UnitTestResult testId='{n:036}' testName='Shop.Cart.Total{n}' outcome='Passed'/>" for n in CASES)
    yield "</Results><TestDefinitions>"
    for n in CASES:
        yield f"<UnitTest id='{n:036}'><Execution id='{n:036}'/><TestMethod className='Shop.Cart'/></UnitTest>"
    yield "</TestDefinitions><TestEntries>"
    yield from (f"<TestEntry testId='{n:036}' executionId='{n:036}'/>" for n in CASES)
    yield "</TestEntries></TestRun>"


def go():
    for n in CASES:
        for action, output in (("run", ""), ("output", "=== RUN\n"), ("output", "--- PASS\n"), ("pass", "")):
            yield json.dumps({"Action": action, "Package": "shop", "Test": f"TestTotal/{n}", "Output": output}) + "\n"
    yield json.dumps({"Action": "pass", "Package": "shop"})


def zip_bomb():
    yield from (" " * MIB for _ in range(200))


def element_bomb():
    yield "<testsuite>"
    yield from ("<a/>" * (MIB // 4) for _ in range(100))


def measure(path):
    started = time.process_time()
    result = str(asyncio.run(as_the_server_does(path.read_bytes(), *CHANGED.get(path.stem, CHANGED["junit"]))))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds = time.process_time() - started
    verdict = "met" if seconds < MOST_SECONDS and peak < MOST_MB else "MISSED"
    print(f"{path.stem:<13} {seconds:5.2f} s {peak:4.0f} MB  {verdict:<7}{result}")


async def as_the_server_does(data, path, name):
    """From the downloaded bytes to the summary, with 200 changed tests to look for."""
    changed = [ChangedTest(path.format(n), 1, name.format(n), (), True) for n in range(200)]
    api, asked = SimpleNamespace(repository=SimpleNamespace(id=1)), SummaryOf((Artifact(1, "", 0),), (), tuple(changed))
    with patch("bot.service.artifacts.download", return_value=data):
        found = await Artifacts().summary(api, asked)
    return found.detail if isinstance(found, Unreadable) else found.totals


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(measure(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as folder:
        for source in (junit, jest, trx, go, zip_bomb, element_bomb):
            path = Path(folder, f"{source.__name__}.zip")
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("report.xml", "w") as file:
                file.writelines(piece.encode() for piece in source())
            subprocess.run([sys.executable, "-m", "tests.bench.reports", path], check=True)
