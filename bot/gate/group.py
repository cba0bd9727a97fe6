"""The verdict on a merge group: its gated pull requests pass, and so does CI on the group's own commit."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from bot.contract.model import NamedCheck
from bot.contract.policy import Policy
from bot.gate.checks import Tally, current_checks, required_of, tally
from bot.gate.facts import Ci, Target
from bot.gate.findings import Finding, blocked, met, waiting
from bot.gate.ordered import union
from bot.gate.rules.ci import TIME_TO_APPEAR, names_of, unfinished_or_failed
from bot.gate.verdict import GREEN, Verdict


def judge_group(
    gated: Mapping[int, str | None],
    named: Sequence[Sequence[NamedCheck]],
    ci: Ci,
    target: Target,
    policy: Policy,
    queued_at: datetime,
    now: datetime,
) -> Verdict:
    """`gated` holds the outcome of each gated pull request in the group, or None where it has none yet.

    `named` holds the checks that each names. Each is tallied by itself, so that one's list excuses no other.
    """
    if not gated:
        return Verdict((met("group.ungated"),))
    findings: list[Finding] = []
    if shut := [number for number, outcome in gated.items() if outcome in ("blocked", "failed")]:
        findings.append(blocked("group.member_shut", numbers=shut))
    elif pending := [number for number, outcome in gated.items() if outcome not in GREEN]:
        findings.append(waiting("group.member_pending", numbers=pending))
    checks = current_checks(ci, policy)
    deciding = union(tally(checks, each or required_of(target), (), policy).deciding for each in named)
    counted = Tally(deciding, (), all(named))
    findings += unfinished_or_failed(counted)
    if missing := counted.in_state("absent", "skipped"):
        is_early = now < queued_at + TIME_TO_APPEAR
        names = names_of(missing)
        findings.append(waiting("ci.expected", names=names) if is_early else blocked("group.ci_absent", names=names))
    passed = met("group.passed", proof="verified", names=names_of(counted.deciding), numbers=list(gated))
    return Verdict(tuple(findings or [passed]))
