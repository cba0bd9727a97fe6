"""Reads what changed between commits, past the limits of GitHub's lists."""

import asyncio
from dataclasses import dataclass

from bot.gate.facts import ChangedFile, Diff
from bot.gate.people import Actor
from bot.github import shapes
from bot.github.errors import GitHubError, NotFoundError
from bot.github.repository import RepositoryApi

# Neither list says when it is cut short, so a full one is taken to be.
COMPARE_FILES = 300
PULL_FILES = 3000


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    author: Actor


@dataclass(frozen=True)
class Comparison:
    base: str
    diff: Diff
    behind: bool
    commits: tuple[Commit, ...]  # at most 250


async def compare(api: RepositoryApi, base: str, head: str, pull: int | None = None) -> Comparison:
    """Both ends are full SHAs. `pull` is the pull request whose own file list can stand in for a huge tree."""
    raw = await api.get(f"compare/{base}...{head}", immutable=True)
    merge_base = raw["merge_base_commit"]["sha"]
    diff = Diff(merge_base, tuple(map(shapes.changed_file, raw.get("files", ()))))
    if len(diff.files) >= COMPARE_FILES or "files" not in raw:
        whole = await _from_trees(api, diff, head) or (pull and await _from_pull(api, merge_base, head, pull))
        diff = whole or Diff(merge_base, diff.files, complete=False)
    commits = tuple(
        Commit(each["sha"], tuple(parent["sha"] for parent in each["parents"]), shapes.actor(each.get("author")))
        for each in raw["commits"]
    )
    return Comparison(base, diff, raw["behind_by"] > 0, commits)


async def descends(api: RepositoryApi, base: str, head: str) -> bool | None:
    """None if `base`, which may be abbreviated, is no commit here."""
    try:
        raw = await api.get(f"compare/{base}...{head}", immutable=True)
    except NotFoundError:
        return None
    # A branch could be named like the SHA.
    return bool(raw["behind_by"] == 0 and raw["merge_base_commit"]["sha"].startswith(base))


async def _from_trees(api: RepositoryApi, listed: Diff, head: str) -> Diff | None:
    old, new = await asyncio.gather(_tree(api, listed.base), _tree(api, head))
    if old is None or new is None:
        return None
    rest = [
        ChangedFile(path, new[path][0] if path in new else None)
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path) and path not in listed.blobs
    ]
    return Diff(listed.base, (*listed.files, *rest))


async def _tree(api: RepositoryApi, sha: str) -> dict[str, tuple[str, str]] | None:
    raw = await api.get(f"git/trees/{sha}", {"recursive": "1"}, immutable=True)
    entries = {entry["path"]: (entry["sha"], entry["mode"]) for entry in raw["tree"] if entry["type"] != "tree"}
    return None if raw["truncated"] else entries


async def _from_pull(api: RepositoryApi, merge_base: str, head: str, number: int) -> Diff:
    files = tuple(map(shapes.changed_file, await api.get_all(f"pulls/{number}/files")))
    after = await api.get(f"pulls/{number}")
    if after["head"]["sha"] != head:
        raise GitHubError("The pull request moved while its files were being read.")
    return Diff(merge_base, files, complete=len(files) == after["changed_files"] and len(files) < PULL_FILES)
