"""Keeps the parsing of long texts off the event loop.

The largest hostile body takes seconds to read, and GitHub gives up on a delivery after ten.
"""

import asyncio
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from bot.gate.entries import Written
from bot.gate.observations import Conversation
from bot.gate.reconcile import History
from bot.gate.record import Record, Task
from bot.gate.snapshot import Snapshot

# Below this, even the slowest text is read in a moment, and a thread would cost more than it saves.
MOST_CHARACTERS_ON_THE_LOOP = 8 * 1024

P = ParamSpec("P")
T = TypeVar("T")


async def parsing(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Contracts and evidence are cached once read, so later uses of the same text are quick."""
    if _characters(args) <= MOST_CHARACTERS_ON_THE_LOOP:
        return work(*args, **kwargs)
    return await asyncio.to_thread(work, *args, **kwargs)


def _characters(value: object) -> int:
    match value:
        case str():
            return len(value)
        case list() | tuple():
            return sum(map(_characters, value))
        case Snapshot():
            return _characters([value.subject, *value.answers.values()])
        case History():
            return _characters(value.record)
        case Conversation():
            return _characters(value.others)
        case Task():
            return _characters(value.lineage)
        case Record():
            return _characters(value.all(Written))
    return len(getattr(value, "body", "")) + len(getattr(value, "before", None) or "")
