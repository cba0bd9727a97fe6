"""Every changed path is allowed, and none is forbidden."""

from collections.abc import Iterator

from bot.gate.case import Case
from bot.gate.checkpoints import EXPANSION
from bot.gate.findings import Finding, blocked, met
from bot.gate.ordered import union


def unlisted_files(case: Case) -> Iterator[Finding]:
    if not case.diff.complete:
        yield blocked("scope.incomplete", asks=EXPANSION)


def check(case: Case) -> Iterator[Finding]:
    yield from unlisted_files(case)
    # Surfaces belong to the `protected` rule.
    strays = [status for status in case.paths if status.ruling.fate != "allowed"]
    ordinary = [status for status in strays if not status.ruling.surface]
    outside = [status.path for status in ordinary if status.is_breach and status.ruling.fate == "outside"]
    forbidden = [status for status in ordinary if status.is_breach and status.ruling.fate == "forbidden"]
    allowed = next((layer.allowed for layer in case.terms.layers if layer.allowed), ())
    if forbidden:
        yield blocked(
            "scope.forbidden",
            asks=EXPANSION,
            paths=[status.path for status in forbidden],
            patterns=union([status.ruling.pattern] for status in forbidden),
            allowed_at=next(filter(None, (status.was_allowed_at for status in forbidden)), None),
        )
    if outside:
        narrowed = [layer.allowed for layer in case.terms.layers[1:] if layer.allowed not in ((), allowed)]
        yield blocked("scope.outside", asks=EXPANSION, paths=outside, allowed=allowed, narrowed=narrowed[:1])
    if granted := [status for status in ordinary if status.allowed_by]:
        people = union([status.allowed_by.by.login] for status in granted if status.allowed_by)
        yield met("scope.widened", proof="attested", paths=[status.path for status in granted], by=people)
    elif case.diff.complete and not (outside or forbidden) and (count := len(case.paths) - len(strays)):
        yield met("scope.within", proof="verified", count=count, allowed=allowed)
