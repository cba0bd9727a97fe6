"""The `checkpoint` check run that a report calls for."""

import re
from dataclasses import dataclass
from typing import Literal

from bot.gate.case import Case
from bot.gate.verdict import Outcome, Verdict
from bot.report import engine, text
from bot.report.next_steps import way_forward
from bot.report.records import decision_record, handoff_record
from bot.report.report import Report

Conclusion = Literal["success", "failure", "action_required", "neutral"]

MAX_OUTPUT_BYTES = 65_000
MAX_ANNOTATIONS = 50
MAX_BUTTONS = 3
# `neutral` and `skipped` would satisfy a required check, so neither is used where the policy enforces.
_CONCLUSIONS: dict[Outcome, Conclusion | None] = {
    "waiting": None,
    "blocked": "action_required",
    "failed": "failure",
    "overridden": "success",
    "passed": "success",
}


@dataclass(frozen=True)
class Button:
    identifier: str
    label: str
    description: str


@dataclass(frozen=True)
class CheckRun:
    outcome: Outcome
    title: str
    summary: str
    text: str = ""
    annotations: tuple[tuple[str, str], ...] = ()  # path, message
    buttons: tuple[Button, ...] = ()
    number: int | None = None  # the pull request that its buttons act on
    details_url: str | None = None
    is_observed: bool = False

    @property
    def conclusion(self) -> Conclusion | None:
        """None while the run is in progress."""
        return "neutral" if self.is_observed else _CONCLUSIONS[self.outcome]


def check_for(case: Case, verdict: Verdict, report: Report, details_url: str | None) -> CheckRun:
    blocks = report.having("blocked") if not (verdict.is_green or report.is_observed) else []
    handoff = None if case.assisted else handoff_record(case, report)
    body = engine.page("check.md", report=report, handoff=handoff, decision=decision_record(case, report))
    return CheckRun(
        outcome=report.outcome,
        title=plain(report.headline),
        summary=_summary(report, verdict),
        text=text.within_bytes(body, MAX_OUTPUT_BYTES),
        annotations=tuple((path, plain(line.title)) for line in blocks for path in line.paths)[:MAX_ANNOTATIONS],
        buttons=_buttons(report),
        number=case.pull.number,
        details_url=details_url,
        is_observed=report.is_observed,
    )


def bare_check(report: Report, number: int | None = None) -> CheckRun:
    """For a verdict with no task behind it: a person's pull request, a merge group, or a read that failed."""
    buttons = () if report.outcome == "passed" or number is None else _buttons(report)
    title, summary = plain(report.headline), _summary(report, None)
    return CheckRun(report.outcome, title, summary, buttons=buttons, number=number, is_observed=report.is_observed)


def plain(markdown: str) -> str:
    """A check's title and its annotations are shown as they are, with no Markdown."""
    return text.visible(re.sub(r"^[^\w`]+", "", markdown).replace("`", ""), 200)


def _summary(report: Report, verdict: Verdict | None) -> str:
    summary = engine.page("findings.md", report=report, way=way_forward(report), override=verdict and verdict.override)
    return text.within_bytes(summary, MAX_OUTPUT_BYTES)


def _buttons(report: Report) -> tuple[Button, ...]:
    """A button does what a command offered in the report would. GitHub shows them only on a completed run."""
    offered = {step.verb for line in report.having("blocked") for step in line.steps if line.rule != "hygiene"}
    words = engine.wording("buttons")
    verbs = [verb for verb in words if verb in offered or verb == "recheck"] if report.outcome != "waiting" else []
    return tuple(Button(verb, **words[verb]) for verb in verbs[:MAX_BUTTONS])
