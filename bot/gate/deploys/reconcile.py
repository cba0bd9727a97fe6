"""The one pure step for a repository's deploys: note the requests, obey the commands, and judge what waits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.contract.policy.model import Policy
from bot.gate.deploys import live, reads
from bot.gate.deploys.decisions import obey
from bot.gate.deploys.entries import DeployEnded, DeployJudged, DeployRequested, DeploySettled, Hold
from bot.gate.deploys.history import Deploys
from bot.gate.deploys.reads import DeployRun
from bot.gate.deploys.verdict import Question, judge
from bot.gate.facts import Repository
from bot.gate.observations import DeployAsked, DeployCommented, DeployQueried, Observation
from bot.gate.people import could_be_person
from bot.gate.reads import Comments, Need, Snapshot, or_need
from bot.gate.record import Record

# GitHub's lookup from a commit to its pull request lags by seconds. What is unknown after this needs a person.
LONGEST_UNKNOWN = timedelta(minutes=5)
WHILE_UNKNOWN, WHILE_HELD = timedelta(seconds=10), timedelta(minutes=10)
LONGEST_WAIT = timedelta(days=35)  # GitHub cancels a run that is older
MAX_RUNS_FOLLOWED = 20


@dataclass(frozen=True)
class DeploysResult:
    record: Record
    unknown: tuple[Hold, ...] = ()  # the pull requests to reconcile, and the commits to look up again
    next_at: datetime | None = None


def run_in(callback: str, api_url: str) -> int | None:
    """None for an address that is not GitHub's. Only the number is ever used, so no token goes where a payload says."""
    path = r"/repos/[^/]+/[^/]+/actions/runs/([0-9]{1,18})/deployment_protection_rule"
    found = re.fullmatch(re.escape(api_url.rstrip("/")) + path, callback, re.IGNORECASE)
    return int(found[1]) if found else None


def reconcile_deploys(
    record: Record, snapshot: Snapshot[Repository], events: Sequence[Observation], now: datetime, *, api_url: str
) -> DeploysResult | Need:
    def step() -> DeploysResult:
        noted = _with_requests(record, snapshot, events, now, api_url)
        noted = noted.plus(_no_longer_waiting(Deploys(noted), snapshot, now))
        noted = noted.plus(_endings(Deploys(noted), snapshot, now))
        delivered = [event for event in events if isinstance(event, DeployCommented)]
        return _judged(obey(noted, snapshot, delivered, _read_back(Deploys(noted), snapshot)), snapshot, now)

    return or_need(step)


def _with_requests(
    record: Record, snapshot: Snapshot[Repository], events: Sequence[Observation], now: datetime, api_url: str
) -> Record:
    """The commit is the run's own, as GitHub gives it now, and never the delivery's."""
    asked = [(event, run_in(event.callback or "", api_url)) for event in events if isinstance(event, DeployAsked)]
    snapshot.require(reads.RunNow(number) for _, number in asked if number)
    for event, number in asked:
        if number and (run := snapshot[reads.RunNow(number)]) and not run.is_over:
            source = f"asked:{run.id}:{event.environment}:{event.deployment or event.at.isoformat()}"
            record = _with_request(record, snapshot.policy, run, event.environment, source, now, event.deployment)
    if any(number is None for _, number in asked):
        for run, name in list(_lost_requests(Deploys(record), snapshot)):
            source = f"found:{run.id}:{run.attempt}:{name}:{run.updated_at}"
            record = _with_request(record, snapshot.policy, run, name, source, now)
    for query in events:
        if isinstance(query, DeployQueried):
            record = _with_jobs_question(record, query, now)
    return record


def _with_request(
    record: Record, policy: Policy, run: DeployRun, name: str, source: str, now: datetime, deployment: int | None = None
) -> Record:
    """One answer settles every job of the run that waits for the environment."""
    waiting = {(request.run, request.attempt, request.environment) for request in Deploys(record).waiting}
    if (run.id, run.attempt, name) in waiting:
        return record
    request = DeployRequested(
        at=now,
        source=source,
        id=_next_id(record),
        environment=name,
        sha=run.sha,
        branch=run.branch,
        run=run.id,
        attempt=run.attempt,
        started_at=run.started_at,
        deployment=deployment,
        by=run.by.login if could_be_person(run.by, policy) else None,
    )
    return record.plus([request])


def _with_jobs_question(record: Record, query: DeployQueried, now: datetime) -> Record:
    """A question of `checkpoint deploy` takes the place of the one before it, unless it only repeats it."""
    deploys = Deploys(record)
    last = next((request for request in reversed(deploys.to(query.environment)) if not request.run), None)
    if last and (last.sha, last.branch, last.live) == (query.sha, query.branch, query.live):
        return record
    if last and last.id not in deploys.settled:
        record = record.plus([DeploySettled(at=now, request=last.id, was_answered=False)])
    request = DeployRequested(
        at=now,
        id=_next_id(record),
        environment=query.environment,
        sha=query.sha,
        branch=query.branch,
        started_at=query.at,
        live=query.live,
    )
    return record.plus([request])


def _next_id(record: Record) -> int:
    return max([record.sequence, *Deploys(record).requests]) + 1


def _lost_requests(deploys: Deploys, snapshot: Snapshot[Repository]) -> Iterator[tuple[DeployRun, str]]:
    runs = snapshot[reads.WaitingRuns()]
    snapshot.require(reads.PendingEnvironments(run.id) for run in runs)
    for run in runs:
        for name in snapshot[reads.PendingEnvironments(run.id)]:
            ours = (request for request in deploys.to(name) if (request.run, request.attempt) == (run.id, run.attempt))
            settled = (deploys.settled[request.id].at for request in ours if request.id in deploys.settled)
            # With our answer given, it waits for a reviewer or another rule.
            if not any(at >= run.updated_at for at in settled) and snapshot[reads.HasOurRule(name)]:
                yield run, name


def _no_longer_waiting(deploys: Deploys, snapshot: Snapshot[Repository], now: datetime) -> Iterator[DeploySettled]:
    """An answer names only the run, so a late one would release its re-run."""
    snapshot.require(reads.RunNow(request.run) for request in deploys.waiting if request.run)
    for request in deploys.waiting:
        if not request.run:
            if now - request.at > LONGEST_WAIT:
                yield DeploySettled(at=now, request=request.id, was_answered=False)
            continue
        run, verdict = snapshot[reads.RunNow(request.run)], deploys.verdicts.get(request.id)
        has_run = run is not None and verdict is not None and live.has_run(request, snapshot)
        if run is None or run.is_over or run.attempt > request.attempt or has_run:
            # A crash may have lost the note that our own approval was sent.
            was_approved = has_run and verdict is not None and verdict.answer == "approved"
            was_bypassed = has_run and not was_approved
            yield DeploySettled(at=now, request=request.id, was_answered=was_approved, was_bypassed=was_bypassed)


def _followed(deploys: Deploys, now: datetime) -> list[DeployRequested]:
    """The runs whose end is looked for."""
    return [request for request in deploys.running if now - request.at <= LONGEST_WAIT][-MAX_RUNS_FOLLOWED:]


def _endings(deploys: Deploys, snapshot: Snapshot[Repository], now: datetime) -> Iterator[DeployEnded]:
    recent = _followed(deploys, now)
    snapshot.require(reads.AttemptOf(request.run, request.attempt) for request in recent)
    for request in recent:
        if (run := snapshot[reads.AttemptOf(request.run, request.attempt)]) is None or run.is_over:
            yield DeployEnded(at=now, request=request.id, succeeded=live.has_succeeded(request, snapshot))


def _read_back(deploys: Deploys, snapshot: Snapshot[Repository]) -> list[DeployCommented]:
    """The comments where an approver was called, since the run began, so that a lost decision is not lost."""
    places = [
        (place, request.started_at)
        for request in deploys.waiting
        if (verdict := deploys.verdicts.get(request.id)) and (place := deploys.place_of(verdict))
    ]
    snapshot.require(Comments(number) for number, _ in places)
    return [
        DeployCommented(number=number, comment=comment)
        for number, since in places
        for comment in snapshot[Comments(number)].others
        if comment.at >= since
    ]


def _judged(record: Record, snapshot: Snapshot[Repository], now: datetime) -> DeploysResult:
    unknown: list[Hold] = []
    waits = []
    for request in Deploys(record).waiting:
        deploys = Deploys(record)
        question = Question(request.environment, request.sha, request.branch, request.live, request.by)
        judgement = judge(deploys, snapshot, question, now)
        verdict = judgement.verdict
        if verdict.outcome == "unknown" and now - request.at >= LONGEST_UNKNOWN:
            verdict = replace(verdict, outcome="held", code="needs_a_person")
        if verdict != deploys.verdicts.get(request.id):
            record = record.plus([DeployJudged(at=now, request=request.id, verdict=verdict)])
        unknown += judgement.unknown
        if verdict.answer is None or (verdict.answer == "approved" and request.run):
            waits.append(WHILE_UNKNOWN if verdict.outcome == "unknown" else WHILE_HELD)
    waits += [WHILE_HELD] if _followed(Deploys(record), now) else []
    return DeploysResult(record, tuple(unknown), now + min(waits) if waits else None)
