"""The one function that turns a case into a verdict."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bot.gate.case import Case
from bot.gate.entries import REFUSALS, Decided, Recovered
from bot.gate.findings import Finding
from bot.gate.lifecycle import RUNNING
from bot.gate.rules import (
    ancestry,
    approval,
    attempt,
    base,
    candidate,
    ci,
    contract,
    decision,
    duplicate,
    evidence,
    hygiene,
    limits,
    protected,
    scope,
    target,
)

Outcome = Literal["failed", "blocked", "waiting", "overridden", "passed"]
WORST_FIRST: tuple[Outcome, ...] = ("failed", "blocked", "waiting", "overridden", "passed")
GREEN: tuple[Outcome, ...] = ("overridden", "passed")

# Identity comes first, so that nobody mends the evidence for a change that is in the wrong place.
RULES: tuple[Callable[[Case], Iterator[Finding]], ...] = (
    contract.check,
    target.check,
    ancestry.check,
    duplicate.check,
    decision.check,
    limits.check,
    attempt.check,
    candidate.check,
    scope.check,
    protected.check,
    base.check,
    ci.check,
    evidence.check,
    hygiene.check,
)
# What the agent may yet put right before its attempt ends is no reason to call a person.
_PATIENT = ("candidate", "base", "ci", "evidence", "hygiene", "approval")


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...]
    override: Decided | None = None
    is_observed: bool = False  # the outcome is recorded and shown, and holds nothing

    @property
    def outcome(self) -> Outcome:
        holding = [finding for finding in self.findings if finding.holds]
        if not holding:
            return "passed"
        if self.override:
            return "overridden"
        blocks = [finding for finding in holding if finding.status == "blocked"]
        return "failed" if any(finding.fails for finding in blocks) else "blocked" if blocks else "waiting"

    @property
    def is_green(self) -> bool:
        return self.outcome in GREEN


def evaluate(case: Case) -> Verdict:
    if case.assisted:
        held = (*decision.damage(case), *scope.unlisted_files(case), *protected.check(case))
        return Verdict((*held, *contract.proposal(case.proposed_policy)), _override(case), case.policy.observes)
    findings = [finding for rule in RULES for finding in rule(case)]
    findings += list(approval.check(case, findings))
    # Nobody is asked to approve or vouch for work that has been sent back or has ended.
    is_refused = any(finding.rule in ("decision", "limits") and finding.holds for finding in findings)
    patient = _PATIENT if case.life.state is RUNNING else ("approval", "evidence") if is_refused else ()
    return Verdict(
        tuple(_deferred(each) if each.rule in patient else each for each in findings),
        _override(case),
        case.policy.observes,
    )


def _deferred(finding: Finding) -> Finding:
    return replace(finding, status="waiting", is_deferred=True) if finding.holds else finding


def _override(case: Case) -> Decided | None:
    override = case.for_this_commit("override")
    # A lost entry may have been a refusal.
    losses = [each for record in case.task.lineage for each in record.all(Recovered)]
    refusals = [*case.record.decisions(*REFUSALS), *losses]
    return override if override and all(each.at < override.at for each in refusals) else None
