"""The settings that the web set-up obtained, in a file that its owner alone can read."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

CREDENTIALS_FILE = "credentials.json"


def read_credentials(folder: Path) -> dict[str, str]:
    """Empty if there are none. Raises `OSError`, or `ValueError` if the file is damaged."""
    try:
        stored = json.loads((folder / CREDENTIALS_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    if not isinstance(stored, dict):
        raise ValueError("it does not hold a JSON object")
    return {name: str(value) for name, value in stored.items() if value}


def check_writable(folder: Path) -> None:
    """Raises `OSError`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def write_credentials(folder: Path, values: Mapping[str, str]) -> None:
    """All or nothing, and on disk before it returns: GitHub hands the key over only once."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file has mode 0600 from the moment it exists.
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=".credentials-")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            json.dump(dict(values), file, indent=2)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(folder / CREDENTIALS_FILE)
    finally:
        Path(name).unlink(missing_ok=True)
