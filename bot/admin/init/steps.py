"""What a job's steps check, and which commands its success proves."""

import re
from collections.abc import Iterator
from typing import Literal

from bot.contract.values.shell import as_command
from bot.workflows.document import Node, as_text, items, mapping
from bot.workflows.scripts import lines_of
from bot.workflows.steps import steps_of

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


def purpose_of(job_id: str, job: Node) -> Purpose:
    steps = [mapping(step) for step in items(job.get("steps"))]
    work = [line for step in steps for line in lines_of(as_text(step.get("run")) or "") if not _SETS_UP.match(line)]
    actions = [as_text(each.get("uses")) or "" for each in (job, *steps)]
    words = "\n".join([job_id, as_text(job.get("name")) or "", *work, *(each.partition("@")[0] for each in actions)])
    return "tests" if _TESTS.search(words) else "checks" if _CHECKS.search(words) else "other"


def proven_commands(job: Node, workflow: Node, context: Node) -> Iterator[str]:
    """The commands that must have passed, from the repository's root, if the job did."""
    calls = (call for step in steps_of(job, workflow, context) if not step.is_conditional for call in step.calls)
    return filter(_verifies, dict.fromkeys(call.line for call in calls if call.directory == "."))


def _verifies(line: str) -> bool:
    command = as_command(line)
    is_named = _TESTS.search(line) or _CHECKS.search(line)
    return bool(command and command.certain and is_named and not _SETS_UP.match(line))
