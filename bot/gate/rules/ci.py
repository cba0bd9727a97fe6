"""CI passed on the candidate."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from bot.contract.surfaces import is_workflow
from bot.gate.case import Case
from bot.gate.ci.checks import Check, Tally
from bot.gate.entries import CiSeen, HeadSeen, Retargeted, Transition
from bot.gate.facts import WorkflowRun
from bot.gate.findings import Finding, blocked, met, note, waiting
from bot.gate.rules import Rule

TIME_TO_APPEAR = timedelta(minutes=2)
TIME_TO_FINISH = timedelta(hours=6)


def check(case: Case) -> Iterator[Finding]:
    if case.ci is None:
        yield note("ci.not_checked")
        return
    if not case.ci.is_read:
        yield waiting("ci.later")
        return
    tally = case.tally
    is_late = is_overdue(case, tally.deciding)
    is_excused = all(_was_skipped_since(case, check) for check in tally.in_state("failure"))
    faults = list(unfinished_or_failed(tally, _about_the_commit(case), is_late=is_late, was_skipped_since=is_excused))
    gap = _gap(case, others_pending=bool(faults))
    stand_in = case.for_this_commit("approve", "ci")
    yield from faults
    if gap and stand_in:
        yield met("ci.attested", proof="attested", by=stand_in.by.login, names=gap.data["names"])
    elif gap:
        yield gap
    if not faults and (stand_in or not gap) and (passed := tally.in_state("success")):
        yield met("ci.passed", proof="verified", names=names_of(passed), is_named=tally.is_named)
    if failing := [check for check in tally.others if check.state == "failure"]:
        yield note("ci.optional_failed", names=names_of(failing))
    if not gap and (skipped := [check for check in tally.others if check.state == "skipped"]):
        yield note("ci.also_skipped", names=names_of(skipped))


def unfinished_or_failed(
    tally: Tally, about: Mapping[str, Any] | None = None, *, is_late: bool = False, was_skipped_since: bool = False
) -> Iterator[Finding]:
    """What no approval can stand in for."""
    about = about or {}
    if failed := tally.in_state("failure"):
        code = "ci.never_started" if all(check.never_started for check in failed) else "ci.failed"
        yield blocked(code, fails=True, names=names_of(failed), url=failed[0].url, was_skipped_since=was_skipped_since)
    if tally.in_state("held"):
        yield blocked("ci.held", **about)
    if cancelled := tally.in_state("cancelled"):
        yield blocked("ci.cancelled", names=names_of(cancelled), url=cancelled[0].url)
    # A workflow stands for its jobs, whose names would change the text each time one of them finished.
    if (running := tally.in_state("running")) and not failed:
        names = sorted({check.run.file if check.run else check.name for check in running})
        yield (
            blocked("ci.stuck", names=names, url=running[0].url)
            if is_late
            else waiting("ci.running", names=names, **about)
        )


def held(case: Case) -> Finding:
    return blocked("ci.held", **_about_the_commit(case))


def _about_the_commit(case: Case) -> dict[str, Any]:
    return {"edits_workflows": any(map(is_workflow, case.diff.blobs)), "earlier": _passed_earlier(case)}


def _was_skipped_since(case: Case, check: Check) -> bool:
    """A label may have excused it. A re-run would replay the event from before the label."""
    later = [run for run in _runs_like(case, check.run) if run.created_at >= check.run.created_at] if check.run else []
    return any((job.name, job.result) == (check.name, "skipped") for run in later for job in run.jobs)


def _runs_like(case: Case, run: WorkflowRun) -> list[WorkflowRun]:
    return [each for each in (case.ci.runs if case.ci else ()) if (each.path, each.event) == (run.path, run.event)]


def _gap(case: Case, *, others_pending: bool) -> Finding | None:
    """Proof that is absent, for which `approve ci` can stand in."""
    tally = case.tally
    if stale := tally.in_state("stale"):
        return blocked("ci.stale", names=names_of(stale))
    skipped = tally.in_state("skipped")
    # With nothing named, a job that a draft skipped may be the tests.
    suspect = skipped if tally.is_named else [check for check in tally.all if check.state == "skipped"]
    in_grace = case.now < appears_by(case)
    if drafted := [check for check in suspect if check.run and _is_from_the_draft(case, check.run)]:
        if case.pull.draft:
            return blocked("ci.skipped_in_draft", names=names_of(drafted))
        if in_grace:
            return waiting("ci.expected", names=names_of(drafted), earlier=None)
        if in_doubt := [check for check in drafted if check.run and check.run.may_skip_drafts]:
            return blocked("ci.not_since_draft", names=names_of(in_doubt))
    if absent := tally.in_state("absent"):
        names, earlier = names_of(absent), _passed_earlier(case)
        if others_pending and not tally.is_named:
            return None
        return (waiting if in_grace else blocked)(
            "ci.expected" if in_grace else "ci.absent", names=names, earlier=earlier
        )
    return blocked("ci.skipped", names=names_of(skipped)) if skipped else None


def _is_from_the_draft(case: Case, run: WorkflowRun) -> bool:
    """Whether its workflow has seen this commit only as a draft. A `push` run cannot tell a draft from any other."""
    ready_at = _marked_ready(case)
    if run.event != "pull_request":
        return False
    if case.pull.draft or ready_at is None:
        return case.pull.draft
    # A later run that skipped everything may have been for a label.
    runs = [each for each in _runs_like(case, run) if each.id == run.id or each.result != "skipped"]
    return all(each.created_at < ready_at for each in runs)


def is_overdue(case: Case, checks: Sequence[Check]) -> bool:
    """Whether any of these that is still running should be given up on."""
    began = max([appears_by(case), *(check.started_at for check in checks if check.started_at)])
    return case.now > began + TIME_TO_FINISH


def appears_by(case: Case) -> datetime:
    """When a check that has not appeared is worth mentioning."""
    pushes = [head.at for head in case.record.all(HeadSeen) if head.sha == case.pull.head]
    others = [entry.at for entry in case.record.all(Retargeted)]
    return max(filter(None, [min(pushes, default=case.pull.created_at), *others, _marked_ready(case)])) + TIME_TO_APPEAR


def _marked_ready(case: Case) -> datetime | None:
    return max(
        (transition.at for transition in case.record.all(Transition) if transition.reason == "ready_for_review"),
        default=None,
    )


def _passed_earlier(case: Case) -> str | None:
    """The latest other commit on which CI passed, named so that nobody mistakes it for this one."""
    results = {seen.sha: seen for seen in case.record.all(CiSeen) if seen.sha != case.pull.head}
    passed = [sha for sha, seen in results.items() if {result for _, result, _ in seen.checks} == {"success"}]
    return passed[-1] if passed else None


def names_of(checks: Sequence[Check]) -> list[str]:
    return sorted({check.name for check in checks if check.name})


RULE = Rule("ci", check, order=120, stage="CI", waits_for_agent=True)
