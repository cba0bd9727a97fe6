"""The commands that a list under "Validation" asks for."""

import re
from collections.abc import Iterator
from itertools import groupby

from bot.contract.notation.draft import Draft
from bot.contract.notation.entries import Entry, Value
from bot.contract.notation.labels import Label
from bot.contract.notation.placeholders import holds_placeholder, is_blank, says_none
from bot.contract.notation.shell import Command, as_command, read_commands
from bot.contract.text import excerpt

_SHELLS = ("sh", "bash", "shell", "zsh", "console", "shell-session", "powershell", "pwsh", "cmd")
_INTRODUCES_OUTPUT = re.compile(r"\b(?:output|results?|prints?|should (?:see|show))\b.{0,40}:\W*$", re.IGNORECASE)
_OPENS_BLOCK = re.compile(r"(?:for|while|until|if) .*; *(?:do|then)$")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"]?([A-Z_]+)['"]?(?: |$)""")
_UNMARKED = ("", "text", "txt", "plain", "plaintext")


class ValidationEntry:
    def __init__(self, entry: Entry, label: Label) -> None:
        self._explicit = label.explicit
        self._rows: list[tuple[int, list[Command], str]] = []
        for is_code, values in groupby(entry.values, key=lambda value: value.form == "code"):
            if is_code:
                is_output = bool(self._rows) and _INTRODUCES_OUTPUT.search(self._rows[-1][2]) is not None
                self._rows += () if is_output else _script(list(values))
            else:
                texts = (value for value in values if not is_blank(value.text) and not says_none(value.text))
                self._rows += ((value.line, *read_commands(value.text, expected=label.explicit)) for value in texts)

    def declares_contract(self) -> bool:
        commands = [each for _, commands, _ in self._rows for each in commands if not holds_placeholder(each.text)]
        return any(command.certain or (self._explicit and " " in command.text) for command in commands)

    def write(self, draft: Draft) -> None:
        for line, commands, note in self._rows:
            for command in commands:
                if draft.is_filled_in(command.text, line):
                    draft.add("validation", command.text, line)
            if commands:
                draft.add("notes", note, line)
            elif not note.rstrip("*_").endswith(":") and draft.is_filled_in(note, line):
                not_a_command(draft, note, line)


def not_a_command(draft: Draft, text: str, line: int) -> None:
    draft.add("notes", text, line)
    fix = "To require a command that ends by itself, put it alone in backticks."
    draft.warn(line, f"{excerpt(text)} is left to the reviewer, as it is not a command that can pass. {fix}")


def _script(values: list[Value]) -> Iterator[tuple[int, list[Command], str]]:
    """The commands in a fence. Where there are prompts, the other lines are output."""
    has_prompts = any(value.text.startswith("$ ") for value in values)
    set_up: list[str] = []
    closers: list[str] = []
    for value in _joined(values):
        text = value.text
        # No line of a loop or a here-document can pass by itself.
        if _OPENS_BLOCK.match(text):
            closers.append("done" if text.endswith("do") else "fi")
        elif document := _HERE_DOCUMENT.search(text):
            closers.append(document[1])
        if closers:
            if text.partition(" ")[0].rstrip(";") == closers[-1]:
                closers.pop()
            yield from [(value.line, [], text)] if text else ()
            continue
        if not text or text.startswith("#") or (has_prompts and not text.startswith("$ ")):
            continue
        if "'" not in text and '"' not in text:
            text = text.partition(" #")[0].rstrip()
        command = as_command(text) if value.language in _SHELLS + _UNMARKED else None
        if command and command.text.startswith(("cd ", "export ", "source ")) and "&&" not in text and len(set_up) < 5:
            set_up.append(command.text)  # alone it would pass, and the next command would fail without it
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
