"""What the commands that run a user's code share: progress on standard error, and a clean end on a signal."""

import re
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from bot.cli.failure import BAD_INPUT, INTERRUPTED, WRONG_CALL
from bot.cli.terminal import printable
from bot.git.process import GitError, UsageError

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[^\t\n -~]+")


def relay(output: str) -> None:
    """The candidate's code wrote this, and must not be able to paint a verdict on the terminal."""
    lines = _COLOUR.sub("", output).replace("\r\n", "\n").replace("\r", "\n")
    typer.echo(_CONTROL.sub(lambda found: printable(found[0]), lines), err=True, nl=False)


def say(*lines: str) -> None:
    typer.echo("\n".join(map(printable, lines)), err=True)


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """By default these signals end the process at once, and would leave the worktree and its command behind."""
    heeded = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def ending_on_errors(
    fail: Callable[[str, int, bool], NoReturn], as_json: bool, unfinished: str, *own_errors: type[Exception]
) -> Iterator[None]:
    """For a command that works on a repository. `unfinished` says what an interruption leaves the user without."""
    errors: tuple[type[Exception], ...] = (GitError, OSError, *own_errors)
    try:
        with stopping_like_ctrl_c():
            yield
    except UsageError as error:
        fail(str(error), WRONG_CALL, as_json)
    except errors as error:
        fail(str(error), BAD_INPUT, as_json)
    except KeyboardInterrupt:
        fail(f"Interrupted, so {unfinished}.", INTERRUPTED, as_json)
