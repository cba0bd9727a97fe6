"""What merge groups have shown of a pull request's commit, and what a person has excused them."""

from bot.gate.entries import Decided, GroupSeen
from bot.gate.record import Record


def last_group(record: Record, head: str) -> GroupSeen | None:
    return next((each for each in reversed(record.all(GroupSeen)) if each.sha == head), None)


def excused_by(approval: Decided | None, record: Record) -> set[str]:
    """`approve ci` covers what the comment showed as not run in a group."""
    shown = [each for each in record.all(GroupSeen) if approval and each.sha == approval.sha and each.at <= approval.at]
    return {name for each in shown for name in each.not_run}
