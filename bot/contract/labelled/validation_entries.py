"""The commands that a list under "Validation" asks for."""

import re
from collections.abc import Iterator
from itertools import groupby

from bot.contract.labelled.labels import Label
from bot.contract.markup.entries import LabelledEntry, Value
from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.contract.values.doubtful_commands import is_doubtful
from bot.contract.values.draft import Draft
from bot.contract.values.placeholders import holds_placeholder, is_blank, says_none
from bot.contract.values.shell import ShellCommand, as_command, read_commands

_SHELLS = ("sh", "bash", "shell", "zsh", "console", "shell-session", "powershell", "pwsh", "cmd")
_INTRODUCES_OUTPUT = regex(r"\b(?:output|results?|prints?|should (?:see|show))\b.{0,40}:\W*$", re.IGNORECASE)
_OPENS_BLOCK = regex(r"(?:.*[|&;] *)?(?:for|while|until|if) .*; *(?:do|then)$")
# "When templates change:" and "Optional:" head commands that this change may not need.
_CONDITIONAL = regex(
    r"\W*(?:(?:only )?(?:if|when|where)\b(?! (?:you are |you're )?(?:done|finished|complete|ready))|unless\b"
    r"|optional|manual|before (?:the )?(?:fix|change))|[^`]*\((?:optional|manual|if )",
    re.IGNORECASE,
)
_MEANT_TO_FAIL = regex(r"(?i)#.*\b(?:(?:should|must|expected to|will) (?:fail|error)|non-?zero|exits? (?:code )?[1-9])")
_HERE_DOCUMENT = regex(r"""(?<!<)<<-? ?['"]?([A-Z_]+)['"]?(?: |$)""")
_UNMARKED = ("", "text", "txt", "plain", "plaintext")


class ValidationEntry:
    def __init__(self, entry: LabelledEntry, label: Label) -> None:
        self._explicit = label.explicit
        self._rows: list[tuple[int, list[ShellCommand], str]] = []
        is_conditional = False
        for is_code, values in groupby(entry.values, key=lambda value: value.form == "code"):
            if is_code:
                is_output = bool(self._rows) and _INTRODUCES_OUTPUT.search(self._rows[-1][2]) is not None
                rows = () if is_output else _script(list(values))
                for line, commands, note in rows:
                    left = commands[0].text if commands else note
                    self._rows.append((line, [], left) if is_conditional else (line, commands, note))
                is_conditional = False
                continue
            for value in (value for value in values if not is_blank(value.text) and not says_none(value.text)):
                has_condition = _CONDITIONAL.match(value.text) is not None
                if value.is_lead_in or (value.form == "text" and self._rows and value.line > self._rows[-1][0] + 1):
                    is_conditional = value.is_lead_in and has_condition
                if is_conditional or has_condition:
                    self._rows.append((value.line, [], value.text))
                else:
                    self._rows.append((value.line, *read_commands(value.text, expected=label.explicit)))

    def declares_contract(self) -> bool:
        every = (command for _, commands, _ in self._rows for command in commands)
        commands = (command for command in every if not (holds_placeholder(command.text) or is_doubtful(command.text)))
        return any(command.certain or (self._explicit and " " in command.text) for command in commands)

    def write(self, draft: Draft) -> None:
        for line, commands, note in self._rows:
            for command in commands:
                if not draft.is_filled_in(command.text, line):
                    continue
                if is_doubtful(command.text):
                    not_a_command(draft, command.text, line)
                else:
                    draft.add("validation", command.text, line)
            if commands:
                draft.add("notes", note, line)
            elif not note.rstrip("*_").endswith(":") and draft.is_filled_in(note, line):
                not_a_command(draft, note, line)


def not_a_command(draft: Draft, text: str, line: int) -> None:
    draft.add("notes", text, line)
    fix = "To require it all the same, put it in quotes under validation in the YAML block."
    draft.warn(line, f"{excerpt(text)} is left to the reviewer, as it is not plainly a command that can pass. {fix}")


def _script(values: list[Value]) -> Iterator[tuple[int, list[ShellCommand], str]]:
    """The commands in a fence. Where there are prompts, the other lines are output."""
    has_prompts = any(value.text.startswith("$ ") for value in values)
    set_up: list[str] = []
    closers: list[str] = []
    comment = ""
    for value in _joined(values):
        text = value.text
        # No line of a loop or a here-document can pass by itself.
        if _OPENS_BLOCK.match(text[-500:]):
            closers.append("done" if text.endswith("do") else "fi")
        elif document := _HERE_DOCUMENT.search(text):
            closers.append(document[1])
        if closers:
            if text.partition(" ")[0].rstrip(";") == closers[-1]:
                closers.pop()
            yield from [(value.line, [], text)] if text else ()
            continue
        above, comment = comment, text if text.startswith("#") else ""
        if not text or text.startswith("#") or (has_prompts and not text.startswith("$ ")):
            continue
        is_demand = not (_MEANT_TO_FAIL.search(f"{above} {text}"[:500]) or _CONDITIONAL.match(above))
        if "'" not in text and '"' not in text:
            text = text.partition(" #")[0].rstrip()
        is_shell = value.language in _SHELLS + _UNMARKED
        command = as_command(text) if is_shell and is_demand else None
        step = text.removeprefix("$ ")
        if is_shell and step.startswith(("cd ", "export ", "source ")) and "&&" not in text and len(set_up) < 5:
            set_up.append(step)  # alone it would pass, and the next command would fail without it
        elif command:
            yield value.line, [command._replace(text=" && ".join([*set_up, command.text]))], ""
        else:
            yield value.line, [], text


def _joined(values: list[Value]) -> Iterator[Value]:
    parts: list[str] = []
    for index, value in enumerate(values):
        parts.append(value.text.removesuffix("\\").rstrip())
        if not value.text.endswith(("\\", "&&", " |", " ||")) or index == len(values) - 1:
            yield value._replace(line=value.line - len(parts) + 1, text=" ".join(parts).strip())
            parts = []
