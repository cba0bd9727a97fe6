"""The words for a deploy's verdict."""

from collections.abc import Container, Iterator

from bot.gate.deploys.decisions import spell
from bot.gate.deploys.entries import DeployRefused, DeployVerdict, Hold
from bot.gate.deploys.history import Deploys
from bot.gate.deploys.reads import MAX_COMMITS
from bot.gate.entries import Refused
from bot.gate.facts import digest
from bot.report import engine, text
from bot.report.comments import Comment, refusal_text
from bot.report.text import Markdown

MAX_STATUS_CHARACTERS = 1024
_WHOLE_PLAN, _SHORT_PLAN = 1000, 200


def headline(verdict: DeployVerdict) -> str:
    words = engine.wording("deploys")
    said = engine.say(words["headline"][verdict.code], vars(verdict))
    return f"{words['observed']} {said}" if verdict.is_observed and verdict.outcome != "approved" else said


def reasons(verdict: DeployVerdict, plan_limit: int = _WHOLE_PLAN) -> list[str]:
    return [_reason(verdict, hold, plan_limit) for hold in verdict.holds]


def commands(verdict: DeployVerdict) -> list[str]:
    """What an approver can post now."""
    if verdict.is_observed or verdict.code not in ("needs_a_person", "rejected"):
        return []
    verbs = ("approve",) if verdict.code == "rejected" else ("approve", "reject")
    return [spell(verb, text.visible(verdict.environment, 255), verdict.sha) for verb in verbs]


def in_full(verdict: DeployVerdict, page: str | None = None, *, mentions: bool = False) -> str:
    return _joined(verdict, reasons(verdict), page, mentions)


def status(verdict: DeployVerdict, page: str | None) -> str:
    """Reasons are left out until it fits, so that the commands and the link stay."""
    lines = reasons(verdict, _SHORT_PLAN)
    for kept in range(len(lines), -1, -1):
        rest = [f"… and {len(lines) - kept} more."] if kept < len(lines) else []
        if len(said := _joined(verdict, [*lines[:kept], *rest], page, False)) <= MAX_STATUS_CHARACTERS:
            return said
    return headline(verdict)[:MAX_STATUS_CHARACTERS]


def comments(deploys: Deploys, page: str | None, made: Container[str]) -> Iterator[tuple[int, Comment]]:
    """Each with its issue or pull request: one call for each held commit, and one reply to each refused comment."""
    for request in deploys.waiting:
        verdict = deploys.verdicts[request.id]
        if verdict.code == "needs_a_person" and verdict.place:
            key = f"deploy:{digest([verdict.environment.lower(), verdict.sha])[:16]}"
            yield verdict.place, Comment((key,), in_full(verdict, page, mentions=True))
    places = {each.command: each.number for each in deploys.record.all(DeployRefused)}
    for refusal in deploys.record.all(Refused):
        key = f"deploy-reply:{(refusal.source or '').rpartition(':')[0]}"
        if refusal.source in places and key not in made:
            yield places[refusal.source], Comment((key,), refusal_text(refusal))


def _reason(verdict: DeployVerdict, hold: Hold, plan_limit: int) -> str:
    words = engine.wording("deploys")
    causes = [engine.say(words["hold"][code], {"since": verdict.since, "most": MAX_COMMITS}) for code in hold.codes]
    subject = f"#{hold.number} " if hold.number else f"{text.code(hold.sha[:7])} " if hold.sha else ""
    plan = engine.say(words["plan" if hold.rollback_plan else "no_plan"], vars(hold) | {"limit": plan_limit})
    return f"{subject}{text.listed(causes)}." + (f" {plan}" if hold.number in verdict.merges else "")


def _joined(verdict: DeployVerdict, lines: list[str], page: str | None, mentions: bool) -> str:
    parts = [headline(verdict), "\n".join(f"- {line}" for line in lines)]
    if pastes := commands(verdict):
        names = text.listed([text.name(each) for each in verdict.approvers], conjunction="or")
        who = (text.mentions(verdict.approvers) if mentions else names) or Markdown("Anyone with write access")
        parts.append(engine.say(engine.wording("deploys")["ask"], {"who": who, "place": verdict.place}))
        parts += map(text.fenced, pastes)
    return "\n\n".join(filter(None, [*parts, page and text.link(page, "Details")]))
