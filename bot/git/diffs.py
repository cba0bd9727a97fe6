"""The files that differ between two commits, in the shape that GitHub gives them."""

import re
from collections.abc import Iterator
from itertools import groupby

from bot.gate.facts import ChangedFile
from bot.git.process import Git, GitError, complaint

_DIFF = ("diff-tree", "-r", "--find-renames", "--ignore-submodules=none")
# A line of content starts with a sign, and a newline in a name is escaped, so neither can pose as this.
_FILE_HEADER = re.compile(r"^(?=diff --git )", re.MULTILINE)


def changed_files(git: Git, base: str, commit: str) -> tuple[ChangedFile, ...]:
    patches = list(_patches(git, base, commit))
    entries = list(_entries(git.fields(*_DIFF, "--raw", "-z", "--no-abbrev", base, commit)))
    if len(entries) != len(patches):
        raise GitError(f"Git listed {len(entries)} changed files, and showed the changes of {len(patches)}.")
    return tuple(
        ChangedFile(path, blob, previous, patch.count("\n+"), patch.count("\n-"), patch or None)
        for (path, blob, previous), patch in zip(entries, patches, strict=True)
    )


def touched_files(git: Git, base: str, commit: str) -> tuple[ChangedFile, ...]:
    listed = git.fields(*_DIFF, "--no-renames", "--raw", "-z", "--no-abbrev", base, commit)
    return tuple(ChangedFile(*entry) for entry in _entries(listed))


def _entries(fields: list[str]) -> Iterator[tuple[str, str | None, str | None]]:
    """Each file's path, what it now holds, and the path it was renamed from."""
    rest = iter(fields)
    for summary in rest:
        *_, blob, status = summary.split(" ")
        previous = next(rest) if status.startswith("R") else None
        yield next(rest), None if status == "D" else blob, previous


def _patches(git: Git, base: str, commit: str) -> Iterator[str]:
    """Each file's hunks, in the order of the list of files."""
    done = git.attempt(*_DIFF, "--patch", "--unified=3", base, commit)
    if done.returncode:
        fix = "If this is a partial clone, use one made without --filter."
        raise GitError(f"Git cannot read the changed files: {complaint(done)}. {fix}")
    sections = _FILE_HEADER.split(done.stdout.decode("utf-8", "replace"))[1:]
    # A file that becomes a link is shown as a deletion and an addition, under the same header.
    for _, parts in groupby(sections, key=lambda section: section.partition("\n")[0]):
        yield "".join(part[part.index("\n@@") + 1 :] for part in parts if "\n@@" in part).removesuffix("\n")
