"""No protected path or guarded surface changed without its approval."""

from collections import defaultdict
from collections.abc import Iterator

from bot.contract.ordered import union
from bot.contract.surfaces import PROTECTED
from bot.gate.case import Case
from bot.gate.findings import Finding, blocked, met
from bot.gate.rules import Rule
from bot.gate.state.allowances import PathStatus


def check(case: Case) -> Iterator[Finding]:
    guarded = [status for status in case.paths if status.ruling.fate != "allowed" and status.ruling.surface]
    breaches: dict[tuple[str | None, tuple[str, ...]], list[PathStatus]] = defaultdict(list)
    for status in guarded:
        if status.is_breach:
            breaches[status.ruling.surface, status.owners].append(status)
    for (surface, owners), found in breaches.items():
        yield blocked(
            "protected.path" if surface == PROTECTED else "protected.surface",
            asks=f"surface:{surface}",
            paths=[status.path for status in found],
            owners=owners,
            surface=surface,
            allowed_at=next(filter(None, (status.was_allowed_at for status in found)), None),
        )
    grants = {status.path: status.allowed_by for status in guarded if status.allowed_by}
    if grants:
        people = union([grant.by.login] for grant in grants.values())
        carried = [grant.sha for grant in grants.values() if grant.sha != case.pull.head]
        yield met(
            "protected.allowed", proof="attested", paths=list(grants), by=people, carried=next(iter(carried), None)
        )
    elif not breaches:
        yield met("protected.untouched")


RULE = Rule("protected", check, order=100, stage="Scope", if_assisted=check)
