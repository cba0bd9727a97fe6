"""Whether any test is known to have passed on a commit. A check that passed may be only a linter, or a job whose
tests were skipped or allowed to fail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from bot.contract.frozen import Frozen
from bot.contract.regex import regex
from bot.gate.ci.checks import Check
from bot.gate.facts import CheckResult
from bot.workflows.document import local_path
from bot.workflows.purpose import LINTERS, Purpose, commands_in, purpose_of_command, purpose_of_name, spaced
from bot.workflows.steps import PlannedJob, Step, candidates, read_plan
from bot.workflows.tasks import Reader, leads_to_tests, script_of_action

_RUNNERS_OWN_STEP = regex(r"Set up job|Complete job|(?:Post|Pre) .*")
_ACTION = regex(r"[\w.-]+/[\w./-]+@\S+|[.$]/\.github/\S+")
# This project's Action passes whatever it finds, even if its set-up fails.
_OWN_ACTION = regex(r"/checkpoint[\w-]*@|^[.$]/.*checkpoint", re.IGNORECASE)
_MAY_ONLY_LINT = regex(r"\b[tn]ox\b")


class _ListedStep(Frozen):
    """A step that GitHub lists, with what its workflow says of it."""

    written: Step
    name: str
    result: CheckResult

    @cached_property
    def purpose(self) -> Purpose:
        step = self.written
        if _OWN_ACTION.search(step.uses):
            return "chore"
        by_name = "unknown" if self.name.startswith("Run ") and _is_unnamed(step) else purpose_of_name(self.name)
        found = {purpose_of_command(command) for command, _ in commands_in(step.script)}
        if step.uses and not step.script:
            found = {purpose_of_name(step.uses.partition("@")[0])}
        if "tests" in found:
            return (
                "checks"
                if LINTERS.search(self.name) and _MAY_ONLY_LINT.search(step.script) and by_name == "checks"
                else "tests"
            )
        # A name is believed only of work that could be what it says.
        if "unknown" in found or not found or (by_name == "tests" and "checks" in found and not _only_lints(step)):
            return by_name
        return "checks" if "checks" in found else "chore"

    @property
    def has_passed(self) -> bool:
        """Whether it succeeded, and would not have if its work had failed."""
        commands = list(commands_in(self.written.script, pipefail=self.written.has_pipefail))
        work = [ignored for command, ignored in commands if purpose_of_command(command) == "tests"]
        work = work or [ignored for command, ignored in commands if purpose_of_command(command) != "chore"]
        return self.result == "success" and not self.written.may_fail and not (work and all(work))


def has_passing_tests(checks: Sequence[Check], read: Reader, *, trusts_services: bool) -> bool:
    """Files are read only until the answer is yes. With `trusts_services`, another CI service need not say "test"."""
    passed = [check for check in checks if check.state == "success" and check.tests_the_commit]
    for check in (check for check in passed if check.run is None and check.may_be_ci):
        if check.role == "tests" or (trusts_services and not LINTERS.search(spaced(check.name))):
            return True
    jobs = sorted((check for check in passed if check.job), key=lambda check: check.role != "tests")
    others: list[_ListedStep] = []
    for check in jobs:
        steps = _steps_of(check, read_plan(check.source, read))
        if any(step.has_passed for step in _tests_among(steps, check)):
            return True
        if check.may_be_ci and not LINTERS.search(spaced(check.name)):
            others += [step for step in steps if step.purpose != "tests" and step.has_passed]
    return any(_calls_tests(step.written, read) for step in others)


def with_tests_allowed_to_fail(checks: Sequence[Check], read: Reader) -> list[Check]:
    """The jobs that passed, and would have whatever their tests did. A matrix needs only one leg that would not."""
    doubtful, strict = [], set()
    for check in (check for check in checks if check.job and check.state == "success" and check.tests_the_commit):
        steps = _steps_of(check, read_plan(check.source, read))
        tests = [step for step in _tests_among(steps, check) if step.result != "skipped"]
        if any(step.has_passed for step in tests):
            strict.add(_matrix_of(check))
        elif tests:
            doubtful.append(check)
    return [check for check in doubtful if _matrix_of(check) not in strict]


def _matrix_of(check: Check) -> tuple[str, str]:
    return check.source, check.name.partition(" (")[0]


def _tests_among(steps: Sequence[_ListedStep], check: Check) -> list[_ListedStep]:
    tests = [step for step in steps if step.purpose == "tests"]
    if tests or not _is_named_for_tests(check):
        return tests
    return [step for step in steps if step.purpose == "unknown" and not _is_a_strangers_action(step.written)]


def with_failed_tests(checks: Sequence[Check]) -> list[Check]:
    """The jobs that passed though GitHub lists a step of theirs that runs tests as failed."""
    return [
        check
        for check in checks
        if check.state == "success"
        and any(step.result == "failure" and step.purpose == "tests" for step in _steps_of(check, ()))
    ]


def _is_named_for_tests(check: Check) -> bool:
    """A workflow's name speaks for its job only if it has no other."""
    purpose = purpose_of_name(check.name)
    if purpose_of_name(check.name.rpartition(" / ")[2]) in ("chore", "checks"):
        return False
    if purpose == "unknown" and check.run and len({job.name.partition(" (")[0] for job in check.run.jobs}) == 1:
        purpose = purpose_of_name(check.run.file)
    return purpose == "tests"


def _steps_of(check: Check, plan: Sequence[PlannedJob]) -> list[_ListedStep]:
    steps = list(_matched_steps(check, plan))
    # A retry, or a late `exit 1`, that was skipped shows that the step which it follows did not fail.
    sound = {step.written.follows_failure_of for step in steps if step.result == "skipped"} - {""}
    return [
        replace(step, written=replace(step.written, may_fail=False)) if step.written.id in sound else step
        for step in steps
    ]


def _matched_steps(check: Check, plan: Sequence[PlannedJob]) -> Iterator[_ListedStep]:
    for name, result in check.steps:
        if _RUNNERS_OWN_STEP.fullmatch(name):
            continue
        fitting = [step for step in candidates(check.name, name, plan) if step.script or step.uses]
        # Of two steps that the name could mean, the one that proves less is taken.
        fitting.sort(key=lambda step: ("*" in step.name, not step.may_fail, step.script))
        yield _ListedStep(fitting[0] if fitting else _from_its_name(name), name, result)


def _from_its_name(name: str) -> Step:
    """GitHub lists a step with no name as `Run`, and then its action or the first line of its script."""
    rest = name.removeprefix("Run ")
    if _ACTION.fullmatch(rest):
        return Step(name, uses=rest)
    is_a_command = rest != name and (purpose_of_command(rest) != "unknown" or purpose_of_name(name) != "tests")
    return Step(name, script=rest if is_a_command else "")


def _is_unnamed(step: Step) -> bool:
    written = step.uses or step.script
    return bool(written) and written.startswith(step.name.removeprefix("Run ")[:8])


def _only_lints(step: Step) -> bool:
    checks = [command for command, _ in commands_in(step.script) if purpose_of_command(command) == "checks"]
    return all(LINTERS.search(command) or " --" in command for command in checks)


def _is_a_strangers_action(step: Step) -> bool:
    return bool(step.uses) and local_path(step.uses) is None


def _calls_tests(step: Step, read: Reader) -> bool:
    if _OWN_ACTION.search(step.uses):
        return False
    folder = local_path(step.uses)
    return leads_to_tests(step.script if folder is None else script_of_action(folder, read), step.directory, read)
