"""Asks GitHub to send again the deliveries that never came in. It never does so by itself."""

import logging
from datetime import datetime, timedelta

from bot.github import listings
from bot.github.errors import GitHubError
from bot.github.listings import DeliveryAttempt
from bot.github.webhooks import is_read
from bot.service import logs
from bot.service.runtime import Runtime
from bot.store.queue import deliveries
from bot.store.queue.deliveries import Asked

MOST_PAGES = 50
# A write costs 5 of the 900 points that an endpoint allows in a minute.
MOST_AT_ONCE = 150
QUICK_TRIES, MOST_TRIES = 8, 30
BETWEEN_SLOW_TRIES = timedelta(hours=1)
OVERLAP = timedelta(minutes=10)  # for an attempt that is listed late, and for the two clocks
# We have read these and refused them, and would again.
_REFUSED = (400, 413)
# The sweep can read back nearly all that these tell, so they go last.
_REPLACEABLE = ("check_run", "check_suite", "workflow_run", "status", "push")

log = logging.getLogger(__name__)


async def ask_for_redeliveries(runtime: Runtime) -> int:
    """Returns how many were asked for."""
    newest: dict[str, DeliveryAttempt] = {}
    wanted: list[tuple[DeliveryAttempt, int]] = []
    began, must_read_again = runtime.now(), False
    async for page in listings.failed_attempts(runtime.github, MOST_PAGES, runtime.deliveries_read.at):
        guids = [attempt.guid for attempt in page if newest.setdefault(attempt.guid, attempt) is attempt]
        missing = await runtime.database.run(deliveries.not_stored, guids) if guids else {}
        wanted += [
            (newest[guid], asked.tries if asked else 0)
            for guid, asked in missing.items()
            if _is_worth_asking(newest[guid], asked, runtime.now())
        ]
        must_read_again |= any(
            not newest[guid].is_listed_as_failure and _is_worth_asking(newest[guid], asked, began + BETWEEN_SLOW_TRIES)
            for guid, asked in missing.items()
        )
    if not must_read_again:
        runtime.deliveries_read.at = began - OVERLAP
    wanted.sort(key=lambda pair: (pair[1], pair[0].event in _REPLACEABLE, pair[0].id))
    for attempt, tries in wanted[:MOST_AT_ONCE]:
        with logs.about(delivery=attempt.guid):
            await _ask(runtime, attempt)
        await runtime.database.run(deliveries.note_asked, attempt.guid, Asked(attempt.id, tries + 1, runtime.now()))
    return min(len(wanted), MOST_AT_ONCE)


def _is_worth_asking(attempt: DeliveryAttempt, asked: Asked | None, now: datetime) -> bool:
    if not is_read(attempt.event) or attempt.code in _REFUSED:
        return False
    if asked is None:
        return True
    # With no newer failure it came in, and was not stored because it bears on nothing.
    has_failed_again = attempt.id != asked.attempt
    is_rested = asked.tries < QUICK_TRIES or now >= asked.at + BETWEEN_SLOW_TRIES
    return has_failed_again and is_rested and asked.tries < MOST_TRIES


async def _ask(runtime: Runtime, attempt: DeliveryAttempt) -> None:
    try:
        await listings.redeliver(runtime.github, attempt)
    except GitHubError as error:
        if not error.blames_the_request:
            raise
        log.warning("GitHub will not send this delivery again: %s", error)
    else:
        runtime.metrics.redeliveries.inc()
        log.info("Asked GitHub to send a failed %s delivery again.", attempt.event)
