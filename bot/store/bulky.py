"""Keeps an entry's bulky parts compressed in memory, and opens each only when something reads it."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

from pydantic import TypeAdapter

from bot.gate.entries import Candidate, Entry, Progressed
from bot.gate.facts import ChangedFile

# A smaller entry is not worth the trouble.
BULKY_BYTES = 16 * 1024

_FILES = TypeAdapter(tuple[ChangedFile, ...])
_TEXTS = TypeAdapter(dict[str, str])


def packed(entry: Entry, size: int) -> tuple[Entry, int]:
    """An equal entry, and about how much memory it takes. `size` is that of its row."""
    if size > BULKY_BYTES and isinstance(entry, Candidate):
        files = _Files(entry.files)
        return replace(entry, files=cast(tuple[ChangedFile, ...], files)), len(files.packed)
    if size > BULKY_BYTES and isinstance(entry, Progressed):
        parts = {name: _Texts(getattr(entry, name)) for name in ("steps", "inputs", "side_effects")}
        return replace(entry, **cast(Any, parts)), len(entry.next_action) + sum(len(p.packed) for p in parts.values())
    return entry, size


@lru_cache(maxsize=8)
def _opened(shape: TypeAdapter[Any], compressed: bytes) -> Any:
    return shape.validate_json(zlib.decompress(compressed))


class _Files(Sequence[ChangedFile]):
    def __init__(self, files: tuple[ChangedFile, ...]) -> None:
        self.packed, self._count = zlib.compress(_FILES.dump_json(files), 1), len(files)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return _opened(_FILES, self.packed)[index]

    def __iter__(self) -> Iterator[ChangedFile]:
        yield from self[:]

    def __eq__(self, other: object) -> bool:
        return self.packed == other.packed if isinstance(other, _Files) else bool(self[:] == other)

    def __hash__(self) -> int:
        return hash(self[:])


class _Texts(Mapping[str, str]):
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.packed, self._count = zlib.compress(_TEXTS.dump_json(dict(texts)), 1), len(texts)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, key: str) -> str:
        return cast(str, _opened(_TEXTS, self.packed)[key])

    def __iter__(self) -> Iterator[str]:
        yield from _opened(_TEXTS, self.packed)
