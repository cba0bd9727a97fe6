"""There is a change to judge."""

from collections.abc import Iterator

from bot.gate.case import Case
from bot.gate.findings import Finding, blocked, met


def check(case: Case) -> Iterator[Finding]:
    if case.diff.files:
        yield met("candidate.exists", proof="verified", count=len(case.diff.files))
    else:
        yield blocked("candidate.empty")
