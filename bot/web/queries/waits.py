"""Whom a task is waiting for, given who can still act in its repository."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.contract.ordered import union
from bot.gate.facts import Repository
from bot.gate.people import Permission
from bot.gate.rules.approval import REVIEW_NEEDED
from bot.gate.verdict import GREEN
from bot.store.subjects import SubjectRow
from bot.web.queries.access import Access

_MET_BY_A_REVIEW = (REVIEW_NEEDED, "approval.accept_needed")


@dataclass(frozen=True)
class Wait:
    """Any one of these people will do. With none it is anyone with write access, or for owners' matters an admin."""

    people: tuple[str, ...] = ()
    is_for_owners: bool = False
    barred: str | None = None
    is_review_request: bool = False  # it falls to nobody else

    def asks(self, permission: Permission) -> bool:
        """An admin may decide anything, but is waited for only where any writer would be, or nobody else can."""
        if permission.role == "none" or permission.login.lower() == (self.barred or "").lower():
            return False
        if self.is_for_owners and not self.people:
            return permission.role == "admin"
        return replace(permission, role="write").is_among(self.people)


def waits_of(row: SubjectRow) -> tuple[Wait, ...]:
    report, reviewers = row.cached.report, row.cached.reviewers
    if row.outcome in GREEN:
        return (Wait(reviewers, is_review_request=True),)
    if row.outcome not in ("blocked", "failed"):
        return ()
    if report is None:
        return (Wait(),)
    waits = []
    for line in report.having("blocked"):
        barred = line.barred if line.barred not in line.people else None
        waits.append(Wait(line.people, line.is_for_owners, barred))
        if line.code in _MET_BY_A_REVIEW and line.people and not line.is_for_owners:
            others = tuple(name for name in reviewers if name not in (*line.people, barred))
            waits.append(Wait(others, barred=barred, is_review_request=True))
    return tuple(waits)


def named_in(waits: Sequence[Wait]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The logins, and the teams."""
    names = union(wait.people for wait in waits)
    return tuple(name for name in names if "/" not in name), tuple(name for name in names if "/" in name)


async def without_write_access(access: Access, repository: Repository, logins: Sequence[str]) -> set[str]:
    permissions = await asyncio.gather(*(access.permission(login, repository) for login in logins))
    return {each.login for each in permissions if each.role == "none"}


def leaving_out(waits: Sequence[Wait], logins: set[str]) -> tuple[Wait, ...]:
    left = (replace(wait, people=tuple(name for name in wait.people if name not in logins)) for wait in waits)
    return tuple(dict.fromkeys(wait for wait in left if wait.people or not wait.is_review_request))
