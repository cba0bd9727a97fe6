"""Runs a user's command, and leaves nothing of it running. All that it prints goes to standard error."""

import codecs
import math
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import typer

from bot.cli.failure import BAD_INPUT, INTERRUPTED, WRONG_CALL
from bot.cli.terminal import printable
from bot.git.process import GitError, NotFoundError
from bot.git.scratch import temporary_folder

_SECONDS_BETWEEN_READS = 0.1
_SECONDS_TO_STOP = 2
_BYTES_A_READ = 1 << 16
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[^\t\n -~]+")


def run_command(command: str, folder: Path, environment: Mapping[str, str], seconds: float = math.inf) -> int:
    """The exit code. Raises `TimeoutError` after `seconds`."""
    deadline = time.monotonic() + seconds
    # The output goes through a file: a pipe would stay open for as long as anything the command left running.
    with temporary_folder() as logs, (logs / "log").open("ab") as log, (logs / "log").open("rb") as unread:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        process = subprocess.Popen(
            [shutil.which("bash") or "sh", "-e", "-c", "--", command],
            cwd=folder,
            env={**environment, "PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_BETWEEN_READS)
                written = os.fstat(log.fileno()).st_size
                while unread.tell() < written and time.monotonic() < deadline:
                    _relay(decoder.decode(unread.read(_BYTES_A_READ)))
                if process.returncode is None and time.monotonic() >= deadline:
                    raise TimeoutError
        finally:
            _stop(process)
    # As a shell reports a death by signal.
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ends the command and whatever it started, so that nothing writes to the worktree while it is removed."""
    try:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SECONDS_TO_STOP)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        # Bounded, as a signal can leave `Popen` holding the lock that an unbounded wait needs.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_STOP)


def _relay(output: str) -> None:
    """The candidate's code wrote this, and must not be able to paint a verdict on the terminal."""
    lines = _COLOUR.sub("", output).replace("\r\n", "\n").replace("\r", "\n")
    typer.echo(_CONTROL.sub(lambda found: printable(found[0]), lines), err=True, nl=False)


def say(*lines: str) -> None:
    typer.echo("\n".join(map(printable, lines)), err=True)


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """By default these signals end the process at once, and would leave the worktree and its command behind."""
    heeded = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    for each in heeded:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in heeded:
            signal.signal(each, signal.SIG_DFL)


@contextmanager
def ending_on_errors(
    fail: Callable[[str, int, bool], NoReturn], as_json: bool, unfinished: str, *own_errors: type[Exception]
) -> Iterator[None]:
    """For a command that works on a repository. `unfinished` says what an interruption leaves the user without."""
    errors: tuple[type[Exception], ...] = (GitError, OSError, *own_errors)
    try:
        with stopping_like_ctrl_c():
            yield
    except NotFoundError as error:
        fail(str(error), WRONG_CALL, as_json)
    except errors as error:
        fail(str(error), BAD_INPUT, as_json)
    except KeyboardInterrupt:
        fail(f"Interrupted, so {unfinished}.", INTERRUPTED, as_json)
