"""The user's repository. Only what lives nowhere else is asked of it: refs, remotes and uncommitted edits."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from bot.contract.frozen import Frozen
from bot.git.process import Git, GitError, UsageError, complaint

# Left alone, `git status` refreshes the index, a partial clone fetches, and a file monitor starts a daemon.
_READ_ONLY = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_SETTINGS = ("core.fsmonitor=false",)
_USUAL_TARGETS = ("main", "master", "trunk", "develop")
_REF_FOLDERS = ("refs/heads/", "refs/tags/", "refs/remotes/")
_PULL_HEAD = re.compile(r"^refs/(?:remotes/\S+/)?(?:pull|pr)/([0-9]{1,9})(?:/head)? (\w+)$", re.MULTILINE)
_HOSTED = re.compile(r"(?:(?!file:)[a-z][a-z0-9+.-]*://[^/]+/|[^/:]{2,}:(?!//))(?P<path>[^?#]+)", re.IGNORECASE)


class Revision(Frozen):
    given: str
    sha: str
    branch: str | None  # without its remote's name; None for a commit or a tag


class LocalRepository(Frozen):
    git: Git

    @classmethod
    def at(cls, folder: Path, environment: Mapping[str, str] = os.environ) -> Self:
        git = Git(folder, {**environment, **_READ_ONLY}, _SETTINGS)
        git.require_version()
        found = git.attempt("rev-parse", "--git-dir")
        if found.returncode:
            raise UsageError(f"Run this inside a git repository. Git says: {complaint(found)}")
        return cls(git)

    @cached_property
    def work_tree(self) -> Path | None:
        top = self.git.lookup("rev-parse", "--show-toplevel")
        return Path(top) if top else None

    def path_of(self, name: str) -> Path:
        """Where a file of the `.git` folder is, in a linked worktree too."""
        return Path(self.git.text("rev-parse", "--path-format=absolute", "--git-path", name))

    @cached_property
    def refs(self) -> dict[str, str]:
        listed = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *_REF_FOLDERS)
        return {name: sha for name, _, sha in (line.partition(" ") for line in listed.split("\n") if line)}

    @cached_property
    def pull_heads(self) -> list[tuple[int, str]]:
        """The number and the head of each pull request that has been fetched. Two remotes may share a number."""
        listed = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/pull/", "refs/remotes/")
        return [(int(number), sha) for number, sha in _PULL_HEAD.findall(listed)]

    @property
    def is_shallow(self) -> bool:
        return self.git.text("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Each remote's URL, `origin` first."""
        listed = self.git.lookup("config", "-z", "--get-regexp", r"^remote\..*\.url$") or ""
        pairs = (entry.partition("\n") for entry in listed.split("\0") if entry)
        urls = {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in pairs}
        return dict(sorted(urls.items(), key=lambda remote: remote[0] != "origin"))

    @property
    def names(self) -> list[str]:
        """The `owner/name` of each remote that is on a forge."""
        return list(filter(None, map(name_in_url, self.remotes.values())))

    def resolve(self, given: str) -> Revision:
        if not given or given.startswith(("-", "^")) or "\0" in given:
            raise UsageError(f'"{given}" is not a revision. Name a branch, a tag or a commit.')
        # Git would pick the tag, and an old tag named `main` would hide that the branch has moved.
        meanings = [name for folder in _REF_FOLDERS if (name := folder + given) in self.refs]
        if len({self.refs[name] for name in meanings}) > 1:
            raise UsageError(f'"{given}" is ambiguous. Write {" or ".join(meanings)}.')
        exact = meanings[0] if meanings else given
        named = self.git.lookup("rev-parse", "--verify", "--quiet", exact)
        sha = named and self.git.lookup("rev-parse", "--verify", "--quiet", f"{named}^{{commit}}")
        if not sha:
            elsewhere = next(iter(self.tips_of(given)), None)
            fix = f"Did you mean {elsewhere}?" if elsewhere else "Check the name, or fetch it."
            raise UsageError(f'"{given}" is no commit in this repository. {fix}')
        full_name = self.git.lookup("rev-parse", "--verify", "--quiet", "--symbolic-full-name", exact)
        return Revision(given, sha, self._branch_of(full_name or ""))

    def tips_of(self, branch: str) -> dict[str, str]:
        """The commit of the local branch of that name, and of each remote's, by short name."""
        return {name.split("/", 2)[2]: sha for name, sha in self.refs.items() if self._branch_of(name) == branch}

    def uncommitted(self, *, each_file: bool = False) -> list[str]:
        """Edited, staged and untracked paths, from the repository's root. A new folder stands for its files."""
        if self.work_tree is None:
            return []
        untracked = f"--untracked-files={'all' if each_file else 'normal'}"
        options = ("--porcelain=v1", "-z", "--no-renames", untracked, "--ignore-submodules=none")
        return sorted({entry[3:] for entry in self.git.fields("status", *options)})

    def _branch_of(self, ref: str) -> str | None:
        if ref.startswith("refs/heads/"):
            return ref.removeprefix("refs/heads/")
        if not ref.startswith("refs/remotes/"):
            return None
        name = ref.removeprefix("refs/remotes/")
        # A remote's own name may hold a slash.
        remote = max((known for known in self.remotes if name.startswith(f"{known}/")), key=len, default=None)
        return name.removeprefix(f"{remote}/") if remote else name.partition("/")[2]


def find_target(repository: LocalRepository, git: Git, candidate: str) -> str | None:
    """The default branch that the candidate left most recently, here or on a remote. None if it is already on one."""
    heads = (repository.git.lookup("symbolic-ref", "-q", f"refs/remotes/{name}/HEAD") for name in repository.remotes)
    defaults = [head.split("/", 3)[3] for head in heads if head] or _USUAL_TARGETS
    tips = {name: sha for branch in defaults for name, sha in repository.tips_of(branch).items()}
    if not tips:
        raise GitError("There is no branch named main or master. Name the target branch with --target.")
    # The branch that is checked out is the candidate's own, if it points there.
    own = repository.git.lookup("symbolic-ref", "-q", "--short", "HEAD")
    others = {name: sha for name, sha in tips.items() if (name, sha) != (own, candidate)}
    ahead = {name: int(git.text("rev-list", "--count", f"{sha}..{candidate}")) for name, sha in others.items()}
    nearest = min(ahead, key=ahead.__getitem__, default=None)
    return nearest if nearest and ahead[nearest] else None


def name_in_url(url: str) -> str | None:
    """None for a folder on this machine, whose name says nothing of the repository's."""
    hosted = _HOSTED.match(url)
    path = hosted["path"].rstrip("/").removesuffix(".git") if hosted else ""
    parts = [part for part in path.split("/") if part not in ("", "_git")]  # Azure DevOps puts `_git` before the name
    return "/".join(parts[-2:]) if len(parts) > 1 else None
