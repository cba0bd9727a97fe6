"""The commands that must have passed if a shell script did. Whatever is in doubt is left out."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from bot.contract.frozen import Frozen
from bot.contract.regex import regex
from bot.contract.text import words

MAX_SCRIPT_LENGTH = 21_000  # GitHub's own limit for `run`

_QUOTED = regex(r""""[^"]*"|'[^']*'""")
# After any of these, a later line may not run, or may fail unnoticed.
_CONTROL = regex(r"""\|\||<<|[;(){}`\\#"']|(?<![&>])&(?!&)|[|&]$""")
_SHELLS_OWN = words(
    """! . alias builtin case cd command declare eval exec exit export for function if popd pushd return set shopt
    source trap unset until while"""
)
_STRICTER = regex(r"set(?: -[eux]+| -[eux]*o (?:pipefail|errexit|nounset))+")
_ACTIVATES = regex(r"(?:source|\.) [\w./-]+/bin/activate")
_LOGGED = regex(r"(?: 2>&1)? \| tee(?: -a)? [\w./-]+$")
_EXPANDS = regex(r"[|<>*?~]")
_ASSIGNMENT = regex(r"\w+=\S*")


class Call(Frozen):
    """One program with its arguments."""

    words: tuple[str, ...]
    directory: str  # from the repository's root
    line: str

    @property
    def text(self) -> str:
        return shlex.join(self.words)


def lines_of(script: str) -> list[str]:
    lines = (line.strip() for line in script.splitlines())
    joined = "\n".join(line for line in lines if line and not line.startswith("#")).replace(" \\\n", " ")
    return joined.splitlines()


def passed_calls(script: str, directory: str, *, pipefail: bool = False) -> Iterator[Call]:
    """For a shell that stops at the first failure, as `bash -e` does."""
    lines = lines_of(script) if len(script) <= MAX_SCRIPT_LENGTH else []
    for number, line in enumerate(lines, 1):
        if _STRICTER.fullmatch(line) or _ACTIVATES.fullmatch(line):
            pipefail = pipefail or "pipefail" in line
            continue
        line = _LOGGED.sub("", line) if pipefail else line
        calls = calls_in(line, directory)
        # `bash -e` goes on after a failure on the left of `&&`, unless that is the last line.
        if calls and ("&&" not in line or number == len(lines)):
            yield from (call for call in calls if call.words[0] != "cd")
            directory = calls[-1].directory
        elif not _can_be_passed_over(line):
            return


def calls_in(line: str, directory: str) -> list[Call] | None:
    """The calls of `a && b`. A `cd` is in the folder that it leads to. None if the line is anything more."""
    bare = _QUOTED.sub("_", line)
    if _CONTROL.search(bare) or _EXPANDS.search(bare) or re.search(r"[$`\\]", line) or "$" in directory:
        return None
    if bare.count("&&") != line.count("&&"):
        return None
    calls = []
    for part in line.split("&&"):
        parts = tuple(shlex.split(part))
        if len(parts) == 2 and parts[0] == "cd" and parts[1] != "-":
            directory = posixpath.join(directory, parts[1])
        elif _is_the_shells_own(part):
            return None
        calls.append(Call(parts, posixpath.normpath(directory), " ".join(line.split())))
    return calls


def _can_be_passed_over(line: str) -> bool:
    bare = _QUOTED.sub("_", line)
    return not _CONTROL.search(bare) and not any(map(_is_the_shells_own, bare.split("&&")))


def _is_the_shells_own(call: str) -> bool:
    program = next((word for word in call.split() if not _ASSIGNMENT.fullmatch(word)), None)
    return program is None or program.strip("\"'") in _SHELLS_OWN
