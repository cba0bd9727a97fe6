"""The one pure step for a repository's deploys: note the requests, obey the commands, and judge what waits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.gate.deploys import reads
from bot.gate.deploys.decisions import obey
from bot.gate.deploys.entries import DeployJudged, DeployRequested, DeploySettled, DeployVerdict
from bot.gate.deploys.history import Deploys
from bot.gate.deploys.reads import Run
from bot.gate.deploys.verdict import Question, judge
from bot.gate.facts import Repository
from bot.gate.observations import DeployAsked, DeployCommented, Observation
from bot.gate.reads import Comments, Need, Snapshot, or_need
from bot.gate.record import Record

# GitHub's lookup from a commit to its pull request lags by seconds. What is unknown after this needs a person.
PATIENCE = timedelta(minutes=5)
WHILE_UNKNOWN, WHILE_HELD = timedelta(seconds=10), timedelta(minutes=10)


@dataclass(frozen=True)
class DeploysResult:
    record: Record
    unheard: tuple[int, ...] = ()  # pull requests to reconcile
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
        noted = noted.plus(_over(Deploys(noted), snapshot, now))
        delivered = [each for each in events if isinstance(each, DeployCommented)]
        return _judged(obey(noted, snapshot, delivered, _read_back(Deploys(noted), snapshot)), snapshot, now)

    return or_need(step)


def _with_requests(
    record: Record, snapshot: Snapshot[Repository], events: Sequence[Observation], now: datetime, api_url: str
) -> Record:
    """The commit is the run's own, as GitHub gives it now, and never the delivery's."""
    asked = [(each, run_in(each.callback or "", api_url)) for each in events if isinstance(each, DeployAsked)]
    snapshot.require(reads.RunNow(number) for _, number in asked if number)
    for each, number in asked:
        if number and (run := snapshot[reads.RunNow(number)]) and not run.is_over:
            source = f"asked:{run.id}:{each.environment}:{each.deployment or each.at.isoformat()}"
            record = _with_request(record, run, each.environment, source, now, each.deployment)
    if any(number is None for _, number in asked):
        for run, name in list(_lost_requests(Deploys(record), snapshot)):
            record = _with_request(record, run, name, f"found:{run.id}:{run.attempt}:{name}:{run.updated_at}", now)
    return record


def _with_request(
    record: Record, run: Run, environment: str, source: str, now: datetime, deployment: int | None = None
) -> Record:
    """One answer settles every job of the run that waits for the environment."""
    deploys = Deploys(record)
    if any(
        (each.run, each.attempt, each.environment) == (run.id, run.attempt, environment) for each in deploys.waiting
    ):
        return record
    request = DeployRequested(
        at=now,
        source=source,
        id=max([record.sequence, *deploys.requests]) + 1,
        environment=environment,
        sha=run.sha,
        branch=run.branch,
        run=run.id,
        attempt=run.attempt,
        started_at=run.started_at,
        deployment=deployment,
    )
    return record.plus([request])


def _lost_requests(deploys: Deploys, snapshot: Snapshot[Repository]) -> Iterator[tuple[Run, str]]:
    runs = snapshot[reads.WaitingRuns()]
    snapshot.require(reads.PendingEnvironments(run.id) for run in runs)
    for run in runs:
        for name in snapshot[reads.PendingEnvironments(run.id)]:
            ours = (each for each in deploys.to(name) if (each.run, each.attempt) == (run.id, run.attempt))
            settled = (deploys.settled[each.id].at for each in ours if each.id in deploys.settled)
            # With our answer given, it waits for a reviewer or another rule.
            if not any(at >= run.updated_at for at in settled) and snapshot[reads.HasOurRule(name)]:
                yield run, name


def _over(deploys: Deploys, snapshot: Snapshot[Repository], now: datetime) -> list[DeploySettled]:
    """An answer names only the run, so a late one would release its re-run."""
    snapshot.require(reads.RunNow(each.run) for each in deploys.waiting)
    return [
        DeploySettled(at=now, request=each.id, was_answered=False)
        for each in deploys.waiting
        if (run := snapshot[reads.RunNow(each.run)]) is None or run.is_over or run.attempt > each.attempt
    ]


def _read_back(deploys: Deploys, snapshot: Snapshot[Repository]) -> list[DeployCommented]:
    """What was said where an approver was called, since the run began, so that a lost decision is not lost."""
    places = [
        (verdict.place, each.started_at)
        for each in deploys.waiting
        if (verdict := deploys.verdicts.get(each.id)) and verdict.place
    ]
    snapshot.require(Comments(number) for number, _ in places)
    return [
        DeployCommented(number=number, comment=each)
        for number, since in places
        for each in snapshot[Comments(number)].others
        if each.at >= since
    ]


def _judged(record: Record, snapshot: Snapshot[Repository], now: datetime) -> DeploysResult:
    unheard: list[int] = []
    waits = []
    for request in Deploys(record).waiting:
        deploys = Deploys(record)
        judgement = judge(deploys, snapshot, Question(request.environment, request.sha, request.branch), now)
        verdict = _with_patience(judgement.verdict, now - request.at)
        is_news = verdict != deploys.verdicts.get(request.id)
        record = record.plus(
            [*judgement.endings, *[DeployJudged(at=now, request=request.id, verdict=verdict)] * is_news]
        )
        unheard += judgement.unheard
        if verdict.answer is None:
            waits.append(WHILE_UNKNOWN if verdict.outcome == "unknown" else WHILE_HELD)
    return DeploysResult(record, tuple(dict.fromkeys(unheard)), now + min(waits) if waits else None)


def _with_patience(verdict: DeployVerdict, waited: timedelta) -> DeployVerdict:
    is_overdue = verdict.outcome == "unknown" and waited >= PATIENCE
    return replace(verdict, outcome="held", code="needs_a_person") if is_overdue else verdict
