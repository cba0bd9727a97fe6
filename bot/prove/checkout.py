"""The temporary checkout in which the tests run, holding one version of the code at a time."""

import glob
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from posixpath import basename, dirname
from typing import Literal, Self

from bot.git.process import Git
from bot.git.repository import LocalRepository
from bot.git.scratch import borrow, temporary_folder
from bot.git.worktree import switch_to, worktree_of
from bot.prove.change import ChangeToProve
from bot.prove.isolation import copy_version_files, link_node_modules
from bot.prove.runners import is_only_a_runner

# `base` has the candidate's tests, and `untouched base` its own.
Version = Literal["candidate", "base", "untouched base"]

_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\n")
_MAX_POINTER_BYTES = 1024
_INSTALLS = re.compile(r"\b(?:npm|pnpm|yarn|bun)\b[^\n&;|]* (?:ci|i|install|add)\b|\byarn(?: +-\S+)* *(?:$|[\n&;])")


class Checkout(ExitStack):
    """It is removed when its `with` block ends."""

    def __init__(
        self, repository: LocalRepository, change: ChangeToProve, setup: str | None, command: str | None
    ) -> None:
        super().__init__()
        self._repository, self._change, self._setup = repository, change, setup
        self._installs = any(_INSTALLS.search(text or "") for text in (setup, command))
        self._runs_only_tests = not setup and (command is None or is_only_a_runner(command))
        self._worktree = self.enter_context(ExitStack())
        self._held: tuple[Version, Mapping[str, str]] = ("candidate", {})
        self.missing: set[str] = set()  # submodules, and files of Git LFS or a partial clone, that are not here

    def __enter__(self) -> Self:
        with ExitStack() as on_error:
            on_error.push(self)
            self._copies = self.enter_context(temporary_folder())
            self._start(self._change.candidate)
            self._complete()
            on_error.pop_all()
        return self

    def hold(self, version: Version, edits: Mapping[str, str]) -> bool:
        """Puts that version in place, with `edits` as the text of some files. False if it already was."""
        if self._held == (version, edits):
            return False
        self._held = (version, edits)
        commit = self._change.candidate if version == "candidate" else self._change.base
        # What a set-up built or installed from other code must not be used.
        if self._setup or self._change.changes_submodules:
            self._worktree.close()
            self._start(commit)
        else:
            self.missing.update(switch_to(self._git, commit, whole=False))
            self._forget_bytecode()
            self._git.output("clean", "-ffdxq", "--exclude=node_modules", "--exclude=*.pyc")
        if version == "base":
            self._take_tests()
        self._complete()
        for path, text in {**(self._change.grafts if version == "base" else {}), **edits}.items():
            if (file := self.root / path).resolve() == file and file.is_file():
                file.write_bytes(text.encode("utf-8", "surrogateescape"))
        return True

    def python_packages(self) -> list[str]:
        """The outermost packages and modules that an install would copy: those in the usual places, or that changed.

        The base lacks those that the change adds, and must not find an installed copy.
        """
        paths = {*self.paths, *self._change.added_files}
        packages = {dirname(path) for path in paths if basename(path) == "__init__.py"}
        outermost = {folder for folder in packages if dirname(folder) not in packages or not dirname(folder)} - {""}
        changed = {str(folder) for path in self._change.code for folder in Path(path).parents}
        places = {"src", *(folder for folder in changed - packages if basename(folder) == "src")}
        modules = sorted(path for path in paths if path.endswith(".py") and dirname(path) in places)
        return [
            *sorted(folder for folder in outermost if folder in changed or dirname(folder) in ("", "src")),
            *modules,
        ]

    def _start(self, commit: str) -> None:
        self.root, missing = self._worktree.enter_context(worktree_of(self._repository, commit, whole=False))
        self.missing.update(missing)
        self._git = borrow(self._repository, self.root)

    def _forget_bytecode(self) -> None:
        """Of the changed files. Python would miss an edit of the same length within the same second."""
        for file in (self.root / path for path in (*self._change.code, *self._change.tests) if path.endswith(".py")):
            if (cache := file.parent / "__pycache__").resolve() == cache:
                for stale in cache.glob(f"{glob.escape(file.stem)}.*"):
                    stale.unlink()

    def _take_tests(self) -> None:
        # Git writes them, as it follows no link out of the checkout.
        if self._change.tests:
            options = (f"--source={self._change.candidate}", "--staged", "--worktree", "--pathspec-file-nul")
            git = Git(self.root, {**self._git.environment, "GIT_LITERAL_PATHSPECS": "1"}, self._git.settings)
            paths = b"\0".join(map(os.fsencode, self._change.tests))
            git.output("restore", *options, "--pathspec-from-file=-", stdin=paths)

    def _complete(self) -> None:
        """Adds what git does not check out: installed packages, and the content of large files."""
        self.paths = frozenset(self._git.fields("ls-files", "-z"))
        tree = self._repository.work_tree
        if tree and not self._installs:
            packages = {"", *self._folders_with("package.json")}
            # A generator would write through links to the user's packages, and tests often run Prisma's themselves.
            has_prisma = any((tree / package / "node_modules/.bin/prisma").exists() for package in packages)
            link_node_modules(
                tree, self.root, packages, self._copies if has_prisma or not self._runs_only_tests else None
            )
        if tree and not self._setup:
            changed = {dirname(path) for path in self._change.code if "version" in basename(path)}
            copy_version_files(tree, self.root, self._folders_with("__init__.py") - changed)
        if self._folders_with(".gitattributes"):
            for path in self._git.fields("ls-files", "-z", ":(attr:filter=lfs)"):
                self._fill_in(path)

    def _folders_with(self, name: str) -> set[str]:
        return {dirname(path) for path in self.paths if path == name or path.endswith(f"/{name}")}

    def _fill_in(self, path: str) -> None:
        file = self.root / path
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _MAX_POINTER_BYTES:
            return
        if pointer := _LFS_POINTER.match(file.read_bytes()):
            name = pointer[1].decode()
            stored = self._repository.path_of("objects").parent / "lfs/objects" / name[:2] / name[2:4] / name
            if stored.is_file():
                shutil.copyfile(stored, file)
            else:
                self.missing.add(path)
