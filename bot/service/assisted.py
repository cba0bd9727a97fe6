"""Finds what an agent changed in a person's pull request, which is held to the protected paths and nothing else."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.contract.model import Contract
from bot.contract.policy import Policy
from bot.contract.scope import Scope
from bot.contract.surfaces import PROTECTED
from bot.gate.entries import HeadSeen
from bot.gate.facts import Diff, Pull
from bot.gate.people import is_agent
from bot.gate.record import Record
from bot.github import diffs
from bot.github.diffs import Commit
from bot.github.errors import NotFoundError
from bot.github.repository import RepositoryApi

_AGENT_BRANCHES = ("copilot/", "claude/", "codex/", "cursor/", "devin/")
_MOST_PUSHES = 30


def shows_an_agent(record: Record, pull: Pull) -> bool:
    return pull.branch.startswith(_AGENT_BRANCHES) or any(head.by_agent for head in record.all(HeadSeen))


def unseen_pushes(
    record: Record, pull: Pull, commits: Sequence[Commit], last_head: str | None, policy: Policy
) -> list[HeadSeen]:
    """Where no delivery named the pusher, go by the commits' authors. A faked author only makes this stricter."""
    if pull.head == last_head:
        return []
    pushes = {head.sha: head for head in record.all(HeadSeen) if head.by}
    sha: str | None = pull.head
    while sha in pushes:
        sha = pushes.pop(sha).before
    # An agent may push a branch before any pull request, and leave the opening of one to a person.
    if sha == last_head and (last_head or not pull.branch.startswith(_AGENT_BRANCHES)):
        return []
    shas = [commit.sha for commit in commits]
    return [
        HeadSeen(at=pull.updated_at, source=f"authored:{each.sha}", sha=each.sha, before=each.parents[0], by_agent=True)
        for each in (commits[shas.index(last_head) + 1 :] if last_head in shas else commits)
        if each.parents and is_agent(each.author, policy)
    ]


async def protected_changes(api: RepositoryApi, record: Record, whole: Diff, policy: Policy) -> Diff | None:
    """The part of the pull request's diff that is protected and that an agent touched. None if there is none."""
    pushes = [head for head in record.all(HeadSeen) if head.by_agent and head.before]
    if not pushes:
        return None
    scope = Scope(Contract(), policy)
    suspects = {path for path in whole.blobs if PROTECTED in scope.surfaces_of(path)}
    if suspects and len(pushes) <= _MOST_PUSHES:
        touched = await asyncio.gather(*(_paths_of(api, push, suspects) for push in pushes))
        suspects &= set().union(*touched)
    files = tuple(file for file in whole.files if {file.path, file.previous} & suspects)
    return replace(whole, files=files) if files or not whole.complete else None


async def _paths_of(api: RepositoryApi, push: HeadSeen, if_unknown: set[str]) -> set[str]:
    try:
        diff = (await diffs.compare(api, push.before or "", push.sha)).diff
    except NotFoundError:
        return if_unknown
    return set(diff.blobs) if diff.complete else if_unknown
