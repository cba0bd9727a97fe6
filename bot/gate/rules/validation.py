"""The part of the `evidence` rule that concerns the commands a contract wants run."""

from collections.abc import Iterator, Sequence

from bot.contract.model import NamedCheck
from bot.contract.redact import redact
from bot.gate.case import Case
from bot.gate.checks import Check, State, tally
from bot.gate.findings import Finding, blocked, met, note, waiting
from bot.gate.notes import ReportedRun, one_line, reported_runs
from bot.gate.rules import ci


def check(case: Case) -> Iterator[Finding]:
    reports = reported_runs(case)
    # Reports are stored redacted, so they are found by the redacted command.
    commands = {one_line(redact(command)): one_line(command) for command in case.terms.every("validation")}
    for stored, command in commands.items():
        yield _judge(case, command, reports.get(stored))
    for command, report in reports.items():
        if command not in commands and report.binding == "bound" and report.run.exit_code:
            yield note("evidence.other_run_failed", command=command, exit=report.run.exit_code)


def _judge(case: Case, command: str, report: ReportedRun | None) -> Finding:
    bound = report if report and report.binding == "bound" else None
    if bound and bound.run.exit_code:
        return blocked("evidence.run_failed", asks="validation", command=command, exit=bound.run.exit_code)
    results = _results_in_ci(case, command)
    if "failure" in results:
        name, mapped = results["failure"], case.policy.check_for(command)
        is_optional = not mapped and all(check.name != name for check in case.tally.deciding)
        stopped = mapped if mapped and mapped.casefold() != name.casefold() else None
        return blocked(
            "evidence.run_failed_in_ci",
            fails=True,
            command=command,
            name=name,
            stopped=stopped,
            is_optional=is_optional,
        )
    if "held" in results:
        return waiting("evidence.run_awaits_ci", command=command) if case.tally.in_state("held") else ci.held(case)
    if "running" in results:
        if not ci.is_overdue(case, [check for check in case.checks if check.state == "running"]):
            return waiting("evidence.run_awaits_ci", command=command)
    elif "success" in results:
        return met("evidence.run_verified", proof="verified", command=command, name=results["success"])
    if bound and is_believed(case, bound.proof):
        return met("evidence.run_reported", proof=bound.proof, command=command)
    situation = "untrusted" if bound else report.binding if report else "missing"
    sha = report.run.sha if report else None
    if ci_may_yet_prove(case):
        return waiting("evidence.run_awaits_ci", command=command, situation=situation, named=sha)
    return blocked("evidence.run_unproven", asks="validation", command=command, situation=situation, named=sha)


def is_believed(case: Case, proof: str) -> bool:
    return proof != "claimed" or case.policy.trust_claims


def ci_may_yet_prove(case: Case) -> bool:
    return any(finding.code in ("ci.later", "ci.running", "ci.expected", "ci.held") for finding in ci.check(case))


def _results_in_ci(case: Case, command: str) -> dict[State, str]:
    """How CI's own runs of the command went, each with the name of a check."""
    if mapped := case.policy.check_for(command):
        pins = [named for named in case.terms.checks if named.name == mapped] or [NamedCheck(mapped)]
        return {check.state: check.name for check in tally(case.checks, pins, (), case.policy).deciding}
    # An optional job that runs it too, on a nightly toolchain say, has no say over those that must pass.
    return _results_of_steps(case.tally.deciding, command) or _results_of_steps(case.tally.others, command)


def _results_of_steps(checks: Sequence[Check], command: str) -> dict[State, str]:
    results: dict[State, str] = {}
    for check in checks:
        for step, result in check.steps:
            if one_line(step) == f"Run {command}" and check.state != "stale":
                results["running" if check.state == "running" else result] = check.name
    return results
