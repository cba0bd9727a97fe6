"""A change to a protected path is shown to the reviewer. One that gains privilege, or is declared, needs `allow`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from bot.contract.frozen import Frozen
from bot.contract.ordered import union
from bot.contract.surfaces import PROTECTED
from bot.gate.case import Case
from bot.gate.entries import CodeOwnersSeen
from bot.gate.findings import Finding, blocked, met, review_item
from bot.gate.rules import Rule
from bot.gate.rules.approval import owner_groups
from bot.gate.state.allowances import PathStatus
from bot.workflows.privileges import WorkflowEdit


class ProtectedChange(Frozen):
    path: str
    edit: WorkflowEdit | None  # None unless it is a workflow that is still there


def check(case: Case) -> Iterator[Finding]:
    guarded = [status for status in case.paths if status.ruling.fate != "allowed" and status.ruling.surface]
    breaches: dict[tuple[bool, str | None, tuple[str, ...]], list[PathStatus]] = defaultdict(list)
    for status in guarded:
        if status.is_breach:
            breaches[_needs_only_review(case, status), status.ruling.surface, status.owners].append(status)
    for (is_item, surface, owners), found in breaches.items():
        paths, about = [status.path for status in found], _about(case, found)
        if is_item:
            # Where only some may accept, a code owner who is not among them can still `allow`.
            offers_allow = bool(owners) and any(owner_groups(case))
            yield review_item("protected.changed", paths=paths, owners=owners, offers_allow=offers_allow, **about)
        else:
            code = "protected.path" if surface == PROTECTED else "protected.surface"
            yield blocked(code, asks=f"surface:{surface}", paths=paths, owners=owners, surface=surface, **about)
    grants = {status.path: status.allowed_by for status in guarded if status.allowed_by}
    if grants:
        people = union([grant.by.login] for grant in grants.values())
        carried = [grant.sha for grant in grants.values() if grant.sha != case.pull.head]
        yield met(
            "protected.allowed", proof="attested", paths=list(grants), by=people, carried=next(iter(carried), None)
        )
    elif not breaches:
        yield met("protected.untouched")


def _needs_only_review(case: Case, status: PathStatus) -> bool:
    edit = case.workflow_edits.get(status.path)
    return status.ruling.needs_only_review and (edit is None or (edit.is_readable and not edit.gains))


def _about(case: Case, found: Sequence[PathStatus]) -> dict[str, Any]:
    seen = case.record.last(CodeOwnersSeen) if case.policy.code_owners else None
    return {
        "changes": [ProtectedChange(status.path, case.workflow_edits.get(status.path)) for status in found],
        "allowed_at": next(filter(None, (status.was_allowed_at for status in found)), None),
        "unable": union(seen.unable.get(status.path, ()) for status in found) if seen else (),
    }


RULE = Rule("protected", check, order=100, stage="Scope", if_assisted=check)
