"""How each check on a commit stands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.model import NamedCheck
from bot.contract.policy.model import Policy
from bot.gate.ci.jobs import expands_to, with_corrected_jobs
from bot.gate.ci.roles import CheckRole, guess_role, is_known_gate
from bot.gate.facts import CheckResult, Ci, Job, Posted, WorkflowRun
from bot.gate.people import is_agent, is_agent_app

CHECK_NAME = "checkpoint"
ACTIONS = "github-actions"
TESTING_EVENTS = ("push", "pull_request", "merge_group")
TIME_TO_GIVE_WAY = timedelta(minutes=2)

# `owed` failed on another commit and has not run on this one. `unbacked` is a pass that no job stands behind.
CheckState = CheckResult | Literal["stale", "absent", "owed", "unbacked"]
UNPROVEN: tuple[CheckState, ...] = ("absent", "skipped", "stale", "owed", "unbacked")  # what `approve ci` stands in for


class Check(Frozen):
    name: str
    state: CheckState
    url: str = ""
    apps: tuple[str, ...] = ()  # the App's slug and id
    run: WorkflowRun | None = None
    job: Job | None = None
    posted_at: datetime | None = None  # when a check that is no workflow's began
    asks_for_action: bool = False
    failed_on: str | None = None  # the commit, where only the ledger remembers it

    def __hash__(self) -> int:
        return hash((self.name, self.state, self.url))

    @property
    def source(self) -> str:
        """Its workflow's path, or its App."""
        return self.run.path if self.run else next(iter(self.apps), "")

    @property
    def role(self) -> CheckRole:
        return guess_role(*self.clues, has_siblings=bool(self.run and len(self.run.jobs) > 1))

    @property
    def clues(self) -> tuple[str, str, tuple[str, ...]]:
        source = self.run.file if self.run else "" if self.is_stepless else self.source
        return self.name if self.is_job else "", source, tuple(name for name, _ in self.steps)

    @property
    def is_stepless(self) -> bool:
        """Posted with a workflow's token, as test reporters do."""
        return self.run is None and self.source == ACTIONS

    @property
    def may_be_ci(self) -> bool:
        """A job that runs on the commit is CI unless it looks like something else. Another App's check must look it."""
        return not self.is_stepless and (self.role in ("tests", "build") or (self.role == "unknown" and bool(self.run)))

    @property
    def is_for_people(self) -> bool:
        return self.asks_for_action or self.role in ("people", "gate")

    @property
    def awaits_environment(self) -> bool:
        jobs = [self.job] if self.job else self.run.unfinished if self.run else []
        return self.state == "running" and bool(jobs) and all(job.is_waiting for job in jobs)

    @property
    def is_job(self) -> bool:
        """False for a workflow run that stands for jobs it does not list yet."""
        return self.run is None or self.job is not None

    @property
    def steps(self) -> tuple[tuple[str, CheckResult], ...]:
        return self.job.steps if self.job else ()

    @property
    def started_at(self) -> datetime | None:
        return self.run.started_at if self.run else self.posted_at

    @property
    def never_started(self) -> bool:
        return self.run is not None and not (self.job.steps if self.job else self.run.jobs)

    @property
    def tests_the_commit(self) -> bool:
        return self.run is None or self.run.event in TESTING_EVENTS

    def could_be(self, named: NamedCheck) -> bool:
        from_workflow = self.run is not None and named.workflow in (self.run.path, self.run.file)
        return (named.workflow is None or from_workflow) and (named.app is None or named.app in self.apps)

    def is_named(self, named: NamedCheck) -> bool:
        return self.is_job and self.name.casefold() == named.name.casefold() and self.could_be(named)

    def would_have_run(self, named: NamedCheck) -> bool:
        if self.job is None or self.state != "skipped":
            return False
        return expands_to(self.job.listed_as or self.name, named.name) and self.could_be(named)


class Tally(Frozen):
    """`deciding` checks hold the gate. `others` were reported, and hold nothing."""

    deciding: tuple[Check, ...]
    others: tuple[Check, ...]
    is_named: bool

    def in_state(self, *states: CheckState) -> list[Check]:
        return [check for check in self.deciding if check.state in states]

    @property
    def all(self) -> tuple[Check, ...]:
        return (*self.deciding, *self.others)


def current_checks(ci: Ci, policy: Policy, retargeted_at: datetime | None = None) -> list[Check]:
    """The newest result of each check, less everything that proves nothing."""
    workflows: dict[tuple[str, str], list[WorkflowRun]] = defaultdict(list)
    for run in ci.runs:
        if not run.is_an_agents:
            workflows[run.path, run.event].append(with_corrected_jobs(run, ci.runs))
    apps = (ACTIONS, str(ci.actions_app_id))
    checks = [
        replace(check, apps=apps)
        for runs in workflows.values()
        for check in _workflow_checks(runs, policy, retargeted_at)
    ]
    checks = [*_without_spare_twins(checks, ci.runs, policy), *_posted_checks(ci.posted, policy)]
    return [check for check in checks if check.name.lower() != CHECK_NAME]


def _without_spare_twins(checks: Sequence[Check], runs: Sequence[WorkflowRun], policy: Policy) -> Iterator[Check]:
    """A workflow that runs on both `push` and `pull_request` often cancels or skips one of the two."""
    passed = {(c.name, c.run.path): c for c in checks if c.run and c.state == "success" and c.tests_the_commit}
    twins = [(check, passed.get((check.name, check.run.path)) if check.run else None) for check in checks]
    # The two test different trees, so one's pass does not answer the other's failure.
    failures = {(name, run.path, run.event) for run in runs for name in run.ever_failed}
    failures -= {(c.name, c.run.path, c.run.event) for c in checks if c.run and c.state == "success"}
    failures |= {(c.name, c.run.path, c.run.event) for c, twin in twins if c.run and twin and _may_have_hung(c, twin)}
    unanswered = {(path, event) for name, path, event in failures if not policy.ignores(name)}
    for check, twin in twins:
        is_unfinished = check.state == "cancelled" or _was_spared(check, policy)
        if not (is_unfinished and twin and check.run and (check.run.path, check.run.event) not in unanswered):
            yield check


def _may_have_hung(check: Check, twin: Check) -> bool:
    """GitHub also cancels a job that reaches `timeout-minutes`. One that gives way to its twin does so at once."""
    ended_at, twin_began_at = check.job and check.job.ended_at, twin.job and twin.job.began_at
    gave_way = ended_at and twin_began_at and ended_at <= twin_began_at + TIME_TO_GIVE_WAY
    return check.state == "cancelled" and not gave_way


def _was_spared(check: Check, policy: Policy) -> bool:
    """Skipped, with no failure in its run that could be the cause and that counts."""
    jobs = check.run.jobs if check.run else ()
    return check.state == "skipped" and all(policy.ignores(job.name) for job in jobs if job.has_failed)


def _all_spared(checks: Sequence[Check], policy: Policy) -> bool:
    return all(_was_spared(check, policy) for check in checks)


def _workflow_checks(runs: Sequence[WorkflowRun], policy: Policy, retargeted_at: datetime | None) -> Iterator[Check]:
    # A re-run tests the base that its first attempt did, so the time of creation decides.
    fresh = [
        run for run in runs if not (retargeted_at and run.event == "pull_request" and run.created_at <= retargeted_at)
    ]
    ordered = sorted(fresh or runs, key=lambda run: _precedence(run, runs), reverse=True)
    newest = ordered[0]
    jobs: dict[str, list[Check]] = {}
    for run in ordered:
        for name, found in _jobs_by_name(run, newest).items():
            # A later run that skipped the job must not hide how it went when it did run.
            if name not in jobs or (_all_spared(jobs[name], policy) and not _all_spared(found, policy)):
                jobs[name] = found
    checks = [check for found in jobs.values() for check in found]
    if newest.result in ("running", "held", "failure", "cancelled"):
        explained = newest.result != "running" and any(check.state == newest.result for check in checks)
        if not explained:
            checks.append(Check(newest.path, newest.result, newest.url, run=newest))
    return (check if fresh else replace(check, state="stale") for check in checks)


def _precedence(run: WorkflowRun, runs: Sequence[WorkflowRun]) -> tuple[bool, datetime, int]:
    # Approving or re-running a draft's run starts it late, but it still skips what a draft skips.
    has_skips = run.result == "success" and any(job.result == "skipped" for job in run.jobs)
    has_successor = any(other.created_at > run.created_at and other.result != "skipped" for other in runs)
    may_be_a_drafts = run.event == "pull_request" and run.may_skip_drafts and has_skips and has_successor
    # A run that skipped everything, as one for a label may, replaces no other.
    return run.result != "skipped", run.created_at if may_be_a_drafts else run.started_at, run.id


def _jobs_by_name(run: WorkflowRun, newest: WorkflowRun) -> dict[str, list[Check]]:
    found = defaultdict(list)
    for job in run.jobs:
        # Any workflow's token can post a "job" of any name. A real one has steps, or failed its run before it began.
        if job.steps or job.result not in ("success", "failure") or (job.result == run.result == "failure"):
            superseded = newest.result in ("running", "held") and (run is not newest or job.attempt < run.attempt)
            state = newest.result if superseded else job.result
            found[job.name].append(Check(job.name, state, job.url, run=run, job=job))
    return found


def _posted_checks(posted: Iterable[Posted], policy: Policy) -> list[Check]:
    newest = {
        (other.name if other.app else other.name.lower(), other.app_id, other.creator and other.creator.id): other
        for other in sorted(posted, key=lambda item: item.id)
        if not _is_an_agents(other, policy.with_floors_agents)
    }
    return [
        Check(item.name, item.result, item.url, _apps_of(item), None, None, item.started_at, item.asks_for_action)
        for item in newest.values()
        # An App that only the repository calls an agent can fail a commit, and cannot pass it.
        if item.result != "success" or not _is_an_agents(item, policy)
    ]


def _is_an_agents(posted: Posted, policy: Policy) -> bool:
    return is_agent_app(posted.app, policy) or bool(posted.creator and is_agent(posted.creator, policy))


def _apps_of(posted: Posted) -> tuple[str, ...]:
    if posted.creator and posted.creator.is_bot:
        return (posted.creator.login.removesuffix("[bot]"),)
    return (posted.app, str(posted.app_id)) if posted.app else ()


def is_heard(check: Check, policy: Policy, gates: Sequence[NamedCheck] = ()) -> bool:
    """Whether it has a say without being named. Other gates have none, since they wait for this one."""
    run = check.run
    if not check.tests_the_commit or policy.ignores(check.name) or (run and policy.ignores_workflow(run.file)):
        return False
    if check.is_job or run is None:
        return not (is_known_gate(*check.clues) or any(map(check.is_named, gates)))
    if check.state == "failure":
        return not any(policy.ignores(job.name) for job in run.jobs if job.result == "failure")
    jobs = [replace(check, name=job.name, job=job) for job in run.unfinished]
    is_only_that = check.state == "running" and jobs and not any(is_heard(job, policy, gates) for job in jobs)
    return run.has_jobs_to_come or not is_only_that


def answering_for(named: NamedCheck, checks: Sequence[Check], heard: Sequence[Check]) -> list[Check]:
    matches = [check for check in checks if check.is_named(named)]
    # A same-named job that did not test this commit cannot stand in for one that should have.
    matches = [check for check in matches if check.tests_the_commit] or matches
    # Held runs list no jobs, so any of them may be the one that runs this check.
    unlisted = [check for check in heard if not check.is_job and check.could_be(named)]
    if not matches and all(check.state == "failure" for check in unlisted):
        matches = [check for check in heard if check.would_have_run(named)]
    if any(check.run for check in matches):
        # A job is skipped when one that it needs has failed.
        skipping = [check.run for check in matches if check.state == "skipped"]
        broken = [run for run in skipping if run and run.result in ("failure", "running", "cancelled")]
        causes = [check for check in checks if check.run in broken and check.state == "failure"]
        return [*(causes or matches), *(check for check in unlisted if _has_yet_to_run(check, matches))]
    jobless = [check for check in unlisted if check.never_started]
    if matches:
        return [*matches, *(check for check in jobless if check.state != "failure")]
    return [check for check in unlisted if check.state != "failure" or named.workflow or check in jobless] or [
        Check(named.name, "absent")
    ]


def _has_yet_to_run(whole: Check, jobs: Sequence[Check]) -> bool:
    """Whether this is the same workflow's run for another event, and has not come as far as listing these jobs."""
    run, listing = whole.run, [job.run for job in jobs if job.run]
    events = {job.event for job in listing if run and job.path == run.path}
    if run is None or not events or run.event in events:
        return False
    if whole.state == "cancelled":
        return bool(run.failed_before)
    return whole.state in ("held", "running") or (whole.state == "failure" and whole.never_started)
