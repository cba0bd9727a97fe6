"""Runs git."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bot.contract.frozen import Frozen

OLDEST_VERSION = (2, 32)  # the first that can be told to skip the user's configuration
# What `git rev-parse --local-env-vars` lists, less the configuration.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)


class GitError(Exception):
    """Git cannot give a sure answer. The message is one line, for the user."""


class UsageError(GitError):
    """The command was called wrongly, as with a repository or a revision that is not there."""


class Git(Frozen):
    folder: Path
    environment: Mapping[str, str]
    settings: tuple[str, ...] = ()

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        options = [word for setting in self.settings for word in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", *options, *arguments],
                cwd=self.folder,
                env={**self.environment, "LC_ALL": "C"},
                input=stdin,
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise UsageError(f"Cannot run git: {error.strerror}. Install it, and put it on the PATH.") from error

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            raise failure(arguments[0], done)
        return done.stdout

    def text(self, *arguments: str) -> str:
        return decode(self.output(*arguments)).removesuffix("\n")

    def fields(self, *arguments: str) -> list[str]:
        """For a command whose output is NUL-terminated."""
        return decode(self.output(*arguments)).split("\0")[:-1]

    def lookup(self, *arguments: str) -> str | None:
        """For a command that fails when there is no answer."""
        done = self.attempt(*arguments)
        return None if done.returncode else decode(done.stdout).removesuffix("\n")

    def require_version(self) -> None:
        found = re.search(r"(\d+)\.(\d+)", self.text("version"))
        if found and (int(found[1]), int(found[2])) < OLDEST_VERSION:
            raise GitError(f"Git {found[0]} is too old. Install {OLDEST_VERSION[0]}.{OLDEST_VERSION[1]} or newer.")


def decode(data: bytes) -> str:
    """A file's name need not be UTF-8, and two names must never decode alike."""
    return data.decode("utf-8", "surrogateescape")


def failure(command: str, done: subprocess.CompletedProcess[bytes]) -> GitError:
    return GitError(f"git {command} failed: {complaint(done)}")


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = decode(done.stderr).splitlines()
    fatal = (line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: ")))
    return next(fatal, lines[0] if lines else f"exit {done.returncode}")


def outside_any_repository() -> dict[str, str]:
    """The environment, less what points git at a repository. Git sets those variables for its hooks."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
