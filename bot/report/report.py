"""A verdict in words: the one value that the check, the comment, the command line and the pages all show."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.contract.frozen import Frozen
from bot.contract.ordered import union
from bot.contract.redact import redact
from bot.gate.case import Case
from bot.gate.entries import ProofLevel
from bot.gate.events.decisions import needs_an_owner
from bot.gate.findings import Finding, Status
from bot.gate.fixable import FIXABLE
from bot.gate.rules.approval import REVIEW_NEEDED, is_cleared, owner_groups
from bot.gate.state.private_people import unnamed
from bot.gate.verdict import Outcome, Verdict
from bot.report import engine
from bot.report.context import context_of, masked, private_text

# In these, `name` is a checkpoint's. Elsewhere it may be a check's.
_ABOUT_A_CHECKPOINT = (
    "evidence.complete",
    "evidence.awaits_ci",
    "evidence.incomplete",
    "approval.approve_needed",
    "approval.approve_given",
)


class OfferedStep(Frozen):
    """One way forward. In the wording it has a `command` with `arguments`, an `ask` of the agent, or a `paste`."""

    do: str
    paste: str | None = None
    verb: str | None = None  # of the slash command that it pastes
    subject: str | None = None  # what that command approves
    arguments: str = ""
    ask: str | None = None  # what it asks of the agent, without the mention
    ask_last: str | None = None  # the same, worded to follow requests that will make a new commit


class Line(Frozen):
    """One finding. `title`, `message` and each step's `do` are Markdown, with other people's text made safe."""

    code: str
    status: Status
    title: str
    message: str
    steps: tuple[OfferedStep, ...] = ()
    paths: tuple[str, ...] = ()
    proof: ProofLevel | None = None
    people: tuple[str, ...] = ()  # who takes the steps; with none, anyone with write access
    is_routine: bool = False  # left out of the comment
    # What it is about, masked like the words.
    checkpoint: str | None = None  # its name, or in an approval its handle
    command: str | None = None  # a validation command, redacted
    is_review_item: bool = False
    is_cleared: bool = False  # a review item that has had its approval
    is_for_owners: bool = False  # should none of `people` be able to act, only an admin can
    barred: str | None = None  # who may not take its step that accepts

    @property
    def rule(self) -> str:
        return self.code.partition(".")[0]

    @property
    def in_full(self) -> str:
        """The title and the message, for where there is no layout."""
        return ("\n" if self.title.endswith(":") else ". ").join(filter(None, (self.title, self.message)))

    @property
    def in_brief(self) -> str:
        """The title, with the list that it introduces if it ends in a colon."""
        return f"{self.title}\n{self.message}" if self.title.endswith(":") else self.title


class Report(Frozen):
    outcome: Outcome
    headline: str
    lines: tuple[Line, ...]
    agent: str = ""  # the mention that it answers to
    is_observed: bool = False

    def having(self, *statuses: Status) -> list[Line]:
        return [line for line in self.lines if line.status in statuses]

    @property
    def blocks(self) -> list[Line]:
        """Less the review that only review items call for."""
        return [line for line in self.having("blocked") if line.code != REVIEW_NEEDED]

    @property
    def review_items(self) -> list[Line]:
        return [line for line in self.lines if line.is_review_item]

    @property
    def problems(self) -> list[Line]:
        """What stands in the way, in the order that it is shown: blocks, then review items with their review."""
        blocked = self.having("blocked")
        reviews = [line for line in blocked if line.code in (REVIEW_NEEDED, "approval.accept_needed")]
        items = [line for line in self.review_items if not line.is_cleared]
        if not (reviews and items):
            return blocked or self.having("waiting")[:1]
        return [*(line for line in blocked if line not in reviews), *items, *reviews]


def report_on(case: Case, verdict: Verdict) -> Report:
    hidden = private_text(case)
    findings = [replace(finding, data=_public(case, masked(finding.data, hidden))) for finding in verdict.findings]
    context = context_of(case, findings)
    return _report(verdict, [_addressed(case, finding, context) for finding in findings], context)


def _addressed(case: Case, finding: Finding, context: Mapping[str, Any]) -> Line:
    """Nobody is offered a first step that would be refused them."""
    line = word(finding, context)
    first, owners = line.steps[0] if line.steps else None, finding.owners or case.terms.confirmed.receivers
    if first and first.verb and needs_an_owner(first.verb, first.subject):
        owners = owners or union(owner_groups(case))
    is_barred = (first and first.verb == "accept") or finding.data.get("barred")
    unable = (case.barred or "").lower() if is_barred else ""
    offers_accept = any(step.verb == "accept" for step in line.steps)
    return replace(
        line,
        people=_unnamed(case, [login for login in owners or case.people if login.lower() != unable]),
        is_cleared=finding.is_review_item and is_cleared(case, finding),
        is_for_owners=bool(owners),
        barred=_unnamed(case, [case.barred])[0] if case.barred and offers_accept else None,
    )


def _public(case: Case, data: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**data, "barred": _unnamed(case, [data["barred"]])[0]} if data.get("barred") else data


def _unnamed(case: Case, people: Sequence[str]) -> tuple[str, ...]:
    return unnamed(people, case.task, case.terms, case.pull)


def report_without_case(verdict: Verdict, **context: Any) -> Report:
    context = {"assisted": False, "failing": None, **context}
    return _report(verdict, [word(finding, context) for finding in verdict.findings], context)


def word(finding: Finding, shared: Mapping[str, Any], own: Mapping[str, Any] | None = None) -> Line:
    """A finding in words. `own` wording is laid over the usual.

    A variable that the finding does not give is an error, unless its wording file lists it as `optional`.
    """
    rule, _, situation = finding.code.partition(".")
    words = {**engine.wording(rule).get(situation, {}), **(own or {})}
    unset = dict.fromkeys(engine.wording(rule).get("optional", ()))
    context = {**unset, **shared, "paths": finding.paths, "status": finding.status, **finding.data}
    steps = [
        _step(do, step, context)
        for step in words.get("steps", ())
        if not finding.is_deferred and (do := engine.say(step["do"], context))
    ]
    return Line(
        code=finding.code,
        status=finding.status,
        title=engine.say(words["title"], context),
        message=engine.say(words.get("message", ""), context),
        steps=tuple(steps),
        paths=finding.paths,
        proof=finding.proof,
        is_routine=words.get("routine", False),
        checkpoint=finding.data["name"] if finding.code in _ABOUT_A_CHECKPOINT else None,
        command=redact(finding.data["command"]) if rule == "evidence" and "command" in finding.data else None,
        is_review_item=finding.is_review_item,
    )


def _step(do: str, words: Mapping[str, str], context: Mapping[str, Any]) -> OfferedStep:
    if "command" in words:
        verb, _, subject = words["command"].partition(" ")
        arguments = engine.paste(words.get("arguments", ""), context)
        return OfferedStep(do, f"/checkpoint {words['command']} {arguments}".strip(), verb, subject or None, arguments)
    if "ask" in words:
        ask, last = engine.paste(words["ask"], context), engine.paste(words.get("ask_last", ""), context) or None
        return OfferedStep(do, f"{context['agent']} {ask}", ask=ask, ask_last=last)
    return OfferedStep(do, engine.paste(words["paste"], context) if "paste" in words else None)


def _sent_by_command(line: Line) -> Line:
    """Where Checkpoint can reach the agent, a command takes the place of the message to paste."""
    steps = (replace(step, paste="/checkpoint rework", verb="rework") if step.ask else step for step in line.steps)
    return replace(line, steps=tuple(steps))


def _report(verdict: Verdict, lines: Sequence[Line], context: Mapping[str, Any]) -> Report:
    if verdict.can_send_back and all(line.code in FIXABLE for line in lines if any(step.ask for step in line.steps)):
        lines = list(map(_sent_by_command, lines))
    report = Report(verdict.outcome, "", tuple(lines), context.get("agent", ""), verdict.is_observed)
    needs_only_review = report.outcome == "blocked" and not report.blocks
    counted = [line for line in report.problems if line.is_review_item] if needs_only_review else report.blocks
    context = {
        **context,
        "first": report.problems[0].title if report.problems else None,
        "more": max(len(counted) - 1, 0),
        "override": verdict.override,
        "codes": [line.code for line in lines],
    }
    words = engine.wording("headline")["observe" if verdict.is_observed else "enforce"]
    return replace(report, headline=engine.say(words["review" if needs_only_review else verdict.outcome], context))
