"""The policy of a local checkout. Its last reading is kept in `.git`, as loading pydantic doubles the hook's time."""

import pickle
from contextlib import suppress
from pathlib import Path

from bot import __version__
from bot.agent.forward import git_folder
from bot.contract.policy import PolicyReading, model, read_policy
from bot.contract.surfaces import POLICY_PATH

_KEPT_CLASSES = ("Policy", "SurfacePolicy", "HygienePolicy", "EnvironmentPolicy", "NamedCheck")


class _PolicyUnpickler(pickle.Unpickler):
    def find_class(self, _module: str, name: str) -> object:
        """The agent can write the file, so it may name nothing that runs code."""
        if name not in _KEPT_CLASSES:
            raise pickle.UnpicklingError(name)
        return getattr(model, name)


def policy_text(root: Path) -> str:
    file = root / POLICY_PATH
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def read_policy_in(root: Path) -> PolicyReading:
    if not (text := policy_text(root)):
        return PolicyReading()
    kept = Path(git_folder(str(root))) / "checkpoint-policy"
    # Whatever is wrong with the kept reading, the file itself can still be read.
    with suppress(Exception), kept.open("rb") as stream:
        source, policy, keys = _PolicyUnpickler(stream).load()
        if source == (__version__, text):
            return PolicyReading(policy, keys=keys)
    if not (reading := read_policy(text)).errors:
        with suppress(OSError):
            kept.write_bytes(pickle.dumps(((__version__, text), reading.policy, reading.keys)))
    return reading
