"""The list of paths in an `allow` command: how the bot writes a file name there, and how the list is read."""

import json
import re

from bot.contract.frozen import Frozen
from bot.contract.patterns import MAX_PATTERNS, count_patterns, pattern_problem
from bot.contract.regex import regex
from bot.contract.text import excerpt

_PLAIN_NAME = regex(r"\.?\w(?:[\w.-]*\w)?(?:/\.?\w(?:[\w.-]*\w)?)*", re.ASCII)
_LIKE_A_SHA_OR_WORD = regex(r"\.?[0-9A-Fa-f]+|[a-z]+")
# What Markdown or a phone would act on: mentions, references, HTML, code, links, runs of spaces and dashes.
_UNSAFE_IN_QUOTES = regex(r"[@#<>&`'\x7f]|(?<=\])\(|(?<= ) |(?<=-)-")

_GAP = regex(r"[\s,;]*")
_REASON_MARK = regex(r"-{2,}|[—–]+|-(?=\s|$)")
_EXACT_FILE = regex(r"""["“”„]((?:[^"“”\\]|\\.)*+)["“”]""")
_QUOTED_PATTERN = regex(r"(`++)([^`]++)\1|['‘’]([^'‘’]++)['‘’]")
_NO_FILE_HOLDS = regex("[\0\ud800-\udfff]")
_NEGATIONS = frozenset(("not", "no", "but", "except", "excluding", "without"))
_REASON_HINT = 'Put a reason after "--"'


class UnreadablePathError(ValueError):
    """The message gives the cause and the fix."""


class PathList(Frozen):
    patterns: tuple[str, ...]
    files: tuple[str, ...]
    rest: str  # what follows `--`


def quote_file(path: str) -> str:
    """The file name as an `allow` command must hold it to allow that one file: bare when plain, else a JSON string."""
    is_plain = _PLAIN_NAME.fullmatch(path) and "--" not in path and not pattern_problem(path)
    if is_plain and not _LIKE_A_SHA_OR_WORD.fullmatch(path) and path.lower() not in (*_NEGATIONS, "and"):
        return path
    return _UNSAFE_IN_QUOTES.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(path))


def read_path_list(text: str) -> PathList:
    """Raises `UnreadablePathError`. Anything doubtful is refused, as a misread word would widen the scope."""
    patterns: list[str] = []
    files: list[str] = []
    position, choices, starts_item = 0, 0, True
    while gap := _GAP.match(text, position):
        position = gap.end()
        starts_item = starts_item or "," in gap[0]
        if position == len(text):
            break
        if mark := _REASON_MARK.match(text, position):
            position = mark.end()
            break
        if exact := _EXACT_FILE.match(text, position):
            files.append(_file(exact[1]))
            position = exact.end()
        else:
            pattern, position = _next_pattern(text, position, starts_item)
            if pattern.lower() in ("and", "&"):
                starts_item = True
                continue
            patterns.append(pattern)
            choices += count_patterns([pattern])
        if choices > MAX_PATTERNS:
            raise UnreadablePathError(f"That is more than {MAX_PATTERNS:,} patterns. Name folders, or use wildcards.")
        starts_item = False
        if text[position : position + 2] in (".", ". "):
            position += 1
    return PathList(tuple(dict.fromkeys(patterns)), tuple(dict.fromkeys(files)), text[position:])


def _file(escaped: str) -> str:
    try:
        name: str = json.loads(f'"{escaped}"', strict=False)
    except ValueError:
        name = ""
    if not name or _NO_FILE_HOLDS.search(name):
        raise UnreadablePathError(
            f"{excerpt(escaped)} is not a file name. Double quotes hold one exact name, with / between folders."
        )
    return name


def _next_pattern(text: str, start: int, starts_item: bool) -> tuple[str, int]:
    if quoted := _QUOTED_PATTERN.match(text, start):
        pattern, end = (quoted[2] or quoted[3]).strip(), quoted.end()
    else:
        end = _end_of_word(text, start)
        pattern = re.sub(r"(?<=[\w*/}])\.$", "", text[start:end])
        if pattern[0] in "\"“”„`'‘’":
            raise UnreadablePathError(f"The quote before {excerpt(pattern[1:])} is not closed. Close it.")
        is_prose = pattern.isalpha() and pattern.islower() and not starts_item and pattern != "and"
        if is_prose or pattern.lower() in _NEGATIONS:
            raise UnreadablePathError(
                f"{excerpt(pattern)} could be a word or a path. {_REASON_HINT}, and write a folder as {pattern[:60]}/."
            )
    if not pattern.strip("./\\"):
        raise UnreadablePathError(f"{excerpt(pattern)} is not a path. To allow every ordinary path, write **.")
    if problem := pattern_problem(pattern):
        raise UnreadablePathError(f"{excerpt(pattern)}: {problem}")
    return pattern, end


def _end_of_word(text: str, start: int) -> int:
    """A comma ends a path, unless it is inside a `{a,b}`."""
    depth = 0
    for index in range(start, len(text)):
        character = text[index]
        if character.isspace() or character in "—–;" or (character == "," and depth <= 0):
            return index
        depth += (character == "{") - (character == "}")
    return len(text)
