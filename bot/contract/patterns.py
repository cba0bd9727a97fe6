"""Path patterns: which files a line such as `src/**/*.{ts,tsx}` stands for.

Glob libraries translate to regular expressions that backtrack exponentially on `*a*a*a*b`, and the agent chooses
the file names. The translation here commits to each choice, so a match costs at most path length times pattern length.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import groupby

from bot.contract.frozen import Frozen

MAX_PATTERNS = 1000
MAX_PATTERN_LENGTH = 512
MAX_CHOICES = 64
MAX_WILDCARDS = 16

_ANY_DEPTH = "**"
_WILDCARD = re.compile(r"\*+|\?")
_INNERMOST_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_STARS_INSIDE_A_NAME = re.compile(r"(?<=[^/])\*\*|\*\*(?=[^/])")
_EXTRA_STARS = re.compile(r"\*{3,}")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
# Stands for "whatever a wildcard matched". No file name can hold it.
_UNNAMED = "\0"


def pattern_problem(pattern: str) -> str | None:
    """Why the pattern cannot be used, and what to write instead."""
    if not pattern.strip():
        return "The pattern is empty. Write a path, such as src/**."
    if len(pattern) > MAX_PATTERN_LENGTH:
        return f"The pattern is longer than {MAX_PATTERN_LENGTH} characters. Split it, or name a folder."
    if _CONTROL_CHARACTER.search(pattern):
        return "The pattern holds a line break or a control character. Write one pattern to a line."
    if pattern.startswith("!"):
        return "A pattern cannot be negated with '!'. List the exception as a forbidden or protected path."
    if pattern.startswith("^"):
        return "A pattern is not a regular expression. Write it with wildcards, such as src/**."
    if pattern.count("{") != pattern.count("}"):
        return "The pattern has an unmatched brace. Write a choice as {a,b}, and in YAML put the pattern in quotes."
    if len(_WILDCARD.findall(pattern)) + pattern.count("{") > MAX_WILDCARDS:
        return f"The pattern has more than {MAX_WILDCARDS} wildcards and braces. Use fewer, or name a folder."
    choices = _expand(pattern)
    if choices is None:
        return f"The pattern stands for more than {MAX_CHOICES} choices. Use a wildcard, or split it."
    if not choices:
        return "The pattern has only empty choices. Write a path, such as src/**."
    if any(".." in choice.split("/") for choice in choices):
        return "The pattern climbs out of a folder with '..'. Write the path from the repository's root."
    return None


def choices_of(pattern: str) -> tuple[str, ...]:
    """The pattern with its `{a,b}` choices written out. A pattern with a problem has none."""
    return () if pattern_problem(pattern) else _expand(pattern) or ()


def count_patterns(patterns: Iterable[str]) -> int:
    """What to hold against MAX_PATTERNS: each choice of a `{a,b}` costs as much to match as a pattern."""
    return sum(len(choices_of(pattern)) or 1 for pattern in patterns)


class SubmodulePath(str):
    """The path of a submodule. Moving one can change any file beneath it, and the diff does not say which."""

    __slots__ = ()


class PatternSet:
    """Patterns prepared for matching many paths.

    A `restrictive` set forbids or protects: it ignores case, and a bare name matches at any depth.
    A pattern that `pattern_problem` refuses fails closed: it restricts everything and allows nothing.
    """

    def __init__(self, patterns: Iterable[str], *, restrictive: bool = False) -> None:
        self._restrictive = restrictive
        globs = [glob for pattern in dict.fromkeys(patterns) for glob in _globs(pattern, restrictive)]
        # A substring test rules out most pairs far faster than a regular expression, and spares compiling it.
        # The text that the fewest other patterns share rules out the most.
        uses = Counter(text for glob in globs for text in glob.fixed_texts)
        self._globs = [
            (min(glob.fixed_texts, key=lambda text: (uses[text], -len(text)), default=""), glob) for glob in globs
        ]

    def matches(self, path: str) -> bool:
        return self.first_match(path) is not None

    def first_match(self, path: str) -> str | None:
        """The first pattern that matches, as it was written."""
        for glob in self._matching(path):
            return glob.pattern
        return None

    def names_for(self, path: str) -> tuple[str, ...]:
        """What the patterns that match the path spell out, as paths with every wildcard part left nameless.

        Testing these against a restrictive set tells naming a path (`.github/workflows/*`, `**/AGENTS.md`)
        from merely covering it (`.github/**`, `*.md`).
        """
        return tuple(glob.spelled_out for glob in self._matching(path) if glob.spelled_out)

    def _matching(self, path: str) -> Iterator["_Glob"]:
        subject = f"/{_comparable(path, self._restrictive)}/"
        is_submodule, beneath = isinstance(path, SubmodulePath), _Glob.enters if self._restrictive else _Glob.covers
        for needle, glob in self._globs:
            if (needle in subject and glob.regex.fullmatch(subject)) or (is_submodule and beneath(glob, subject)):
                yield glob


class _Glob(Frozen):
    """One choice of a pattern. A `**` segment stands for any number of segments, or none."""

    pattern: str
    segments: tuple[str, ...]

    @cached_property
    def fixed_texts(self) -> tuple[str, ...]:
        """Substrings that every matching `/path/` holds."""
        texts = (text for segment in self.segments for text in _WILDCARD.split(f"/{segment}/"))
        return tuple(text for text in texts if text.strip("/"))

    @cached_property
    def spelled_out(self) -> str | None:
        names = [_UNNAMED if _WILDCARD.search(name) else name for name in self.segments if name != _ANY_DEPTH]
        return "/".join(names) if set(names) - {_UNNAMED} else None

    def enters(self, folder: str) -> bool:
        """Whether it names a way into the `/folder/`. `**/*.pem` could match in any, and so names none."""
        return any(start.regex.fullmatch(folder) for start in self._starts)

    def covers(self, folder: str) -> bool:
        """Whether it matches every file beneath the `/folder/`."""
        return all(self.regex.fullmatch(folder + f"{_UNNAMED}/" * depth) for depth in (1, MAX_WILDCARDS + 1))

    @cached_property
    def _starts(self) -> tuple["_Glob", ...]:
        starts = (_Glob(self.pattern, self.segments[:count]) for count in range(1, len(self.segments)))
        return tuple(start for start in starts if start.fixed_texts)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        runs = [""]
        for segment in self.segments:
            if segment == _ANY_DEPTH:
                runs.append("")
            else:
                runs[-1] += _segment_regex(segment)
        return re.compile("/" + _join_with_gaps(runs, gap="(?:[^/]*+/)*"))


def _segment_regex(segment: str) -> str:
    texts = ["[^/]".join(map(re.escape, text.split("?"))) for text in segment.split("*")]
    return _join_with_gaps(texts, gap="[^/]*") + "/"


def _join_with_gaps(parts: list[str], gap: str) -> str:
    """The earliest place for an inner part leaves the most room for the rest, so it is never tried elsewhere."""
    if len(parts) == 1:
        return parts[0]
    first, *inner, last = parts
    return first + "".join(f"(?>{gap}?{part})" for part in inner) + gap + last


def _comparable(text: str, restrictive: bool) -> str:
    """macOS and the web spell an accented letter in different ways."""
    return unicodedata.normalize("NFC", text.casefold() if restrictive else text)


@lru_cache(maxsize=4096)
def _globs(pattern: str, restrictive: bool) -> tuple[_Glob, ...]:
    choices = choices_of(pattern)
    if not choices and restrictive:
        return (_Glob(pattern, (_ANY_DEPTH,)),)
    return tuple(_Glob(pattern, _segments(_comparable(choice, restrictive), restrictive)) for choice in choices)


def _segments(choice: str, restrictive: bool) -> tuple[str, ...]:
    names = [name for name in choice.split("/") if name not in ("", ".")]
    if not names:
        return (_ANY_DEPTH,)
    has_wildcard = _WILDCARD.search(names[-1]) is not None
    is_folder = choice.endswith("/")
    is_bare = len(names) == 1 and not choice.startswith(("/", "./"))
    if is_bare and (restrictive or (has_wildcard and not is_folder)):
        names.insert(0, _ANY_DEPTH)
    if names[-1] == _ANY_DEPTH or (is_folder and has_wildcard):
        # A restriction on what a folder holds also covers a link or submodule put in the folder's place.
        names += [_ANY_DEPTH] if restrictive else [_ANY_DEPTH, "*"]
    elif not has_wildcard:
        names.append(_ANY_DEPTH)
    return tuple(name for key, run in groupby(names) for name in ([key] if key == _ANY_DEPTH else run))


@lru_cache(maxsize=4096)
def _expand(pattern: str) -> tuple[str, ...] | None:
    """Every choice that the pattern stands for, or None when there are too many."""
    if math.prod(group.count(",") + 1 for group in _INNERMOST_CHOICE.findall(pattern)) > MAX_CHOICES:
        return None
    choices = [_EXTRA_STARS.sub(_ANY_DEPTH, pattern.replace("\\", "/"))]
    while True:
        expanded: dict[str, None] = {}
        for choice in choices:
            expanded |= dict.fromkeys(_expand_once(choice))
            if len(expanded) > MAX_CHOICES:
                return None
        if list(expanded) == choices:
            return tuple(choice for choice in choices if choice)
        choices = list(expanded)


def _expand_once(choice: str) -> list[str]:
    if found := _INNERMOST_CHOICE.search(choice):
        options = list(dict.fromkeys(map(str.strip, found[1].split(","))))
    elif found := _STARS_INSIDE_A_NAME.search(choice):
        options = ["*", "*/**/*"]  # `src/**.ts` crosses folders too
    else:
        return [choice]
    before, after = choice[: found.start()], choice[found.end() :]
    return [_EXTRA_STARS.sub(_ANY_DEPTH, before + option + after) for option in options]
