"""Follows a command into the repository: to a make target, a package's script, a script's file or a local action."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from bot.contract.regex import regex
from bot.workflows.document import as_text, load_yaml, mapping
from bot.workflows.purpose import commands_in, purpose_of_command
from bot.workflows.spelling import respell
from bot.workflows.syntax import all_steps

MAX_COMMANDS = 500  # that are followed from one step
MAX_GOALS = 20  # of one call to make

Reader = Callable[[str], str | None]  # from a path to the file's text

_RECIPE_FILES = {"make": ("Makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_SCRIPT = regex(r"(?:pwsh )?((?:[\w.-]+/)+[\w-]+(?:\.sh|\.ps1)?)(?: |$)")
# Where the file cannot be read, only these names are taken to mean "everything".
_MEANS_EVERYTHING = regex(r"(?:[ /](?:ci|verify)(?:\.\w+)?|^(?:make|just|rake) check|\brake)$")


def leads_to_tests(script: str, directory: str, read: Reader) -> bool:
    """Whether the script, or what it calls in the repository, runs tests and fails if they do."""
    scripts, seen = [script], set[str]()
    for command, is_ignored in islice(chain.from_iterable(map(commands_in, scripts)), MAX_COMMANDS):
        purpose = purpose_of_command(command)
        if is_ignored or purpose == "chore" or command in seen:
            continue
        seen.add(command)
        if purpose == "tests":
            return True
        called = list(_called_by(respell(command)[0], directory, read))
        if not called and _MEANS_EVERYTHING.search(command):
            return True
        scripts += called
    return False


def script_of_action(folder: str, read: Reader) -> str:
    """The commands of a local composite action, less those that may fail."""
    text = read(posixpath.join(folder, "action.yml")) or read(posixpath.join(folder, "action.yaml"))
    steps = all_steps(mapping(load_yaml(text or "").get("runs")))
    return "\n".join(as_text(step.get("run")) or "" for step in steps if not step.get("continue-on-error"))


def _called_by(command: str, directory: str, read: Reader) -> Iterator[str]:
    def text_of(name: str) -> str | None:
        path = posixpath.normpath(posixpath.join(directory, name))
        return None if path.startswith(("/", "..")) else read(path)

    program, *words = command.replace("$(MAKE)", "make").split() or [""]
    if program in _RECIPE_FILES and (text := next(filter(None, map(text_of, _RECIPE_FILES[program])), None)):
        goals = [word for word in words if re.fullmatch(r"[A-Za-z][\w./-]*", word)]
        yield from (_recipe(text, program, re.escape(goal)) for goal in goals[:MAX_GOALS])
        yield from [] if goals else [_recipe(text, program, r"[A-Za-z][\w-]*")]
    elif program == "npm" and words[:1] == ["run"] and words[1:]:
        yield from filter(None, [_package_script(text_of("package.json") or "", words[1])])
    elif (script := _SCRIPT.match(command)) and (text := text_of(script[1])):
        yield text


def _recipe(text: str, program: str, goal: str) -> str:
    """The first rule for the goal, as a script that makes its prerequisites first."""
    rule = re.search(rf"^{goal} *:(?!=)([^#\n]*).*((?:\n[ \t].*)*)", text, re.MULTILINE)
    if not rule:
        return ""
    lines = [line for line in rule[2].splitlines() if not line.lstrip("\t @").startswith("-")]  # `-` ignores a failure
    return "\n".join([*(f"{program} {needed}" for needed in rule[1].split()), *lines])


def _package_script(text: str, name: str) -> str | None:
    try:
        return as_text(json.loads(text.removeprefix("\ufeff"))["scripts"][name])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
