"""Records how a pull request ended, without calling a clean merge a bypass because the ledger is behind."""

from datetime import datetime

from bot.contract.policy import Policy
from bot.gate import scene
from bot.gate.entries import Judged
from bot.gate.facts import Pull
from bot.gate.record import Record
from bot.github.ci import own_green_at
from bot.github.repository import RepositoryApi
from bot.report.check import OVERRIDDEN


async def note_closing(
    api: RepositoryApi, record: Record, pull: Pull, policy: Policy, now: datetime, *, is_gated: bool
) -> Record:
    noted = scene.note_closing(record, pull, policy, now)
    if noted is record or not (is_gated and noted.closed and noted.closed.outcome == "bypassed"):
        return noted
    # A restore loses the verdicts since its backup. Only a check that is newer than the ledger can be one of those.
    green, last = await own_green_at(api, pull, noted.closed.at), record.last(Judged)
    if green is None or (last and last.at >= green[0]):
        return noted
    at, title = green
    lost = Judged(
        at=at, sha=pull.head, outcome="overridden" if OVERRIDDEN in title else "passed", contract="", findings=()
    )
    return scene.note_closing(record.plus([lost]), pull, policy, now)
