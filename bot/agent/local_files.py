"""What the hook with no server keeps inside `.git`. Most of a call's time is imports, which a kept result spares."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bot.agent import forward
from bot.contract.surfaces import POLICY_PATH


class Workspace(NamedTuple):
    root: Path
    contract_file: Path
    contract: str

    @property
    def memory(self) -> Path:
        """What the agent has submitted. Named for the contract and the branch, so that the next task starts afresh."""
        git = Path(forward.git_folder(str(self.root)))
        task = [str(self.contract_file), self.contract, forward.where(str(self.root), False)["branch"]]
        name = f"checkpoint-{hashlib.sha256(json.dumps(task).encode()).hexdigest()[:16]}.jsonl"
        if git.is_dir():
            return git / name
        import tempfile

        return Path(tempfile.gettempdir()) / name

    def recalled(self) -> list[dict[str, str]]:
        file = self.memory
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def remember(self, item: dict[str, str]) -> None:
        with self.memory.open("a") as memory:
            memory.write(json.dumps(item) + "\n")


def policy_text(root: Path) -> str:
    file = root / POLICY_PATH
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def kept(root: Path, name: str, inputs: object) -> dict[str, Any] | None:
    """The result that was kept under this name, if it came from the same inputs."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        found = json.loads(_file(root, name).read_text("utf-8"), object_hook=_with_tuples)
        if found["key"] == _key(inputs):
            return dict(found["result"])
    return None


def keep(root: Path, name: str, inputs: object, result: dict[str, Any]) -> None:
    with suppress(OSError):
        _file(root, name).write_text(json.dumps({"key": _key(inputs), "result": result}), "utf-8")


def _file(root: Path, name: str) -> Path:
    return Path(forward.git_folder(str(root))) / f"checkpoint-{name}.json"


def _key(inputs: object) -> str:
    # Another version of Checkpoint may read the same text differently.
    return hashlib.sha256(json.dumps([inputs, Path(__file__).stat().st_mtime_ns]).encode()).hexdigest()


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
