"""The workflow runs that speak for a commit, for the rules that read their artifacts."""

from collections.abc import Iterable

from bot.gate.ci.checks import Check
from bot.gate.facts import WorkflowRun

MAX_RUNS = 30


def finished_runs(checks: Iterable[Check]) -> list[WorkflowRun]:
    """Failures first, then the newest. An artifact is listed before its run ends, when shards may still be missing."""
    ran = [
        check for check in checks if check.tests_the_commit and check.steps and check.state in ("success", "failure")
    ]
    runs = {check.run.id: check.run for check in ran if check.run and check.run.result not in ("running", "held")}
    return sorted(runs.values(), key=lambda run: (run.result != "failure", -run.id))[:MAX_RUNS]


def unfinished(checks: Iterable[Check]) -> list[Check]:
    return [check for check in checks if check.run and check.tests_the_commit and check.state in ("running", "held")]
