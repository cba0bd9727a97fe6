"""What a job's steps check, and which commands its success proves."""

import re
from collections.abc import Iterator
from typing import Literal

from bot.contract.notation.shell import as_command
from bot.onboarding.job_names import fill_in
from bot.onboarding.workflow_yaml import Node, as_text, items, mapping

Purpose = Literal["tests", "checks", "other"]

_TESTS = re.compile(
    r"(?<![a-z])(?:tests?|testing|specs?|e2e|pytest|unittest|doctest|nextest|ctest|vitest|jest|mocha|rspec|phpunit|pest"
    r"|tox|nox|cypress|playwright|bats|coverage|verify|ci"
    r"|(?:make|just|gradlew?|rake) check|gradlew? build|mvnw? .*(?:package|install))(?![a-z])",
    re.IGNORECASE,
)
_CHECKS = re.compile(
    r"(?<![a-z])(?:[a-z]*lint|check|typecheck|build|mypy|pyright|ruff|flake8|tsc|clippy|vet|rubocop|fmt|prettier"
    r"|pre-commit|phpstan|shellcheck)(?![a-z])",
    re.IGNORECASE,
)
_SETS_UP = re.compile(
    r"sudo apt|echo |test |\[|(?:npm ci|(?!mvn|\./mvn|make )(?:[^\s&;]+ ){1,3}(?:install|sync|add))(?: [^&;]*)?$"
)
# Anything that could hide a failure, or make the words mean something else than they do in an issue.
_NOT_PLAIN = re.compile(r"[|;$`*<>\\#]|(?<!&)&(?!&)|^(?:cd|pushd|set|export|source|if|for|while|case|exit|trap|\.|!) ")


def purpose_of(job_id: str, job: Node) -> Purpose:
    steps = [mapping(step) for step in items(job.get("steps"))]
    work = [line for step in steps for line in _lines(step.get("run")) if not _SETS_UP.match(line)]
    actions = [as_text(each.get("uses")) or "" for each in (job, *steps)]
    words = "\n".join([job_id, as_text(job.get("name")) or "", *work, *(each.partition("@")[0] for each in actions)])
    return "tests" if _TESTS.search(words) else "checks" if _CHECKS.search(words) else "other"


def proven_commands(job: Node, workflow: Node, context: Node) -> Iterator[str]:
    """The commands that must have passed, from the repository's root, if the job did."""
    defaults = [mapping(mapping(each.get("defaults")).get("run")) for each in (workflow, job)]
    steps = [mapping(step) for step in items(job.get("steps"))]
    if any(mapping(step.get("with")).keys() & {"ref", "repository"} for step in steps if _is_checkout(step)):
        return
    runner = fill_in(as_text(job.get("runs-on")) or "", context) or ""
    for step in ({**defaults[0], **defaults[1], **each} for each in steps):
        lines = _lines(fill_in(as_text(step.get("run")) or "", context))
        is_bash = step.get("shell") in ("bash", "sh") or ("shell" not in step and re.match("ubuntu|macos", runner))
        is_certain = "if" not in step and not step.get("continue-on-error") and (is_bash or len(lines) == 1)
        if is_certain and step.get("working-directory", ".") in (".", "./") and _fails_with_each(lines):
            yield from (line for line in lines if _verifies(line))


def _fails_with_each(lines: list[str]) -> bool:
    """`bash -e` goes on after a failure on the left of `&&`, unless that is the last line."""
    return not any(map(_NOT_PLAIN.search, lines)) and not any("&&" in line for line in lines[:-1])


def _verifies(line: str) -> bool:
    command = as_command(line)
    is_named = _TESTS.search(line) or _CHECKS.search(line)
    return bool(command and command.certain and is_named and not _SETS_UP.match(line))


def _is_checkout(step: Node) -> bool:
    return (as_text(step.get("uses")) or "").startswith("actions/checkout")


def _lines(script: object) -> list[str]:
    lines = (" ".join(line.split()) for line in (as_text(script) or "").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
