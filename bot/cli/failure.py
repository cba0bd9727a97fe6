"""Ends a command with one line, or with one JSON object."""

import json
from collections.abc import Callable
from typing import NoReturn

import typer

from bot.cli.terminal import printable
from bot.cli.text_input import NotTextError, read_text

BAD_INPUT = 1
WRONG_CALL = 2
INTERRUPTED = 130


def fail(message: str, exit_code: int, as_json: bool = False) -> NoReturn:
    if as_json:
        typer.echo(json.dumps({"ok": False, "problems": [message]}, indent=2))
    else:
        typer.echo(f"checkpoint: {printable(message)}", err=True)
    raise typer.Exit(exit_code)


def text_or_fail(file: str, fail_with: Callable[[str, int, bool], NoReturn], as_json: bool) -> str:
    """`fail_with` is the command's own way to end, as each has its own JSON shape."""
    try:
        return read_text(file)
    except OSError as error:
        fail_with(f"Cannot read {file}: {error.strerror or error}.", WRONG_CALL, as_json)
    except NotTextError as error:
        fail_with(f"Cannot read {file}. {error}", BAD_INPUT, as_json)
