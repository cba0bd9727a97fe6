"""A commit's files in a temporary folder. Not by `git worktree add`, which writes to the user's repository."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.git.process import Git, GitError, complaint, outside_any_repository
from bot.git.repository import LocalRepository
from bot.git.scratch import borrow, temporary_folder

_SUBMODULE_MODE = "160000"


@contextmanager
def worktree_of(repository: LocalRepository, commit: str) -> Iterator[tuple[Path, list[str]]]:
    """Its root, and the submodules left empty because the user's checkout lacks their commit."""
    with temporary_folder() as folder:
        root = folder / ((repository.work_tree and repository.work_tree.name) or "candidate")
        root.mkdir()
        yield root, _check_out(repository, commit, root)


def _check_out(source: LocalRepository, commit: str, folder: Path) -> list[str]:
    """Returns the submodules that were left empty."""
    git = borrow(source, folder)
    done = git.attempt("checkout", "--quiet", "--detach", commit)
    # Git can report a file that it could not write, and still exit with 0.
    if done.returncode or b"error: " in done.stderr:
        raise GitError(f"Git cannot check out {commit[:12]}: {complaint(done)}")
    # Builds ask git for tags and branches, as in `git describe`.
    refs = "".join(f"{sha} {name}\n" for name, sha in source.refs.items())
    (folder / ".git/packed-refs").write_bytes(os.fsencode(refs))
    empty = []
    for path, pinned in _submodules(git, commit):
        if submodule := _holding(source, path, pinned):
            empty += [f"{path}/{inner}" for inner in _check_out(submodule, pinned, folder / path)]
        else:
            empty.append(path)
    return empty


def _submodules(git: Git, commit: str) -> Iterator[tuple[str, str]]:
    for entry in git.fields("ls-tree", "-r", "-z", commit):
        summary, _, path = entry.partition("\t")
        mode, _, sha = summary.split(" ")
        if mode == _SUBMODULE_MODE:
            yield path, sha


def _holding(source: LocalRepository, path: str, commit: str) -> LocalRepository | None:
    if source.work_tree is None or not (source.work_tree / path / ".git").exists():
        return None
    try:
        submodule = LocalRepository.at(source.work_tree / path, outside_any_repository())
        submodule.resolve(commit)
    except GitError:
        return None
    return submodule
