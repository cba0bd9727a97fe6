"""The entries that preserve each candidate commit, and how CI went on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.contract.redact import redact
from bot.gate.case import Case
from bot.gate.ci.checks import TESTING_EVENTS
from bot.gate.ci.deciding import earns_a_strike
from bot.gate.ci.unresolved import unresolved_failures
from bot.gate.entries import Candidate, CiSeen, Entry, GroupSeen
from bot.gate.facts import ChangedFile, Diff, Pull, digest
from bot.gate.observations import CiReported, GroupTested, Observation
from bot.gate.reads import CiResults, Snapshot
from bot.gate.record import MAX_RECORD_BYTES, Record
from bot.gate.state.terms import note_policy

MAX_PATCH_CHARACTERS = 64_000
FILES_IN_AN_OUTLINE = 20


def note_candidate(case: Case) -> Iterator[Entry]:
    pull, diff, last = case.pull, case.diff, case.record.last(Candidate)
    if last is None or (last.sha, last.target, last.content) != (pull.head, pull.target, diff.content):
        is_full = case.record.size >= MAX_RECORD_BYTES
        files = tuple(_outline(diff) if is_full else _bounded(diff))
        yield Candidate(
            at=case.now,
            sha=pull.head,
            base=diff.base,
            branch=pull.branch,
            target=pull.target,
            content=diff.content,
            change=diff.change,
            files=files,
            is_cut_short=len(files) < len(diff.files),
            folders=case.folders,
        )
    yield from note_policy(case.record, case.policy, case.now)
    if case.ci and case.ci.is_read:
        yield from _ci(case)


def _outline(diff: Diff) -> Iterator[ChangedFile]:
    return (replace(file, patch=None) for file in diff.files[:FILES_IN_AN_OUTLINE])


def _bounded(diff: Diff) -> Iterator[ChangedFile]:
    room = MAX_PATCH_CHARACTERS
    for file in diff.files:
        fits = file.patch is not None and len(file.patch) <= room
        room -= len(file.patch or "") if fits else 0
        yield replace(file, patch=redact(file.patch or "") if fits else None)


def _ci(case: Case) -> Iterator[Entry]:
    failed = earns_a_strike(case.tally, case.terms.checks)
    unresolved, latest = (
        unresolved_failures(case.record, case.checks, case.tally, case.pull.head),
        case.record.last(CiSeen),
    )
    last = next((seen for seen in reversed(case.record.all(CiSeen)) if seen.sha == case.pull.head), None)
    is_settled = not case.tally.in_state("running", "held", "absent")
    checks = tuple((check.name, str(check.state), redact(check.url)) for check in case.tally.deciding if check.is_job)
    runs = sum(run.attempt for run in (case.ci.runs if case.ci else ()) if run.event in TESTING_EVENTS and run.jobs)
    has_turned = failed != bool(last and last.failed) or unresolved != (latest.owed if latest else ())
    if has_turned or (is_settled and (not last or (last.checks, last.runs) != (checks, runs))):
        yield CiSeen(
            at=case.now,
            sha=case.pull.head,
            failed=failed,
            checks=checks,
            runs=runs,
            owed=unresolved,
            is_settled=is_settled,
        )


def note_last_failures(case: Case, snapshot: Snapshot[Pull], events: Sequence[Observation]) -> Iterator[Entry]:
    """The failures on a commit that a push replaced before they were recorded. They must still pass again."""
    seen, replaced = case.record.last(CiSeen), case.record.last(Candidate)
    if replaced is None or replaced.sha == case.pull.head:
        return
    # Failures after the first are not read until CI ends.
    was_failing = seen and seen.sha == replaced.sha and seen.owed and not seen.is_settled
    if was_failing or reports_a_failure(events):
        yield from _ci(replace(case, pull=replace(case.pull, head=replaced.sha), ci=snapshot[CiResults(replaced.sha)]))


def reports_a_failure(events: Sequence[Observation]) -> bool:
    return any(isinstance(event, CiReported) and event.result == "failure" for event in events)


def note_groups(record: Record, events: Sequence[Observation]) -> Record:
    for event in events:
        if isinstance(event, GroupTested):
            source = f"group:{digest([event.group, event.not_run, event.failed])[:16]}"
            entry = GroupSeen(at=event.at, source=source, sha=event.head, not_run=event.not_run, failed=event.failed)
            record = record.plus([entry])
    return record
