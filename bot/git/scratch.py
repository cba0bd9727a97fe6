"""Temporary repositories that borrow the user's objects, and none of their configuration, attributes or hooks."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.git.process import Git
from bot.git.repository import LocalRepository

_NO_CONFIGURATION = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
# GitHub merges a file that was added to a folder which the other side renamed. Git alone calls that a conflict.
_SETTINGS = (f"core.attributesFile={os.devnull}", "merge.directoryRenames=false")


@contextmanager
def temporary_folder() -> Iterator[Path]:
    folder = TemporaryDirectory(prefix="checkpoint-", ignore_cleanup_errors=True)
    try:
        yield Path(folder.name).resolve()
    finally:
        # An impatient second Ctrl-C must not leave half of it behind.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
        try:
            folder.cleanup()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def borrow(source: LocalRepository, folder: Path) -> Git:
    """Make `folder` a repository with no refs, that reads the source's objects and writes only its own."""
    inherited = {name: value for name, value in os.environ.items() if name == "GIT_EXEC_PATH" or name[:4] != "GIT_"}
    git = Git(folder, inherited | _NO_CONFIGURATION, _SETTINGS)
    object_format = source.git.text("rev-parse", "--show-object-format")
    git.output("init", "--quiet", "--template=", f"--object-format={object_format}")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(source.path_of("objects")) + b"\n")
    if (shallow := source.path_of("shallow")).exists():
        shutil.copyfile(shallow, folder / ".git/shallow")
    return git
