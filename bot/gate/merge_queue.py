"""The verdict on a merge group: its gated pull requests pass, and so does CI on the group's own commit."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.contract.model import NamedCheck
from bot.contract.ordered import union
from bot.contract.policy import Policy
from bot.gate.ci.checks import UNPROVEN, Check, Tally, current_checks
from bot.gate.ci.deciding import tally
from bot.gate.facts import Ci, Target
from bot.gate.findings import Finding, blocked, met, waiting
from bot.gate.rules.ci import TIME_TO_APPEAR, names_of, unfinished_or_failed
from bot.gate.verdict import GREEN, Outcome, Verdict


@dataclass(frozen=True)
class Member:
    """A gated pull request in the group."""

    number: int
    outcome: Outcome | None  # None until it has been judged
    checks: tuple[NamedCheck, ...]
    waived: tuple[str, ...]
    waives_all: bool = False


def judge_group(
    members: Sequence[Member], ci: Ci, target: Target, policy: Policy, queued_at: datetime, now: datetime
) -> Verdict:
    if not members:
        return Verdict((met("group.ungated"),))
    findings: list[Finding] = []
    if shut := [each.number for each in members if each.outcome in ("blocked", "failed")]:
        findings.append(blocked("group.member_shut", numbers=shut))
    elif pending := [each.number for each in members if each.outcome not in GREEN]:
        findings.append(waiting("group.member_pending", numbers=pending))
    checks, is_early = current_checks(ci, policy), now < queued_at + TIME_TO_APPEAR
    # Each is tallied by itself, so that one's list or waiver excuses no other.
    deciding = union(_needed_by(member, checks, target, policy, is_early) for member in members)
    counted = Tally(deciding, (), all(member.checks for member in members))
    findings += unfinished_or_failed(counted)
    absent, skipped = counted.in_state("absent", "unbacked"), counted.in_state("skipped")
    if (absent or skipped) and is_early:
        findings.append(waiting("ci.expected", names=names_of([*absent, *skipped])))
    elif absent:
        findings.append(blocked("group.ci_absent", names=names_of(absent)))
    elif skipped:
        findings.append(blocked("group.ci_skipped", names=names_of(skipped)))
    if (absent or skipped) and not is_early:
        # That is what shuts the member, so it is not said twice.
        findings = [each for each in findings if each.code != "group.member_shut"]
    numbers = [each.number for each in members]
    passed = met(
        "group.passed", proof="verified" if deciding else "attested", names=names_of(deciding), numbers=numbers
    )
    return Verdict(tuple(findings or [passed]), is_observed=policy.observes)


def troubles_of(
    member: Member, ci: Ci, target: Target, policy: Policy, queued_at: datetime, now: datetime
) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """For its own comment: the checks that did not run on the group, and those that failed. None until known."""
    is_early = now < queued_at + TIME_TO_APPEAR
    needed = Tally(tuple(_needed_by(member, current_checks(ci, policy), target, policy, is_early)), (), False)
    not_run = () if is_early else tuple(sorted({check.name for check in needed.in_state(*UNPROVEN)}))
    failed = tuple(names_of(needed.in_state("failure")))
    have_passed = all(check.state == "success" for check in needed.deciding)
    return (not_run, failed) if not_run or failed or have_passed else None


def _needed_by(member: Member, checks: Sequence[Check], target: Target, policy: Policy, is_early: bool) -> list[Check]:
    deciding = tally(checks, policy, member.checks, target.required, policy.checks_above_floor).deciding
    is_tested = any(check.state == "success" and check.may_be_ci for check in deciding)
    have_tests_passed = any(
        check.state == "success" and check.role == "tests" and check.may_be_ci for check in deciding
    )

    def is_excused(check: Check) -> bool:
        # It has had its say on the pull request, and a group has no title, author or review.
        is_for_pulls = check.state == "skipped" and check.role in ("people", "scanner", "gate") and not member.checks
        is_waived = check.state in UNPROVEN and (member.waives_all or check.name in member.waived)
        is_spared = check.state == "skipped" and check.job is not None and check.role == "build" and not member.checks
        return (is_for_pulls and is_tested) or (is_spared and have_tests_passed) or (is_waived and not is_early)

    return [check for check in deciding if not is_excused(check)]
