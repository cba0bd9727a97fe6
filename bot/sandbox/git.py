"""A bare git repository.

Objects and refs are written straight in git's loose format, since a process per commit would dominate a test run.
Git itself computes diffs, renames and content merges from them. Nothing is written until its folder is first needed, so
a thousand idle repositories cost no disk.
"""

import hashlib
import os
import subprocess
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from bot.sandbox.diff import DIFF_OPTIONS, FileChange, parse_diff


@dataclass(frozen=True)
class Submodule:
    """In place of a file's content: a gitlink to that commit of another repository."""

    sha: str


Files = Mapping[str, str | bytes | Submodule | None]
"""Path to new content. None deletes the file."""

Snapshot = dict[str, str]
"""Path to blob SHA, for every file in a commit."""

# Tree SHAs fix the answer, so every repository in the process shares it.
_DIFFS: dict[tuple[str | None, str], list[FileChange]] = {}


@dataclass(frozen=True)
class Identity:
    name: str
    email: str


@dataclass(frozen=True, eq=False)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    message: str
    author: Identity
    committer: Identity
    date: datetime
    authored: datetime
    files: Snapshot
    order: int
    """Position in the order of writing, so a parent always sorts before its child whatever the dates say."""


@dataclass(frozen=True)
class TreeEntry:
    name: str
    sha: str
    is_folder: bool


class GitRepository:
    def __init__(self, folder: Path, default_branch: str) -> None:
        self.commits: dict[str, Commit] = {}
        self.trees: dict[str, list[TreeEntry]] = {}
        self.blobs: dict[str, bytes] = {}
        self.gitlinks: set[str] = set()
        self.branches: dict[str, str] = {}
        self._merges: dict[tuple[str, str], Snapshot | None] = {}
        self._folder = folder
        self._unwritten: dict[str, bytes] | None = {
            "HEAD": f"ref: refs/heads/{default_branch}\n".encode(),
            "config": b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n",
        }

    @property
    def folder(self) -> Path:
        self.write_out()
        return self._folder

    def write_out(self) -> None:
        """Puts the repository on disk, and keeps it up to date there from now on."""
        unwritten, self._unwritten = self._unwritten, None
        for name, data in (unwritten or {}).items():
            self._save(name, data)

    def set_branch(self, name: str, sha: str | None) -> None:
        if sha is not None:
            self.branches[name] = sha
            self._save(f"refs/heads/{name}", f"{sha}\n".encode())
            return
        del self.branches[name]
        (self.folder / "refs/heads" / name).unlink()

    def resolve(self, ref: str) -> Commit | None:
        """The commit that a branch name, a SHA or an unambiguous prefix names."""
        name = ref.removeprefix("refs/").removeprefix("heads/")
        if commit := self.commits.get(self.branches.get(name, ref)):
            return commit
        matches = [commit for sha, commit in self.commits.items() if len(ref) >= 7 and sha.startswith(ref)]
        return matches[0] if len(matches) == 1 else None

    def edited(self, base: str | None, files: Files, renames: Mapping[str, str] | None = None) -> Snapshot:
        snapshot = dict(self.commits[base].files) if base else {}
        for old, new in (renames or {}).items():
            snapshot[new] = snapshot.pop(old)
        for path, content in files.items():
            if content is None:
                del snapshot[path]
            elif isinstance(content, Submodule):
                snapshot[path] = content.sha
                self.gitlinks.add(content.sha)
            else:
                data = content.encode() if isinstance(content, str) else content
                snapshot[path] = self._write("blob", data)
                self.blobs[snapshot[path]] = data
        return snapshot

    def commit(
        self,
        files: Snapshot,
        parents: Sequence[str],
        message: str,
        author: Identity,
        date: datetime,
        committer: Identity | None = None,
        authored: datetime | None = None,
    ) -> Commit:
        committer, authored = committer or author, authored or date
        tree = self._write_tree(files)
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        for role, who, when in (("author", author, authored), ("committer", committer, date)):
            lines.append(f"{role} {who.name} <{who.email}> {int(when.timestamp())} +0000")
        sha = self._write("commit", "\n".join([*lines, "", message, ""]).encode())
        commit = Commit(sha, tree, tuple(parents), message, author, committer, date, authored, files, len(self.commits))
        return self.commits.setdefault(sha, commit)

    def ancestors(self, sha: str) -> set[str]:
        """The commit and everything it descends from."""
        found: set[str] = set()
        waiting = [sha]
        while waiting:
            if (current := waiting.pop()) not in found:
                found.add(current)
                waiting.extend(self.commits[current].parents)
        return found

    def merge_base(self, one: str, other: str) -> str | None:
        common = self.ancestors(one) & self.ancestors(other)
        return max(common, key=lambda sha: self.commits[sha].order, default=None)

    def between(self, base: str | None, head: str) -> list[Commit]:
        """`git log base..head`, oldest first."""
        shas = self.ancestors(head) - (self.ancestors(base) if base else set())
        return sorted((self.commits[sha] for sha in shas), key=lambda commit: commit.order)

    def diff(self, base: str | None, head: str) -> list[FileChange]:
        old, new = self.commits[base].tree if base else None, self.commits[head].tree
        if old == new:
            return []
        if (old, new) not in _DIFFS:
            output = self._run("diff-tree", *DIFF_OPTIONS, old or self._write_tree({}), new).stdout
            _DIFFS[old, new] = parse_diff(output)
        return _DIFFS[old, new]

    def merged(self, ours: str, theirs: str) -> Snapshot | None:
        """The files that a merge would give, or None on a conflict."""
        if (ours, theirs) not in self._merges:
            self._merges[ours, theirs] = self._merge(ours, theirs)
        return self._merges[ours, theirs]

    def mode_of(self, entry: TreeEntry) -> int:
        return 40000 if entry.is_folder else 160000 if entry.sha in self.gitlinks else 100644

    def _merge(self, ours: str, theirs: str) -> Snapshot | None:
        base = self.merge_base(ours, theirs)
        if base is None:
            return None
        original, our_files, their_files = (self.commits[sha].files for sha in (base, ours, theirs))
        our_changes, their_changes = _changed_paths(original, our_files), _changed_paths(original, their_files)
        if our_changes.isdisjoint(their_changes):
            kept = {path: blob for path, blob in our_files.items() if path not in their_changes}
            return kept | {path: their_files[path] for path in their_changes if path in their_files}
        result = self._run("merge-tree", "--write-tree", ours, theirs, allowed=(0, 1))
        return None if result.returncode else self._read_tree(result.stdout.decode().strip())

    def _read_tree(self, tree: str) -> Snapshot:
        snapshot = {}
        for line in self._run("ls-tree", "-r", "-z", tree).stdout.decode().split("\0")[:-1]:
            details, path = line.split("\t", 1)
            blob = snapshot[path] = details.split()[2]
            if blob not in self.blobs and blob not in self.gitlinks:
                self.blobs[blob] = self._run("cat-file", "blob", blob).stdout
        return snapshot

    def _write_tree(self, files: Snapshot) -> str:
        entries = []
        folders: dict[str, Snapshot] = {}
        for path, blob in files.items():
            name, slash, rest = path.partition("/")
            if slash:
                folders.setdefault(name, {})[rest] = blob
            else:
                entries.append(TreeEntry(name, blob, is_folder=False))
        entries += [TreeEntry(name, self._write_tree(inner), is_folder=True) for name, inner in folders.items()]
        # Git sorts a folder as if its name ended in a slash.
        entries.sort(key=lambda entry: (entry.name + "/" * entry.is_folder).encode())
        content = b"".join(
            f"{self.mode_of(entry)} {entry.name}\0".encode() + bytes.fromhex(entry.sha) for entry in entries
        )
        sha = self._write("tree", content)
        self.trees[sha] = entries
        return sha

    def _write(self, kind: str, content: bytes) -> str:
        data = f"{kind} {len(content)}\0".encode() + content
        sha = hashlib.sha1(data, usedforsecurity=False).hexdigest()
        if sha not in self.blobs and sha not in self.trees:
            self._save(f"objects/{sha[:2]}/{sha[2:]}", zlib.compress(data, 1))
        return sha

    def _save(self, name: str, data: bytes) -> None:
        if self._unwritten is not None:
            self._unwritten[name] = data
            return
        path = self._folder / name
        # Git makes its own objects read-only.
        if not (name.startswith("objects/") and path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    def _run(self, *arguments: str, allowed: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[bytes]:
        # The user's own git settings must not change a diff.
        environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", f"--git-dir={self.folder}", *arguments]
        result = subprocess.run(command, capture_output=True, env=environment, check=False)
        if result.returncode not in allowed:
            raise RuntimeError(f"git {arguments[0]} failed: {result.stderr.decode(errors='replace').strip()}")
        return result


def _changed_paths(before: Snapshot, after: Snapshot) -> set[str]:
    return {path for path, _ in before.items() ^ after.items()}
