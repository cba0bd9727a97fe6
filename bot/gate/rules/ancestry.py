"""The candidate descends from the base that the contract declares."""

from collections.abc import Iterator

from bot.gate.case import Case
from bot.gate.findings import Finding, blocked, met


def check(case: Case) -> Iterator[Finding]:
    for base in case.terms.values("base"):
        drop = case.terms.digest_to_drop("base", base)
        descends = case.descends.get(base)
        if descends:
            yield met("ancestry.descends", proof="verified", base=base)
        else:
            code = "ancestry.unknown" if descends is None else "ancestry.unrelated"
            yield blocked(code, asks="ancestry", base=base, actual=case.diff.base, drop=drop)
