"""Commands that a body seems to ask for, outside any label for validation. They are named, and not demanded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.contract.markup.entries import Value
from bot.contract.markup.markdown import MarkdownLine
from bot.contract.model import AskedCommand, Reading
from bot.contract.prose.story import tells_of_the_bug
from bot.contract.regex import regex
from bot.contract.values.doubtful_commands import is_doubtful
from bot.contract.values.shell import as_command, may_hold_a_command, read_commands

MAX_COMMANDS = 20
MAX_LENGTH = 500

_HEADS_CHECKS = regex(
    r"(?i)\b(?:test(?:s|ing)?|verif\w+|validat\w+|checks?|checklist|done|dod|acceptance|criteria|commands?|qa|gates?"
    r"|evidence|proof|completion|requirements|before (?:you )?(?:finish|commit|submit|merg|open|push)\w*)\b"
)
_HEADS_A_FAILURE = regex(r"(?i)\b(?:fail\w*|errors?|logs?|output|case|I)\b")
_ASKS = regex(
    r"(?i)\b(?:must|should|has to|needs? to) (?:\w+ ){0,2}(?:pass|succeed|green|clean|exit)|\b(?:make sure|ensure)\b"
    r"|^\W*(?:(?:please|then|also|always) )*(?:run|verify|validate|check|test)\b"
    r"|\b(?:before|when|once|after)\b.*, run\b|` (?:\w+ )?(?:pass(?:es)?|succeeds|green)\W*$"
)


def with_asked_commands(reading: Reading, lines: Sequence[MarkdownLine], values: Sequence[Value]) -> Reading:
    """`values` is the running text of the `lines`."""
    # Those that are left to the reviewer under "Validation" already have a warning.
    known = "\n".join((*reading.contract.validation, *(problem.message for problem in reading.problems)))
    declared = set(reading.lines.get("validation", ()))
    asked: dict[str, int] = {}
    for number, command in _commands([line for line in lines if line.number not in declared], values):
        if command not in known and not is_doubtful(command):
            asked.setdefault(command, number)
        if len(asked) == MAX_COMMANDS:
            break
    return replace(reading, asked_commands=tuple(AskedCommand(text, line) for text, line in asked.items()))


def _commands(lines: Sequence[MarkdownLine], values: Sequence[Value]) -> Iterator[tuple[int, str]]:
    own = {value.line: value for value in values}
    under_checks = in_story = is_introduced = False
    for line in (line for line in lines if len(line.text) <= MAX_LENGTH):
        if line.kind in ("code", "indented"):
            is_asked = (under_checks or is_introduced) and not in_story
            command = as_command(line.text.partition(" #")[0].rstrip(" \\")) if is_asked else None
            yield from [(line.number, command.text)] if command and command.certain else ()
        elif value := own.get(line.number):
            label, colon, _ = value.text.partition(":")
            is_heading = value.form == "title" and (line.text.lstrip().startswith(("#", "**")) or len(label) < 30)
            if is_heading:
                in_story, under_checks = tells_of_the_bug(value.text), _heads_checks(value.text)
            is_lead_in = value.text.rstrip("*_").endswith(":")
            is_relevant = not in_story and (is_lead_in or may_hold_a_command(value.text))
            is_titled = is_relevant and bool(colon) and len(label) < 40 and _heads_checks(label)
            is_asked = is_titled or (is_relevant and _ASKS.search(value.text) is not None)
            is_introduced = is_asked and is_lead_in
            if is_asked or (is_relevant and under_checks):
                yield from ((line.number, found.text) for found in read_commands(value.text)[0] if found.certain)


def _heads_checks(title: str) -> bool:
    return bool(_HEADS_CHECKS.search(title)) and not (_HEADS_A_FAILURE.search(title) or tells_of_the_bug(title))
