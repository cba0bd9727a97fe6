"""Reads a text file that a command is given."""

import codecs
import sys
from pathlib import Path

from bot.contract.text import MAX_TEXT_BYTES

# Enough to see that a text is too large, in any encoding, without reading an endless one.
_MAX_BYTES_READ = 2 * MAX_TEXT_BYTES + 8


class NotTextError(Exception):
    pass


def read_text(file: str) -> str:
    """A file, or standard input for `-`, however an editor saved it. Raises `OSError` and `NotTextError`."""
    if file == "-":
        data = sys.stdin.buffer.read(_MAX_BYTES_READ)
    else:
        with Path(file).open("rb") as stream:
            data = stream.read(_MAX_BYTES_READ)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if b"\0" in data:
        raise NotTextError("This is not a text file. Save it as UTF-8.")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
