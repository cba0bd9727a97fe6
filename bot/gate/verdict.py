"""The one function that turns a case into a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal

from bot.contract.frozen import Frozen
from bot.gate import rules
from bot.gate.case import Case
from bot.gate.entries import REFUSALS, Decided, Recovered
from bot.gate.findings import Finding
from bot.gate.rules import Rule
from bot.gate.state.attempts import RUNNING

Outcome = Literal["failed", "blocked", "waiting", "overridden", "passed"]
WORST_FIRST: tuple[Outcome, ...] = ("failed", "blocked", "waiting", "overridden", "passed")
GREEN: tuple[Outcome, ...] = ("overridden", "passed")

_MODULES = (import_module(f"{rules.__name__}.{module.name}") for module in iter_modules(rules.__path__))
RULES: tuple[Rule, ...] = tuple(sorted((module.RULE for module in _MODULES), key=lambda rule: rule.order))


class Verdict(Frozen):
    findings: tuple[Finding, ...]
    override: Decided | None = None
    is_observed: bool = False  # the outcome is recorded and shown, and holds nothing
    can_send_back: bool = False  # `rework` would reach the agent, with nobody pasting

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
    checks = {rule: rule.if_assisted if case.assisted else rule.check for rule in RULES}
    found = {rule: list(check(case)) if check else [] for rule, check in checks.items()}
    review_items = [finding for findings in found.values() for finding in findings if finding.is_review_item]
    for rule in RULES:
        found[rule] += rule.check_review_items(case, review_items) if rule.check_review_items else ()
    return Verdict(tuple(_in_order(case, found)), _override(case), case.policy.observes)


def _in_order(case: Case, found: Mapping[Rule, Sequence[Finding]]) -> list[Finding]:
    """What it is too early or too late to act on is deferred."""
    is_running = case.lifecycle.state is RUNNING and not case.assisted
    is_stopped = any(finding.holds for rule in RULES if rule.stops_work for finding in found[rule])
    return [
        deferred(finding) if (is_running and rule.waits_for_agent) or (is_stopped and rule.asks_to_vouch) else finding
        for rule in RULES
        for finding in found[rule]
    ]


def deferred(finding: Finding) -> Finding:
    """The finding as it stands while it is nobody's turn: it still holds the merge, and calls on no one."""
    return replace(finding, status="waiting", is_deferred=True) if finding.holds else finding


def _override(case: Case) -> Decided | None:
    override = case.for_this_commit("override")
    # A lost entry may have been a refusal.
    losses = case.task.all(Recovered)
    refusals = [*case.record.decisions(*REFUSALS), *losses]
    return override if override and all(refusal.at < override.at for refusal in refusals) else None
