"""What could change a verdict, so that events which cannot change it cost no call to GitHub."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal, Self

from bot.contract.code_owners import LOCATIONS
from bot.contract.model import NamedCheck
from bot.contract.patterns import PatternSet
from bot.contract.policy import PolicyReading
from bot.contract.regex import regex
from bot.gate.case import Case
from bot.gate.ci.checks import UNPROVEN, Check, Tally
from bot.gate.entries import REFUSALS, Transition
from bot.gate.events.candidates import reports_a_failure
from bot.gate.events.timeline import source_of
from bot.gate.facts import Ci, Pull, digest, is_coding_path
from bot.gate.observations import BranchMoved, CiReported, Commented, Observation, Reviewed, TimelineEvent
from bot.gate.reads import BranchRules, CiResults, Snapshot
from bot.gate.state.attempts import RUNNING
from bot.gate.verdict import Verdict

# How long green may stand with an event unhandled. A reconcile usually ends sooner, and so causes no flicker.
SHORT_GRACE, LONG_GRACE = timedelta(seconds=3), timedelta(seconds=15)
# It also matches in a quote, and from a stranger. The reconcile that follows gives such a green back.
_REFUSAL = regex(rf"/checkpoint\W{{1,20}}(?:{'|'.join(REFUSALS)})", re.IGNORECASE)


@dataclass(frozen=True)
class Watch:
    """Which pushes to the target and which reports from CI could change a verdict."""

    awaited: tuple[str, ...] = ()  # running checks and workflows; only the last of them to pass matters
    finished: Mapping[str, str] = field(default_factory=dict)
    target: Literal["any_move", "overlap", "no_move"] = "any_move"
    paths: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    ignores_ci: bool = False  # the agent is working
    expects_ci: bool = False  # the agent has finished, no check is named, and none has begun
    recorded: tuple[str, ...] = ()  # the latest events read from the timeline, perhaps ahead of their webhooks
    has_failed: bool = False  # CI has failed, so further failures can be told together when it ends

    def after(self, events: Sequence[Observation]) -> Self | None:
        """The watch once these have happened, or None if it is time to reconcile again."""
        awaited = set(self.awaited)
        for event in events:
            if isinstance(event, BranchMoved) and not self._is_moved_by(event):
                continue
            if isinstance(event, TimelineEvent) and source_of(event) in self.recorded:
                continue
            if not isinstance(event, CiReported) or not self._is_routine(event):
                return None
            if event.result != "running":
                awaited.discard(event.name)
        return None if self.awaited and not awaited else replace(self, awaited=tuple(sorted(awaited)))

    def _is_routine(self, report: CiReported) -> bool:
        if is_coding_path(report.name):
            # The agent's own run sends the only webhooks that may mark the start or the end of an attempt.
            return self.ignores_ci and report.result == "running"
        if self.ignores_ci:
            return report.result != "failure"  # the next push may not run it again
        if report.name in self.finished and report.name not in self.awaited:
            return self.finished[report.name] == report.result
        return bool(self.awaited) and (self.has_failed or report.result in ("running", "success", "skipped"))

    def _is_moved_by(self, push: BranchMoved) -> bool:
        if push.paths is None or self.target == "any_move" or any(path in push.paths for path in LOCATIONS):
            return True
        own, declared = set(self.paths), PatternSet(self.patterns)
        return self.target == "overlap" and any(path in own or declared.matches(path) for path in push.paths)


@dataclass(frozen=True)
class Fingerprint:
    """What a verdict rested on, in brief. The sweep compares it with GitHub to find changes that no event told of."""

    updated_at: datetime
    tip: str
    policy: str
    ci: str | None = None  # None where CI has no say
    rules: str | None = None  # the target's merge queue and required checks; None where they have no say


def hash_of(facts: PolicyReading | Ci | tuple[bool, tuple[NamedCheck, ...]]) -> str:
    return digest(repr(facts))[:16]


def fingerprint_of(snapshot: Snapshot[Pull], case: Case | None = None) -> Fingerprint:
    found = Fingerprint(snapshot.subject.updated_at, snapshot.target_tip, hash_of(snapshot.policy_file))
    if case is None or case.assisted:
        return found
    ci = hash_of(snapshot[CiResults(case.pull.head)]) if case.ci and case.ci.is_read else None
    return replace(found, ci=ci, rules=hash_of(snapshot[BranchRules()]))


def _awaited(tally: Tally) -> list[Check]:
    """A workflow's run stands for its jobs, unless a job is named or one that has no say could outlast the rest."""
    running = tally.in_state("running")
    if tally.is_named:
        return running
    jobs = [check for check in running if check.run and check.is_job]
    wholes = [check for check in running if check not in jobs]
    mixed = [c.run for c in wholes if c.run and 0 < sum(job.run == c.run for job in jobs) < len(c.run.unfinished)]
    return [*(check for check in wholes if check.run not in mixed), *(job for job in jobs if job.run in mixed)]


def watch_for(case: Case, verdict: Verdict) -> Watch:
    running = _awaited(case.tally)
    # While anything is awaited, a new check is routine. With none named, a new check withdraws green.
    # Nor is one routine that would fill a gap: what still runs may be another gate, waiting for this one.
    if not (running or case.tally.in_state(*UNPROVEN)) and (case.tally.is_named or not verdict.is_green):
        running = [check for check in case.checks if check.state == "running" and not (check.run and check.is_job)]
    if any(check.awaits_environment for check in case.tally.deciding):
        running = []  # a reviewer's leave shows only as a job that runs
    results: dict[str, set[str]] = {}
    for name, result in [
        *((check.name, check.state) for check in case.checks if check.is_job),
        *((run.path, run.result) for run in (case.ci.runs if case.ci else ())),
    ]:
        results.setdefault(name, set()).add(result)
    # Where same-named checks disagree, no report is routine.
    finished = {name: "/".join(sorted(states)) for name, states in results.items() if states != {"running"}}
    # Even where overlap never blocks, it may be the merge of a branch that this one was stacked on.
    overlap_matters = any(finding.code in ("base.untested", "base.queued") for finding in verdict.findings)
    return Watch(
        awaited=tuple(sorted({check.name for check in running})),
        finished=finished,
        target="overlap" if overlap_matters else "no_move" if case.target.behind else "any_move",
        paths=tuple(case.diff.blobs) if overlap_matters else (),
        patterns=case.terms.allowed if overlap_matters else (),
        ignores_ci=bool(case.ci and not case.ci.is_read),
        expects_ci=case.lifecycle.state is not RUNNING and not (case.tally.is_named or running),
        recorded=tuple(filter(None, (transition.source for transition in case.record.all(Transition)[-3:]))),
        has_failed=not verdict.is_green and bool(case.tally.in_state("failure")),
    )


def grace_period(events: Sequence[Observation], watch: Watch | None) -> timedelta | None:
    """How long a green check may stand while one delivery or wake-up waits to be reconciled. None if for good.

    It reads nothing, and parses nothing.
    """
    if events and (all(map(_is_plain_comment, events)) or (watch and watch.after(events))):
        return None
    return SHORT_GRACE if any(map(_is_likely_to_hold, events)) else LONG_GRACE


def _is_plain_comment(event: Observation) -> bool:
    if isinstance(event, Reviewed) and event.state not in ("commented", "approved"):
        return False
    return isinstance(event, Commented | Reviewed) and not event.by.is_bot and "/checkpoint" not in event.body.lower()


def _is_likely_to_hold(event: Observation) -> bool:
    if isinstance(event, Reviewed) and event.state == "dismissed":
        return True
    if isinstance(event, Commented | Reviewed):
        return bool(_REFUSAL.search(event.body))
    return reports_a_failure([event])
