"""Turns `git diff-tree` output into the per-file changes that GitHub lists."""

import re
from dataclasses import dataclass

DIFF_OPTIONS = ("-r", "-z", "--raw", "--patch", "--find-renames", "--no-abbrev")
STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


@dataclass(frozen=True)
class FileChange:
    path: str
    previous_path: str | None
    status: str
    blob: str
    additions: int
    deletions: int
    patch: str | None
    """None for binary files, empty files and pure renames."""


def parse_diff(output: bytes) -> list[FileChange]:
    listing, _, patches = output.decode(errors="replace").partition("\0\0")
    fields = iter(listing.split("\0"))
    changes = []
    sections = iter(re.split(r"^diff --git ", patches, flags=re.MULTILINE)[1:])
    for section in sections:
        _, _, old_blob, new_blob, code = next(fields).split()
        status = STATUSES[code[0]]
        previous_path = next(fields) if status == "renamed" else None
        _, marker, hunks = section.partition("\n@@")
        if status == "changed":
            # Git shows a file that became a submodule as a removal and an addition.
            hunks += "@@" + next(sections).partition("\n@@")[2]
        changes.append(
            FileChange(
                path=next(fields),
                previous_path=previous_path,
                status=status,
                blob=old_blob if status == "removed" else new_blob,
                additions=hunks.count("\n+"),
                deletions=hunks.count("\n-"),
                patch="@@" + hunks.removesuffix("\n") if marker else None,
            )
        )
    return changes
