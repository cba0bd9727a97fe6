"""The verdict on deploying one commit to one environment. The protection rule and a deploy job get the same one."""

from dataclasses import dataclass, replace
from datetime import datetime

from bot.gate.deploys import reads
from bot.gate.deploys.entries import DeployEnded, DeployRequested, DeployVerdict, Hold
from bot.gate.deploys.history import Deploys
from bot.gate.deploys.merges import Account, task_halfway_at
from bot.gate.facts import Repository
from bot.gate.reads import Need, Snapshot, WorkflowRuns, or_need
from bot.gate.record import Record

MAX_HOLDS = 50
MAX_APPROVALS_READ = 20


@dataclass(frozen=True)
class Question:
    environment: str
    sha: str
    branch: str | None = None
    since: str | None = None  # what is live, if the one who asks knows


@dataclass(frozen=True)
class Judgement:
    verdict: DeployVerdict
    endings: tuple[DeployEnded, ...] = ()  # what was learnt of earlier deploys
    unheard: tuple[int, ...] = ()  # pull requests to reconcile


def ask(record: Record, snapshot: Snapshot[Repository], question: Question, now: datetime) -> Judgement | Need:
    """For a deploy job. Nothing of it is recorded."""
    return or_need(lambda: judge(Deploys(record), snapshot, question, now))


def judge(deploys: Deploys, snapshot: Snapshot[Repository], question: Question, now: datetime) -> Judgement:
    policy, name, sha = snapshot.policy, question.environment, question.sha
    verdict = DeployVerdict(
        environment=name, sha=sha, outcome="held", code="needs_a_person", is_observed=policy.observes
    )
    if (guarded := policy.environment(name)) is None:
        return Judgement(replace(verdict, code="broken_policy" if snapshot.policy_file.errors else "unguarded"))
    verdict = replace(verdict, approvers=guarded.approvers)
    earlier = next((each for each in reversed(deploys.verdicts.values()) if _is_about(each, name, sha)), None)
    if decision := deploys.decisions(name).get(sha):
        if earlier:
            verdict = replace(verdict, since=earlier.since, holds=earlier.holds, merges=earlier.merges)
        if decision.approves:
            return Judgement(replace(verdict, outcome="approved", code="approved", by=decision.by.login))
        return Judgement(replace(verdict, outcome="rejected", code="rejected", by=decision.by.login))
    live, endings = (question.since, ()) if question.since else _last_live(deploys, snapshot, name, now)
    verdict = replace(verdict, since=live or guarded.since)
    judgement = _of_range(verdict, snapshot, question.branch, now)
    if judgement.verdict.code == "rollback" and earlier and earlier.answer is None:
        # A run that was left waiting would otherwise undo the newer deploy, on the strength of that one's approval.
        judgement = Judgement(replace(verdict, holds=(Hold(codes=("overtaken",)),), place=earlier.place))
    return replace(judgement, endings=endings)


def _is_about(verdict: DeployVerdict, environment: str, sha: str) -> bool:
    return (verdict.environment.lower(), verdict.sha) == (environment.lower(), sha)


def _of_range(verdict: DeployVerdict, snapshot: Snapshot[Repository], branch: str | None, now: datetime) -> Judgement:
    span = snapshot[reads.Between(verdict.since, verdict.sha)] if verdict.since else None
    if verdict.since is None or span is None or not span.is_whole:
        code = "first" if verdict.since is None else "too_long" if span else "incomparable"
        return Judgement(_placed(replace(verdict, holds=(Hold(codes=(code,)),)), snapshot))
    if not span.commits:
        if span.is_behind and (number := task_halfway_at(verdict.sha, snapshot)):
            return Judgement(replace(verdict, holds=(Hold(codes=("halfway",), number=number),), place=number))
        return Judgement(replace(verdict, outcome="approved", code="rollback" if span.is_behind else "unchanged"))
    account = Account(snapshot, verdict.since, branch, now)
    account.walk(verdict.sha, span)
    holds = (*account.holds, *account.unknown)[:MAX_HOLDS]
    verdict = replace(verdict, holds=holds, merges=tuple(account.merges))
    if not holds:
        return Judgement(replace(verdict, outcome="approved", code="nobody_needed"))
    if account.unknown:
        # An approver should see all that they approve, so nobody is called yet.
        verdict = replace(verdict, outcome="unknown", code="unknown")
    return Judgement(_placed(verdict, snapshot), unheard=tuple(account.unheard))


def _placed(verdict: DeployVerdict, snapshot: Snapshot[Repository]) -> DeployVerdict:
    """On the newest merge that holds it, else on whichever pull request brought the commit."""
    place = next((each.number for each in verdict.holds if each.number), None)
    if place is None:
        place = next((each.number for each in snapshot[reads.PullsWith(verdict.sha)] if each.merged_by), None)
    return replace(verdict, place=place)


def _last_live(
    deploys: Deploys, snapshot: Snapshot[Repository], environment: str, now: datetime
) -> tuple[str | None, tuple[DeployEnded, ...]]:
    """The last approved deploy that succeeded."""
    if not deploys.to(environment):
        return _last_live_by_a_job(deploys, snapshot, environment), ()
    endings = []
    for request in deploys.approved(environment):
        if (succeeded := deploys.endings.get(request.id)) is None:
            succeeded, is_final = _outcome_of(request, snapshot)
            endings += [DeployEnded(at=now, request=request.id, succeeded=succeeded)] if is_final else []
        if succeeded:
            return request.sha, tuple(endings)
    return None, tuple(endings)


def _last_live_by_a_job(deploys: Deploys, snapshot: Snapshot[Repository], environment: str) -> str | None:
    """Without the protection rule no deploy is seen. The sign of one is a run that an approval let pass."""
    approvals = [each for each in deploys.decisions(environment).values() if each.approves]
    for approval in reversed(approvals[-MAX_APPROVALS_READ:]):
        passed = (each for each in snapshot[WorkflowRuns(approval.sha)] if each.result == "success")
        # Schedules and comments, the approval among them, start runs of their own on the same commit.
        by_hand = (each for each in passed if each.attempt > 1 or each.event in ("workflow_dispatch", "release"))
        if any(each.started_at >= approval.at for each in by_hand):
            return approval.sha
    return None


def _outcome_of(request: DeployRequested, snapshot: Snapshot[Repository]) -> tuple[bool, bool]:
    """Whether it succeeded, and whether that is final."""
    run = snapshot[reads.AttemptOf(request.run, request.attempt)]
    if run is None or run.succeeded or request.deployment is None:
        return bool(run and run.succeeded), run is None or run.is_over
    # The run may go on to other environments, or fail in a later job. Anyone who can push can write a status.
    states = snapshot[reads.DeploymentStates(request.deployment)]
    is_claimed = "success" in states and not states & {"failure", "error"}
    return is_claimed and snapshot[reads.HasPassedAJob(request.run, request.attempt)], run.is_over
