"""CI passed on the candidate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

from bot.contract.regex import regex
from bot.contract.surfaces import is_workflow
from bot.gate.case import Case
from bot.gate.ci.checks import TESTING_EVENTS, Check, Tally, is_heard
from bot.gate.ci.jobs import expands_to
from bot.gate.ci.roles import guess_role
from bot.gate.ci.tested import has_passing_tests, with_failed_tests, with_tests_allowed_to_fail
from bot.gate.entries import CiSeen, HeadSeen, ProofSeen, Retargeted, Transition
from bot.gate.facts import Ci, Pull, WorkflowRun
from bot.gate.findings import Finding, blocked, met, note, review_item, waiting
from bot.gate.reads import File, Snapshot
from bot.gate.rules import Rule
from bot.gate.state.groups import excused_by, last_group
from bot.workflows.document import load_workflow
from bot.workflows.steps import planned_jobs

TIME_TO_APPEAR = timedelta(minutes=2)
TIME_TO_WONDER = timedelta(minutes=10)
TIME_TO_FINISH = timedelta(hours=6)
MAX_FILES_READ = 40  # workflows, and the scripts that they call

_PROSE = regex(
    r"\.(?:md|mdx|rst|adoc|png|jpe?g|gif|svg|webp|pdf)$|^docs?/.*\.txt$"
    r"|(?:^|/)(?:LICEN[CS]E|NOTICE|AUTHORS|CHANGE(?:LOG|S)|README)(?:\.txt)?$"
)
# With these outcomes, the tests that `checkpoint prove` ran passed on the candidate.
_PROOFS_WITH_A_PASS = ("proven", "passed_before", "only_types", "no_code_change", "could_not_load", "tests_in_source")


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
    about = {**_about_the_commit(case), "is_listed": bool(case.terms.checks), "is_last": _has_outlasted_the_rest(case)}
    faults = list(unfinished_or_failed(tally, about, is_late=is_late, was_skipped_since=is_excused))
    gap = _gap(case, others_pending=bool(faults))
    stand_in = case.for_this_commit("approve", "ci")
    yield from faults
    if gap and stand_in:
        yield met("ci.attested", proof="attested", by=stand_in.by.login, names=gap.data["names"])
    elif gap:
        yield gap
    elif stand_in and not faults and _lacks_tests(case):
        yield met("ci.attested", proof="attested", by=stand_in.by.login, names=[])
    if not faults and (stand_in or not gap) and (passed := tally.in_state("success")):
        yield met("ci.passed", proof="verified", names=names_of(passed), is_named=tally.is_named)
    if failed := [] if faults else with_failed_tests(tally.deciding):
        # `approve ci` stands in for a result that is missing, and not for this one.
        yield review_item("ci.failure_ignored", names=names_of(failed), url=failed[0].url)
    elif not (faults or gap or stand_in):
        yield from _about_the_tests(case, about)
    yield from _in_the_queue(case)
    if failing := [check for check in tally.others if check.state == "failure"]:
        yield note("ci.optional_failed", names=names_of(failing))
    if not gap and (skipped := [check for check in tally.others if check.state == "skipped"]):
        yield note("ci.also_skipped", names=names_of(skipped))


def _about_the_tests(case: Case, about: Mapping[str, Any]) -> Iterator[Finding]:
    """Every check that decides has passed, which need not mean that a test has."""
    tally = case.tally
    if lenient := [check for check in tally.deciding if case.ci and check.name in case.ci.lenient]:
        yield review_item("ci.allowed_to_fail", names=names_of(lenient), url=lenient[0].url)
    elif _lacks_tests(case):
        coming = [check for check in tally.others if check.state == "running" and check.may_be_ci]
        coming += [
            check
            for check in case.checks
            if check.state == "running" and not check.is_job and is_heard(check, case.policy)
        ]
        if coming and not is_overdue(case, coming):
            yield waiting("ci.running", names=_workflows(coming), **about)
        elif case.now < appears_by(case):
            yield waiting("ci.expected", names=[], earlier=None, is_for_tests=True)
        else:
            passed = names_of(tally.in_state("success"))
            yield review_item("ci.untested", passed=passed, earlier=_tests_on_earlier_commits(case))


def _lacks_tests(case: Case) -> bool:
    proofs = [proof for proof in case.record.all(ProofSeen) if proof.sha == case.pull.head]
    return bool(case.ci and case.ci.lacks_tests) and not any(proof.reason in _PROOFS_WITH_A_PASS for proof in proofs)


def _tests_on_earlier_commits(case: Case) -> list[str]:
    """The checks named as tests that reported on another commit of this pull request, and have not run on this one."""
    names = {name for seen in case.record.all(CiSeen) if seen.sha != case.pull.head for name, _, _ in seen.checks}
    names -= {check.name for check in case.checks if check.state != "skipped"}
    return sorted(name for name in names if guess_role(name, "") == "tests")


def read_tests_run(case: Case, snapshot: Snapshot[Pull]) -> Ci | None:
    """The case's CI, marked if code changed and no test is known to have passed.

    Listed `checks` need run no test. But if one does, the test must be able to fail it.
    """
    is_prose = case.diff.complete and all(map(_PROSE.search, case.diff.blobs))
    has_passed = all(check.state == "success" for check in case.tally.deciding)
    if not (case.ci and case.ci.is_read and has_passed) or is_prose:
        return case.ci
    asked: set[str] = set()

    def read(path: str) -> str | None:
        asked.add(path)
        if len(asked) > MAX_FILES_READ:
            return None
        # The merge base's copy stays cached from push to push.
        text = snapshot[File(path, case.pull.head if path in case.diff.blobs else case.diff.base)]
        is_newer = text is None and case.target.behind and is_workflow(path)
        return snapshot[File(path, snapshot.target_tip)] if is_newer else text

    is_tested = bool(case.terms.checks) or has_passing_tests(
        case.tally.all, read, trusts_services=not _tests_on_earlier_commits(case)
    )
    named = [*(case.terms.checks or case.target.required), *case.terms.extra_checks]
    lenient = with_tests_allowed_to_fail([c for c in case.tally.deciding if any(map(c.is_named, named))], read)
    return replace(case.ci, lacks_tests=not is_tested, lenient=tuple(names_of(lenient)))


def _in_the_queue(case: Case) -> Iterator[Finding]:
    """A merge group's own check is out of sight once GitHub has dissolved it."""
    group, tally = last_group(case.record, case.pull.head), case.tally
    if group is None or not case.target.has_queue:
        return
    if group.failed:
        yield note("ci.failed_in_queue", names=list(group.failed))
    approval = case.for_this_commit("approve", "ci")
    deciding = names_of(tally.deciding)
    needed = [name for name in group.not_run if name in deciding or not (tally.is_named or case.policy.ignores(name))]
    excused = excused_by(approval, case.record)
    if missing := [name for name in needed if name not in excused]:
        yield blocked("ci.not_in_queue", names=list(filter(None, missing)), is_listed=bool(case.terms.checks))
    elif approval and excused:
        yield met("ci.excused_in_queue", proof="attested", by=approval.by.login, names=sorted(filter(None, excused)))


def unfinished_or_failed(
    tally: Tally, about: Mapping[str, Any] | None = None, *, is_late: bool = False, was_skipped_since: bool = False
) -> Iterator[Finding]:
    """What no approval can stand in for."""
    about = about or {}
    failed = tally.in_state("failure")
    refused = [check for check in failed if check.is_for_people and not check.never_started]
    if broken := [check for check in failed if check not in refused]:
        code = "ci.never_started" if all(check.never_started for check in broken) else "ci.failed"
        yield blocked(
            code,
            fails=True,
            names=names_of(broken),
            url=broken[0].url,
            was_skipped_since=was_skipped_since,
            may_be_no_test=not any(check.role in ("tests", "build") or check.failed_on for check in broken),
            **about,
        )
    if refused:
        yield blocked(
            "ci.refused", names=names_of(refused), url=refused[0].url, was_skipped_since=was_skipped_since, **about
        )
    if tally.in_state("held"):
        yield blocked("ci.held", **about)
    if cancelled := tally.in_state("cancelled"):
        may_be_no_test = not any(check.role in ("tests", "build") for check in cancelled)
        yield blocked(
            "ci.cancelled", names=names_of(cancelled), url=cancelled[0].url, may_be_no_test=may_be_no_test, **about
        )
    if (running := tally.in_state("running")) and not failed:
        yield _unfinished(running, about, is_late=is_late)


def _unfinished(running: Sequence[Check], about: Mapping[str, Any], *, is_late: bool) -> Finding:
    if paused := [check for check in running if check.awaits_environment]:
        jobs = [check for check in paused if check.is_job]
        return blocked("ci.awaits_environment", names=names_of(jobs) or _workflows(paused), url=paused[0].url, **about)
    if is_late:
        return blocked("ci.stuck", names=_workflows(running), url=running[0].url, **about)
    jobs = [check for check in running if check.is_job]
    if jobs and all(check.role == "gate" or (check.role == "people" and not check.run) for check in jobs):
        return waiting("ci.may_be_waiting", names=names_of(jobs), url=jobs[0].url, **about)
    return waiting("ci.running", names=_workflows(running), **about)


def _workflows(checks: Sequence[Check]) -> list[str]:
    """A workflow stands for its jobs, whose names would change the text each time one of them finished."""
    return sorted({check.run.file if check.run else check.name for check in checks})


def _has_outlasted_the_rest(case: Case) -> bool:
    """A job that waits for all other checks waits for this one too, and may have any name."""
    running = case.tally.in_state("running")
    is_alone = len(_workflows(running)) == 1 and any(check.state == "success" for check in case.tally.all)
    return is_alone and all(check.role != "tests" for check in running) and is_overdue(case, running, TIME_TO_WONDER)


def held(case: Case) -> Finding:
    return blocked("ci.held", **_about_the_commit(case))


def _about_the_commit(case: Case) -> dict[str, Any]:
    return {"edits_workflows": any(map(is_workflow, case.diff.blobs)), "earlier": _passed_earlier(case)}


def _was_skipped_since(case: Case, check: Check) -> bool:
    """A label may have excused it. A re-run would replay the event from before the label."""
    later = [run for run in _runs_like(case, check.run) if run.created_at >= check.run.created_at] if check.run else []
    return any((job.name, job.result) == (check.name, "skipped") for run in later for job in run.jobs)


def _runs_like(case: Case, run: WorkflowRun) -> list[WorkflowRun]:
    return [other for other in (case.ci.runs if case.ci else ()) if (other.path, other.event) == (run.path, run.event)]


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
    absent, owed = tally.in_state("absent"), tally.in_state("owed")
    if absent or owed:
        names, earlier = names_of([*absent, *owed]), _passed_earlier(case)
        if others_pending and not tally.is_named:
            return None
        if in_grace:
            return waiting("ci.expected", names=names, earlier=None if owed else earlier)
        if owed:
            return blocked("ci.owed", names=names_of(owed), failed_on=owed[0].failed_on)
        passed = [] if names else [check for check in tally.in_state("success") if not check.is_stepless]
        return blocked("ci.absent", names=names, earlier=earlier, passed=names_of(passed))
    if unbacked := tally.in_state("unbacked"):
        return blocked("ci.unbacked", names=names_of(unbacked))
    return blocked("ci.skipped", names=names_of(skipped)) if skipped else None


def _is_from_the_draft(case: Case, run: WorkflowRun) -> bool:
    """Whether its workflow has seen this commit only as a draft. A `push` run cannot tell a draft from any other."""
    ready_at = _marked_ready(case)
    if run.event != "pull_request" or run.is_blind_to_drafts:
        return False
    if case.pull.draft or ready_at is None:
        return case.pull.draft
    # A later run that skipped everything may have been for a label.
    runs = [other for other in _runs_like(case, run) if other.id == run.id or other.result != "skipped"]
    return all(run.created_at < ready_at for run in runs)


def is_overdue(case: Case, checks: Sequence[Check], limit: timedelta = TIME_TO_FINISH) -> bool:
    """Whether any of these that is still running should be given up on."""
    began = max([appears_by(case), *(check.started_at for check in checks if check.started_at)])
    return case.now > began + limit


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


def read_jobs_to_come(case: Case, snapshot: Snapshot[Pull]) -> Ci | None:
    """A run is not waited for once only ignored jobs are left. But GitHub lists no job that still needs another."""
    idle = [c.run for c in case.checks if c.run and not c.is_job and c.state == "running" and c not in case.tally.all]
    idle = [run for run in idle if run.event in TESTING_EVENTS and run.unfinished and not case.tally.is_named]
    unlisted = {run.id for run in idle if _has_unlisted_jobs(case, run, snapshot[File(run.path, case.pull.head)])}
    if not (case.ci and unlisted):
        return case.ci
    runs = tuple(replace(run, has_jobs_to_come=run.id in unlisted) for run in case.ci.runs)
    return replace(case.ci, runs=runs)


def _has_unlisted_jobs(case: Case, run: WorkflowRun, text: str | None) -> bool:
    workflow = load_workflow(text or "")
    names = [job.name for job in planned_jobs(run.path, {run.path: workflow}, {})] if workflow else []
    listed = [job.name for job in run.jobs]
    return any(
        not case.policy.ignores(name) and not any(fnmatchcase(job, name) or expands_to(job, name) for job in listed)
        for name in names
    )


RULE = Rule("ci", check, order=120, stage="CI", waits_for_agent=True)
