"""Finds what an agent changed in a person's pull request, which is held to the protected paths and nothing else."""

from collections.abc import Sequence
from dataclasses import replace

from bot.contract.model import Contract
from bot.contract.policy import Policy
from bot.contract.scope import Scope
from bot.contract.surfaces import PROTECTED
from bot.gate.entries import HeadSeen
from bot.gate.facts import Commit, Diff, Pull
from bot.gate.people import is_agent
from bot.gate.reads import PushedPaths
from bot.gate.record import Record
from bot.gate.snapshot import Snapshot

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


def protected_changes(record: Record, whole: Diff, snapshot: Snapshot[Pull]) -> Diff | None:
    """The part of the pull request's diff that is protected and that an agent touched. None if there is none."""
    pushes = [PushedPaths(head.before, head.sha) for head in record.all(HeadSeen) if head.by_agent and head.before]
    if not pushes:
        return None
    scope = Scope(Contract(), snapshot.policy)
    protected = {path for path in whole.blobs if PROTECTED in scope.surfaces_of(path)}
    if protected and len(pushes) <= _MOST_PUSHES:
        snapshot.require(pushes)
        protected &= set().union(*(protected if (paths := snapshot[push]) is None else paths for push in pushes))
    files = tuple(file for file in whole.files if {file.path, file.previous} & protected)
    return replace(whole, files=files) if files or not whole.complete else None
