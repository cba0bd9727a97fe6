"""There is a change to judge."""

from collections.abc import Iterator

from bot.gate.case import Case
from bot.gate.findings import Finding, blocked, met
from bot.gate.rules import Rule


def check(case: Case) -> Iterator[Finding]:
    if case.diff.files:
        yield met("candidate.exists", proof="verified", count=len(case.diff.files))
    else:
        yield blocked("candidate.empty")


RULE = Rule("candidate", check, order=80, stage="Work", waits_for_agent=True)
