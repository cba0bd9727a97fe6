"""Which whole files a review needs besides the patches, for whoever reads them from GitHub or from git."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.files import is_stray
from bot.testsuite.diff.languages import is_snapshot, is_test_code
from bot.testsuite.diff.review import Side, sides_to_read

MAX_FILES_READ = 300


class Text(NamedTuple):
    blob: str
    path: str
    side: Side


def lacking_patches(changes: Sequence[Change]) -> list[str]:
    """The old paths of the files that could matter and came with no patch. Their blobs tell what became of them."""
    return [change.old_path for change in changes if change.patch is None and _could_matter(change)]


def _could_matter(change: Change) -> bool:
    path = change.path
    return bool(is_stray(path) or is_snapshot(path) or is_test_code(path) or sides_to_read(change))


def with_old_blobs(changes: Sequence[Change], paths: Sequence[str], blobs: Mapping[str, str]) -> list[Change]:
    """`blobs` has each of `paths` that the base holds."""
    asked = set(paths)
    return [_compared(each, blobs.get(each.old_path)) if each.old_path in asked else each for each in changes]


def _compared(change: Change, old_blob: str | None) -> Change:
    if old_blob is None:
        return replace(change, status="added")
    return replace(change, patch="") if old_blob == change.blob else replace(change, old_blob=old_blob)


def texts_to_read(changes: Sequence[Change]) -> list[Text]:
    """New files come last, as they can take nothing away."""
    in_order = sorted(changes, key=lambda change: change.status == "added")
    return [text for change in in_order for text in _texts_of(change)][:MAX_FILES_READ]


def with_texts(changes: Sequence[Change], texts: Mapping[str, str]) -> list[Change]:
    """`texts` is by blob."""
    return [
        replace(change, old=texts.get(change.old_blob or ""), new=texts.get(change.blob or "")) for change in changes
    ]


def _texts_of(change: Change) -> Iterator[Text]:
    for side in sides_to_read(change):
        blob, path = (change.old_blob, change.old_path) if side == "old" else (change.blob, change.path)
        if blob:
            yield Text(blob, path, side)
