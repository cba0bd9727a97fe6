"""Reads what changed between commits, past the limits of GitHub's lists."""

import asyncio

from bot.gate.facts import ChangedFile, Comparison, Diff
from bot.gate.observations import BranchMoved
from bot.github import shapes
from bot.github.errors import GitHubError, if_found
from bot.github.repository import RepositoryApi

# Neither list says when it is cut short, so a full one is taken to be.
COMPARE_FILES = 300
PULL_FILES = 3000
_SUBMODULE = "160000"  # its mode in a tree


async def compare(api: RepositoryApi, base: str, head: str, pull: int | None = None) -> Comparison:
    """Both ends are full SHAs. `pull` is the pull request whose own file list can stand in for a huge tree."""
    raw = await api.get(f"compare/{base}...{head}", immutable=True)
    merge_base = raw["merge_base_commit"]["sha"]
    diff = Diff(merge_base, tuple(map(shapes.changed_file, raw.get("files", ()))))
    if len(diff.files) >= COMPARE_FILES or "files" not in raw:
        whole = await _from_trees(api, diff, head) or (pull and await _from_pull(api, merge_base, head, pull))
        diff = whole or Diff(merge_base, diff.files, complete=False)
    return Comparison(diff, raw["behind_by"] > 0, tuple(map(shapes.commit, raw["commits"])))


async def paths_between(api: RepositoryApi, base: str, head: str) -> frozenset[str] | None:
    """None if they cannot all be listed, as after a force push."""
    found = await if_found(compare(api, base, head))
    return frozenset(found.diff.blobs) if found and found.diff.complete else None


async def branch_move(api: RepositoryApi, old: str, new: str) -> BranchMoved:
    """What the pushes between two tips of a branch come to."""
    comparison = await compare(api, old, new)
    is_whole = comparison.diff.complete and not comparison.behind
    return BranchMoved(paths=tuple(comparison.diff.blobs) if is_whole else None)


async def descends(api: RepositoryApi, base: str, head: str) -> bool | None:
    """None if `base`, which may be abbreviated, is no commit here."""
    if (raw := await api.find(f"compare/{base}...{head}", immutable=True)) is None:
        return None
    # A branch could be named like the SHA.
    return bool(raw["behind_by"] == 0 and raw["merge_base_commit"]["sha"].startswith(base))


async def blobs_at(api: RepositoryApi, commit: str) -> dict[str, str] | None:
    """By path. None if GitHub will not list them all."""
    tree = await _tree(api, commit)
    return None if tree is None else {path: blob for path, (blob, _) in tree.items()}


async def _from_trees(api: RepositoryApi, listed: Diff, head: str) -> Diff | None:
    old, new = await asyncio.gather(_tree(api, listed.base), _tree(api, head))
    if old is None or new is None:
        return None
    rest = [
        ChangedFile(path, new[path][0] if path in new else None, patch=_submodule_patch(old.get(path), new.get(path)))
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path) and path not in listed.blobs
    ]
    return Diff(listed.base, (*listed.files, *rest))


def _submodule_patch(old: tuple[str, str] | None, new: tuple[str, str] | None) -> str | None:
    ends = (("-", old), ("+", new))
    return "\n".join(f"{sign}Subproject commit {end[0]}" for sign, end in ends if end and end[1] == _SUBMODULE) or None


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
