"""Whether a merged task needs a person before it is deployed, and its rollback plan."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from bot.contract.redact import redact
from bot.gate.assembly import recorded_case
from bot.gate.deploys.entries import Hold
from bot.gate.deploys.reads import KnownPull
from bot.gate.entries import Candidate, Closed, Opened, Recovered
from bot.gate.events.closing import verdict_at_closing
from bot.gate.facts import Repository
from bot.gate.record import Task
from bot.gate.rules.evidence.notes import task_notes
from bot.gate.state.terms import recorded_policy

MAX_PLAN_CHARACTERS = 20_000


def merge_of(known: KnownPull) -> Closed | None:
    """None unless the pull request's record says that it was merged."""
    closed = known.task.own.closed if known.task.own.all(Opened) else None
    return closed if closed and closed.outcome != "rejected" else None


def hold_on(task: Task, repository: Repository, now: datetime, *, is_whole: bool = True) -> Hold | None:
    """None if it needs nobody. A deploy that has only the task's early commits does not have it whole."""
    if (closed := task.own.closed) is None:
        return None
    codes = tuple(dict.fromkeys(_reasons(task, closed, repository, now))) + (() if is_whole else ("halfway",))
    hold = Hold(codes=codes, number=task.own.subject.number, sha=closed.merge_commit)
    return _with_plan(hold, task) if codes else None


def _reasons(task: Task, closed: Closed, repository: Repository, now: datetime) -> Iterator[str]:
    record = task.own
    # An edit of the issue after the merge can add a term, and cannot take one away.
    at_merge = replace(task, issue=task.issue.as_of(closed.at) if task.issue else None)
    for version in (task, at_merge):
        candidate = record.candidate(closed.sha) or record.last(Candidate)
        case = recorded_case(version, repository, recorded_policy(record), now, candidate)
        of_surfaces = (surface.task_class for surface in case.policy_surfaces)
        if "irreversible" in (*case.terms.values("task_class"), *of_surfaces):
            yield "irreversible"
        if "production_deploy" in case.terms.every("surfaces"):
            yield "forbids_deploy"
    judged = verdict_at_closing(record, closed)
    if closed.outcome in ("bypassed", "overridden"):
        yield closed.outcome
    elif closed.outcome == "observed" and not (judged and judged.outcome == "passed"):
        yield "bypassed"
    if any(record.all(Recovered) for record in task.lineage):
        yield "damaged"


def _with_plan(hold: Hold, task: Task) -> Hold:
    notes = task_notes(Task(task.own) if task.is_confidential else task, "rollback_plan")
    if not notes:
        return hold
    plan = redact(notes[-1].text)
    if len(plan) > MAX_PLAN_CHARACTERS:
        plan = f"{plan[:MAX_PLAN_CHARACTERS]}\n… The rest is on #{hold.number}."
    return replace(hold, rollback_plan=plan, proof=notes[-1].proof)
