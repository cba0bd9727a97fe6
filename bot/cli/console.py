"""The console that `lint` and `verify` print to. It is apart from `terminal`, so that `serve` does not load Rich."""

import io
import sys

from rich.console import Console


def plain_console() -> Console:
    """Nothing that it is given acts as markup."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal's encoding may lack a character
    return Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
