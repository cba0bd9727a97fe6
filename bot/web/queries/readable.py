"""The repositories whose tasks one person may list and count, and a way to read them that holds up no delivery."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from bot.gate.facts import Repository
from bot.gate.people import Actor
from bot.github.errors import GitHubError
from bot.store.database import Database
from bot.store.repositories import ever_named, with_tasks
from bot.web.queries.access import Access

REPOSITORIES_AT_ONCE = 16
SECONDS_FOR_GITHUB = 4.0

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Readable:
    repositories: list[Repository]
    is_partial: bool  # GitHub did not answer in time for some others
    named: Repository | None = None  # the one of these that has, or once had, the name that was asked for


async def read(database: Database, work: Callable[[Connection], T]) -> T:
    """On a connection and a thread of its own."""

    def in_a_snapshot() -> T:
        with database.snapshot() as connection:
            return work(connection)

    return await asyncio.to_thread(in_a_snapshot)


async def readable_by(access: Access, viewer: Actor, name: str = "") -> Readable:
    """A repository of that name is asked about before the others. Answers are kept, so a reload gets further."""

    def stored(connection: Connection) -> tuple[list[Repository], list[Repository]]:
        return with_tasks(connection), ever_named(connection, name) if name else []

    known, named = await read(access.runtime.database, stored)
    in_order = sorted(known, key=lambda each: each not in named)
    answers = await answered_in_time(in_order, partial(access.can_read, viewer))
    found = next((each for each in named if answers.get(each.id)), None)
    return Readable([each for each in known if answers.get(each.id)], len(answers) < len(known), found)


async def answered_in_time(
    repositories: Sequence[Repository], ask: Callable[[Repository], Awaitable[T]]
) -> dict[int, T]:
    """The answers by repository id, less those for which GitHub failed or was too slow."""
    turns, answers = asyncio.Semaphore(REPOSITORIES_AT_ONCE), {}

    async def take_turn(repository: Repository) -> None:
        try:
            async with turns:
                answers[repository.id] = await ask(repository)
        except GitHubError as error:
            log.warning("%s is left out of a list of tasks. %s", repository.name, error)

    try:
        async with asyncio.timeout(SECONDS_FOR_GITHUB):
            await asyncio.gather(*map(take_turn, repositories))
    except TimeoutError:
        log.warning("GitHub was too slow to answer for %d repositories.", len(repositories) - len(answers))
    return answers
