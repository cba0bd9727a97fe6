"""A report of a run in one line: `npm test, exit 0, run at 9f3c2ab in ubuntu-24.04`."""

import re

from bot.contract.markup.inline import CODE_SPAN, leading_sha, simplify, unwrap
from bot.contract.model import Run
from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.contract.values.draft import Problems
from bot.contract.values.placeholders import holds_placeholder
from bot.contract.values.shell import read_commands

EXIT = regex(
    r"(?<![\w-])(?:exit(?:ed|s)?(?: with)?(?:[ _](?:code|status))?|return code)[ :=]{1,3}[`*]{0,2}"
    r"(?:(?P<code>-?\d{1,5})(?!\w|\.\d|/)[`*]{0,2}|<[^<>]{0,40}>)",
    re.IGNORECASE | re.ASCII,
)
_SPAN_WITH_BACKTICKS = regex(r"`` (.+?) ``(?!`)")
_WORD = r"(<[^<>]{0,60}>|[^\s,;()]+)"
_RUN_AT = regex(rf"\b(?:(?:run|ran|tested) (?:at|against|on(?= commit))|sha:?)(?: commit)? {_WORD}", re.IGNORECASE)
_ANY_SHA = regex(r"(?:\b(?:at|on|against|commit) |@ ?|[,(] ?)`?([0-9a-f]{7,40})(?![\w-])`?", re.IGNORECASE)
_AROUND_COMMAND = regex(r"^(?:\$|[Rr]an) | in a (?:clean|fresh) .*|(?:,| \() ?(?:\d+|all) (?:\w+ )?pass.*")
_DIRECTORY = regex(rf"\b(?:directory|dir|cwd):? {_WORD}", re.IGNORECASE)
_ENVIRONMENT = regex(r"\b(?:in|on|environment:?) (?![\d.]+ ?m?s\b)((?:<[^<>]{0,60}>|[^,;()<])+)", re.IGNORECASE)


def read_run(text: str, candidate: str | None, problems: Problems, line: int) -> Run | None:
    text = simplify(text)
    text = unwrap(text) if text.count("`") == 2 else text
    exits = _exits(text)
    if exits:
        # "exit 1 before, exit 0 after" is not a pass for one commit.
        exit_ = next((found for found in exits if int(found["code"] or 0)), exits[0])
        head, details = text[: exits[0].start()], text[exits[0].end() :]
        cut = min((found.start() for rule in (_RUN_AT, _ANY_SHA) if (found := rule.search(head))), default=len(head))
        head, details = head[:cut].rstrip(" ,;:(|—–→=>-"), f"{head[cut:]}, {details}"
        span = _command_span(head)
        command = span[1].strip() if span else _AROUND_COMMAND.sub("", unwrap(head))
        details = f"{head[span.end() :]}, {details}" if span else details
        code = int(exit_["code"]) if exit_["code"] else None
    else:
        commands, details = read_commands(text)
        command, code = commands[0].text if commands else "", None
    if not command or holds_placeholder(command):
        return None
    if code is None:
        problems.warn(line, f"The run of {excerpt(command)} has no exit code. Add one, as in: exit 0.")
    named = _RUN_AT.search(details) or _ANY_SHA.search(details)
    sha = run_sha(named[1] if named else None, candidate, problems, line)
    details = _ANY_SHA.sub(",", _RUN_AT.sub(",", details))
    directory, environment = _DIRECTORY.search(details), _ENVIRONMENT.search(_DIRECTORY.sub(",", details))
    return Run(command, code, sha, _filled(directory), _filled(environment))


def split_runs(text: str) -> list[str]:
    """Several runs may share a line, each with its own exit code."""
    parts = text.split("; ")
    return parts if len(parts) > 1 and all(map(_exits, parts)) else [text]


def _command_span(text: str) -> re.Match[str] | None:
    return _SPAN_WITH_BACKTICKS.match(text) or CODE_SPAN.search(text)


def _exits(text: str) -> list[re.Match[str]]:
    """The exit codes that are reported, and not any inside the command."""
    command = _command_span(text)
    return list(EXIT.finditer(text, command.end() if command and EXIT.search(text, command.end()) else 0))


def run_sha(own: str | None, candidate: str | None, problems: Problems, line: int) -> str | None:
    """A run's own commit wins over its record's. One that cannot be read must not borrow the record's."""
    if own is None or own.startswith("<") or own.lower() in ("candidate", "the"):
        return candidate
    sha = leading_sha(own)
    if not sha:
        problems.warn(line, f"{excerpt(own)} is not a commit, so the run is unbound. Write 7 to 40 hex digits.")
    return sha


def _filled(found: re.Match[str] | None) -> str | None:
    text = unwrap(re.sub(r"(?<=[\w`])\.$", "", found[1].strip())) if found else ""
    return text if text and not holds_placeholder(text) else None
