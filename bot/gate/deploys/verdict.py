"""The verdict on deploying one commit to one environment. The protection rule and a deploy job get the same one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, pairwise

from bot.gate.deploys import reads
from bot.gate.deploys.changes import Changes, Tracer
from bot.gate.deploys.entries import DeployOutcome, DeployVerdict, Hold
from bot.gate.deploys.history import Deploys
from bot.gate.deploys.live import live_commits
from bot.gate.deploys.policy import guard_of, since_of
from bot.gate.deploys.reads import Range
from bot.gate.facts import Repository
from bot.gate.people import could_be_person
from bot.gate.reads import Need, Snapshot, or_need
from bot.gate.record import Record

MAX_HOLDS = 50
MAX_DEPLOYS_COMPARED = 50


@dataclass(frozen=True)
class Question:
    environment: str
    sha: str
    branch: str | None = None
    since: str | None = None  # what is live, if the one who asks knows
    by: str | None = None  # the person who started the run


@dataclass(frozen=True)
class Judgement:
    verdict: DeployVerdict
    unknown: tuple[Hold, ...] = ()  # all that may yet be explained, of which the verdict may list only some


def ask(record: Record, snapshot: Snapshot[Repository], question: Question, now: datetime) -> Judgement | Need:
    """The step for `checkpoint deploy`."""
    return or_need(lambda: judge(Deploys(record), snapshot, question, now))


def judge(deploys: Deploys, snapshot: Snapshot[Repository], question: Question, now: datetime) -> Judgement:
    name, sha = question.environment, question.sha
    guard = guard_of(deploys, snapshot, name, question.since)
    verdict = DeployVerdict(
        environment=name, sha=sha, outcome="held", code="needs_a_person", is_observed=guard.policy.observes
    )
    if (guarded := guard.policy.environment(name)) is None:
        verdict = replace(verdict, code="broken_policy" if snapshot.policy_file.errors else "unguarded")
        return Judgement(_addressed(verdict, snapshot, question))
    verdict = replace(verdict, approvers=guarded.approvers)
    asked = {request.id for request in deploys.to(name) if request.sha == sha}
    earlier = next((other for key, other in reversed(deploys.verdicts.items()) if key in asked), None)
    if decision := deploys.standing_decision(name, sha):
        if earlier:
            verdict = replace(verdict, since=earlier.since, holds=earlier.holds, merges=earlier.merges)
        outcome: DeployOutcome = "approved" if decision.approves else "rejected"
        return Judgement(replace(verdict, outcome=outcome, code=outcome, by=decision.by.login))

    strictly = replace(snapshot, policy_file=replace(snapshot.policy_file, policy=guard.policy))
    verdict = replace(verdict, since=guard.live)
    span = snapshot[reads.Between(guard.live, sha)] if guard.live else None
    base = _base(deploys, snapshot, question, span) if span and span.is_behind else guard.live
    is_rollback = span is not None and span.is_behind and (not span.commits or base == sha)
    changes = _changes(deploys, strictly, question, base, now)
    if base is None:
        changes.holds.append(Hold(codes=("never_live" if guard.live else "first",)))
    if is_rollback and earlier and earlier.answer is None:
        # A run that was left waiting would otherwise undo the newer deploy, on the strength of that one's approval.
        changes.holds.insert(0, Hold(codes=("overtaken",), sha=guard.live))
    if not (holds := (*changes.holds, *changes.unknown)[:MAX_HOLDS]):
        code = "rollback" if is_rollback else "nobody_needed" if changes.commits else "unchanged"
        return Judgement(replace(verdict, outcome="approved", code=code, merges=tuple(changes.tasks)))
    verdict = replace(verdict, since=base or guard.live, holds=holds, merges=tuple(changes.tasks))
    if changes.unknown:
        # An approver should see all that they approve, so nobody is called yet.
        verdict = replace(verdict, outcome="unknown", code="unknown")
    return Judgement(_addressed(verdict, snapshot, question), tuple(changes.unknown))


def _base(deploys: Deploys, snapshot: Snapshot[Repository], question: Question, span: Range) -> str | None:
    """What to compare a commit with that lacks some of what is live. None if it is older than every known deploy.

    The live commit will not do: between two deploys lie commits that never went out, and may have been reverted.
    """
    name, sha = question.environment, question.sha
    commits = [*live_commits(deploys, snapshot, name, question.since), since_of(snapshot, name)]
    once_live = list(dict.fromkeys(filter(None, commits)))  # the latest first
    if sha in once_live and not span.commits:
        return sha
    for newer, older in islice(pairwise(once_live), MAX_DEPLOYS_COMPARED):
        if (since_older := snapshot[reads.Between(older, sha)]) and not since_older.is_behind:
            since_newer = snapshot[reads.Between(newer, sha)]
            # Where each release has a branch of its own, the older one is long past, and much has gone live since.
            forks_between_them = since_newer is not None and len(since_newer.commits) <= len(span.commits)
            return older if forks_between_them or not span.commits else once_live[0]
    return once_live[0] if span.commits else None


def _changes(
    deploys: Deploys, snapshot: Snapshot[Repository], question: Question, base: str | None, now: datetime
) -> Changes:
    if base is None:
        return Changes({})
    span = snapshot[reads.Between(base, question.sha)]
    if span is None or not span.is_whole:
        return Changes({}, holds=[Hold(codes=("too_long" if span else "incomparable",))])
    tracer = Tracer(snapshot, base, question.sha, question.branch, span, now)
    changes = tracer.trace()
    changes.holds[:0] = list(_refusals(deploys, question.environment, tracer)) if span.commits else []
    return changes


def _refusals(deploys: Deploys, environment: str, tracer: Tracer) -> Iterator[Hold]:
    """A refusal covers its commit and the tasks that it would have shipped, or with no tasks all its commits."""
    snapshot, ours = tracer.snapshot, tracer.changes
    refusals = [decision for decision in deploys.decisions(environment).values() if not decision.approves]
    snapshot.require(reads.Between(tracer.base, refusal.sha) for refusal in refusals)
    for refusal in refusals:
        shared = [refusal.sha] if refusal.sha in ours.commits else []
        span = snapshot[reads.Between(tracer.base, refusal.sha)]
        if not shared and span and span.commits:
            theirs = Tracer(snapshot, tracer.base, refusal.sha, tracer.branch, span, tracer.now).trace()
            shared = [sha for number, sha in theirs.tasks.items() if number in ours.tasks]
            shared += [] if theirs.tasks else [sha for sha in theirs.commits if sha in ours.commits]
        if not all(map(tracer.is_live, shared)):
            yield Hold(codes=("refused",), sha=refusal.sha, by=refusal.by.login)


def _addressed(verdict: DeployVerdict, snapshot: Snapshot[Repository], question: Question) -> DeployVerdict:
    """Says where to call the approvers, and whom to call if the policy names none."""
    place = next((hold.number for hold in verdict.holds if hold.number and "unmerged" not in hold.codes), None)
    merged = [pull for pull in snapshot[reads.PullsWith(verdict.sha, verdict.sha)] if pull.merged_by]
    place = place or next((pull.number for pull in merged), None)
    known = snapshot[reads.StoredPull(place)] if place else None
    merger = known.task.own.closed.by if known and known.task.own.closed else None
    authors = [pull.author.login for pull in merged if could_be_person(pull.author, snapshot.policy)]
    people = [login for login in (question.by, merger, *authors) if login and not login.endswith("[bot]")]
    return replace(verdict, place=place, notify=() if verdict.approvers else tuple(dict.fromkeys(people)))
