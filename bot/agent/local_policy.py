"""The checkout's policy. Checking it takes as long as all the rest of a hook call, so the result is kept in `.git`."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bot.agent import forward
from bot.contract.policy import POLICY_PATH, Policy, read_policy


def policy_in(root: Path) -> Policy:
    if not (file := root / POLICY_PATH).is_file():
        return Policy()
    text = file.read_text("utf-8", "replace")
    cache = Path(forward.git_folder(str(root))) / "checkpoint-policy.json"
    # Another version of Checkpoint may read the same text differently.
    key = [text, Path(__file__).stat().st_mtime_ns]
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(cache.read_text("utf-8"), object_hook=_with_tuples)
        if list(kept["key"]) == key:
            return Policy(**kept["policy"])
    policy = read_policy(text).policy
    with suppress(OSError):
        cache.write_text(json.dumps({"key": key, "policy": asdict(policy)}), "utf-8")
    return policy


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
