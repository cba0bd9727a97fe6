"""What commits hold and how they relate. The same commits give the same answers on any machine."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO

from bot.contract.frozen import Frozen
from bot.gate.facts import Diff
from bot.git.diffs import changed_files, touched_files
from bot.git.process import Git, GitError, decode, failure
from bot.git.repository import LocalRepository
from bot.git.scratch import borrow, temporary_folder

_TOO_SHALLOW = "This clone is too shallow to tell {}. Run: git fetch --unshallow"


class LocalHistory(Frozen):
    """Every commit is given as a full SHA, unless a method says otherwise."""

    git: Git

    def merge_base(self, target: str, candidate: str) -> str:
        base = self.git.lookup("merge-base", target, candidate)
        # A nearer common ancestor may lie behind the cut.
        if base not in (target, candidate) and self._is_cut(f"{target}...{candidate}"):
            raise GitError(_TOO_SHALLOW.format("where the candidate left the target"))
        if base is None:
            raise GitError("The candidate and the target share no history. Check --target and --candidate.")
        return base

    def contains(self, commit: str, ancestor: str) -> bool:
        done = self.git.attempt("merge-base", "--is-ancestor", ancestor, commit)
        if done.returncode not in (0, 1):
            raise failure("merge-base", done)
        return done.returncode == 0

    def descends(self, commit: str, base: str) -> bool | None:
        """None if `base`, which may be abbreviated, is no commit here. With no refs, no branch can pose as it."""
        found = self.git.lookup("rev-parse", "--verify", "--quiet", f"{base}^{{commit}}")
        if found and self.contains(commit, found):
            return True
        if self._is_cut(f"{found}..{commit}" if found else commit):
            raise GitError(_TOO_SHALLOW.format(f"whether the candidate descends from {base}"))
        return False if found else None

    def diff(self, base: str, commit: str) -> Diff:
        return Diff(base, changed_files(self.git, base, commit))

    def touched(self, base: str, commit: str) -> Diff:
        """A diff without lines or renames. It reads no file, so it is quick however far apart the commits are."""
        return Diff(base, touched_files(self.git, base, commit))

    def conflicts(self, target: str, candidate: str) -> bool:
        """False also where git cannot tell: before 2.38 it merges only in a work tree."""
        done = self.git.attempt("merge-tree", "--write-tree", "--no-messages", target, candidate)
        return done.returncode == 1 and bool(done.stdout)

    def read(self, commit: str, path: str) -> str | None:
        """None only if the commit has no such path. One that is there and cannot be read is an error."""
        if not self.git.output("ls-tree", "-z", commit, "--", path):
            return None
        found = self.git.output("cat-file", "--batch", "--follow-symlinks", stdin=f"{commit}:{path}\n".encode())
        header, _, content = found.partition(b"\n")
        if not re.fullmatch(rb"[0-9a-f]+ blob \d+", header):
            raise GitError(f"{path} at {commit[:12]} is not a file, or this clone lacks its content.")
        return content[:-1].decode("utf-8", "replace")

    def is_folder(self, commit: str, path: str) -> bool:
        return self.git.output("ls-tree", "-z", commit, "--", path).startswith(b"040000 ")

    def blobs_at(self, commit: str) -> dict[str, str]:
        """By path."""
        entries = (entry.partition("\t") for entry in self.git.fields("ls-tree", "-r", "-z", commit))
        return {path: summary.rpartition(" ")[2] for summary, _, path in entries}

    def texts(self, blobs: Sequence[str], most_bytes: int) -> dict[str, str]:
        """By blob, less those that are larger or missing."""
        if not blobs:
            return {}
        listed = self.git.output("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
        sizes = {blob: int(size) for blob, size in re.findall(rb"(\w+) blob (\d+)", listed) if int(size) <= most_bytes}
        stream, texts = BytesIO(self.git.output("cat-file", "--batch", stdin=b"\n".join(sizes))), {}
        for blob, size in sizes.items():
            stream.readline()
            texts[blob.decode()] = stream.read(size + 1)[:-1].decode("utf-8", "replace")
        return texts

    def _is_cut(self, commits: str) -> bool:
        """Whether a shallow clone hides the parents of any of them."""
        if not self._boundary:
            return False
        reached = self._boundary.intersection(self.git.text("rev-list", commits).split())
        # A root commit can be listed as a boundary too, and hides nothing.
        headers = (decode(self.git.output("cat-file", "commit", sha)).partition("\n\n")[0] for sha in reached)
        return any("\nparent " in header for header in headers)

    @cached_property
    def _boundary(self) -> frozenset[str]:
        shallow = self.git.folder / ".git/shallow"
        return frozenset(shallow.read_text("ascii").split() if shallow.exists() else ())


@contextmanager
def history_of(repository: LocalRepository) -> Iterator[LocalHistory]:
    with temporary_folder() as folder:
        yield LocalHistory(borrow(repository, folder))
