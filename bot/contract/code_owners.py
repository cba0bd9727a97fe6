"""Reads a CODEOWNERS file by GitHub's rules: who owns a path."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from bot.contract.frozen import Frozen
from bot.contract.regex import regex

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # the first that exists counts
ADMINS = "an admin"  # an owner whom nobody else can be, as no login holds a space

_WORD = regex(r"(?:\\.|\S)+")
_ACCOUNT = regex(r"@[A-Za-z0-9][\w-]*(?:/[\w.-]+)?", re.ASCII)
_EMAIL = regex(r"[^@]+@[^@]+")
_ESCAPE = regex(r"\\(.)")
_UNSUPPORTED = regex(r"^!|^\\#|(?<!\\)\[")
_WILDCARD = regex(r"[*?\[\]]")


class _Line(Frozen):
    segments: tuple[str, ...]  # from the root
    needle: str  # text that every matching path holds
    owners: tuple[str, ...]

    def matches(self, path: str) -> bool:
        if self.needle not in path:
            return False
        parts = path.split("/")
        reached = {0}
        for segment in self.segments:
            if segment == "**":
                reached = set(range(min(reached), len(parts) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)}
            if not reached:
                return False
        return len(parts) in reached


def owners_of(path: str, text: str) -> tuple[str, ...]:
    """Those of the last line that matches, which may name none."""
    return next((line.owners for line in reversed(_lines(text)) if line.matches(path)), ())


@lru_cache(maxsize=16)
def _lines(text: str) -> tuple[_Line, ...]:
    return tuple(line for part in text.removeprefix("\ufeff").splitlines() for line in _parsed(part))


def _parsed(text: str) -> Iterator[_Line]:
    """GitHub skips a line that it cannot read."""
    pattern, *named = _WORD.findall(re.split(r"(?:^|\s)#", text, maxsplit=1)[0]) or [""]
    if not pattern or _UNSUPPORTED.search(pattern):
        return
    accounts = tuple(part[1:] for part in named if _ACCOUNT.fullmatch(part))
    if not all(_ACCOUNT.fullmatch(part) or _EMAIL.fullmatch(part) for part in named):
        return
    # An App cannot look up an address, and an owned path must not pass for an unowned one.
    owners = accounts or ((ADMINS,) if named else ())
    names = [_ESCAPE.sub(_literal, part) for part in pattern.split("/") if part]
    start = () if "/" in pattern.rstrip("/") else ("**",)
    if pattern.endswith("/") or names[-1] == "**":
        end: tuple[str, ...] = ("*", "**")
    else:
        end = () if names[-1] == "*" else ("**",)  # `docs/*` stops at the files in that folder
    needle = max((piece for name in names for piece in _WILDCARD.split(name)), key=len, default="")
    yield _Line((*start, *names, *end), needle, owners)


def _literal(escape: re.Match[str]) -> str:
    return f"[{escape[1]}]" if escape[1] in "*?[" else escape[1]
