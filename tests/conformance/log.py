"""The log of exchanges: one file of JSON lines for each test process."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.sandbox.recording import Recorder

VARIABLE = "CONFORMANCE_LOG"


def recorder() -> Recorder | None:
    """For `Sandbox(..., recorder=recorder())`. None unless the environment names a folder."""
    if not os.environ.get(VARIABLE):
        return None
    folder = Path(os.environ[VARIABLE])
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{os.getpid()}.jsonl"

    def append(record: dict[str, Any]) -> None:
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record | {"test": test}) + "\n")

    return append


def read_log(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            yield from map(json.loads, file)
