"""Reconciles one installation: learns which repositories it reaches, and has each of them swept."""

import logging
from datetime import datetime

from sqlalchemy import Connection

from bot.gate.facts import Repository
from bot.gate.record import Subject
from bot.github.listings import reachable_repositories
from bot.service.runtime import Runtime
from bot.store import repositories
from bot.store.queue import inbox, sweeps
from bot.store.queue.inbox import InboxJob

log = logging.getLogger(__name__)


async def reconcile_installation(runtime: Runtime, job: InboxJob) -> None:
    reachable = await reachable_repositories(runtime.github, job.installation)
    if lost := await runtime.database.run(_save, job, reachable, runtime.now()):
        log.warning("Work stops on repositories that the App can no longer reach: %s", lost)


def _save(connection: Connection, job: InboxJob, reachable: list[Repository], now: datetime) -> list[int]:
    """Returns the repositories that have just gone out of reach."""
    for repository in reachable:
        repositories.refresh(connection, repository)
        sweeps.set_reach(connection, repository.id, True, now)
        inbox.unpark(connection, repository, now)
        inbox.schedule(connection, Subject("repository", repository.id, "sweep"), job.installation, now, now)
    if any(message.delivery for message in job.messages):
        # An admin changed something, perhaps the very permission that was missing.
        inbox.retry_now(connection, job.installation, now)
    known = {repository.id for repository in repositories.of_installation(connection, job.installation)}
    gone = sorted(known - {repository.id for repository in reachable})
    return [repository for repository in gone if sweeps.set_reach(connection, repository, False, now)]
