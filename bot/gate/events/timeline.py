"""Records when attempts begin and end, from timeline events that can be late, missing or unpaired."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.gate.entries import FIRST_RUN, Candidate, Entry, HeadSeen, Retargeted, Transition
from bot.gate.facts import Ci, Pull, WorkflowRun
from bot.gate.observations import TimelineEvent
from bot.gate.people import People
from bot.gate.record import Record
from bot.gate.state.attempts import LONGEST_RUN, RUNNING, fold_life

STARTED = "copilot_work_started"
FINISHED = "copilot_work_finished"
FAILED = "copilot_work_finished_failure"
REVIEW_REQUESTED = "review_requested"
READY = "ready_for_review"
RETARGETED = "base_ref_changed"
EVENTS = (STARTED, FINISHED, FAILED, REVIEW_REQUESTED, READY, RETARGETED)
TIME_TO_SIGN_ON = timedelta(minutes=5)


def source_of(event: TimelineEvent) -> str:
    return f"{event.what}:{event.at}"


def needs_permission(record: Record, event: TimelineEvent) -> bool:
    """These events mean more from a person."""
    return event.what in (STARTED, READY) and not record.has(source_of(event))


def note_timeline(
    record: Record, pull: Pull, events: Sequence[TimelineEvent], ci: Ci, people: People, now: datetime
) -> Record:
    ordered = sorted(events, key=lambda event: (event.at, EVENTS.index(event.what)))
    for event in ordered:
        record = record if record.has(source_of(event)) else record.plus(_entries(record, event, ordered, ci, people))
    last, retargeted = record.last(Candidate), record.last(Retargeted)
    if last and last.target != pull.target and not (retargeted and retargeted.at >= last.at):
        return record.plus([Retargeted(at=now)])
    return record


def _entries(
    record: Record, event: TimelineEvent, events: Sequence[TimelineEvent], ci: Ci, people: People
) -> Iterator[Entry]:
    at, source, by = event.at, source_of(event), event.by.login
    if event.what == RETARGETED:
        yield Retargeted(at=at, source=source)
    elif event.what == FAILED:
        if _may_end_a_coding_run(record, event, events):
            yield Transition(at=at, source=source, signal="fail", reason="error")
    elif event.what == READY and people.is_person(event.by):
        yield Transition(at=at, source=source, signal="ready", reason=READY, by=by)
    elif event.what != STARTED:
        yield Transition(at=at, source=source, signal="finish", reason=event.what)
    else:
        # Code review sends start events too. Only a push or a coding run shows that the agent set to work.
        ends = [other.at for other in events if other.what in (STARTED, FINISHED, FAILED) and other.at > at]
        until = min([*ends, at + LONGEST_RUN])
        run = next((run for run in ci.runs if _ran_between(run, at, until)), None)
        if run or any(head.by_agent and at <= head.at <= until for head in record.all(HeadSeen)):
            transition = Transition(at=at, source=source, signal="start", by=by, log=run.url if run else None)
            if not people.is_person(event.by):
                yield transition
            elif _opened_the_pull(record, event, events):
                # It bears the dispatcher's name however late the run began, so it clears no expiry.
                yield replace(transition, reason=FIRST_RUN)
            else:
                yield replace(transition, signal="restart")


def _may_end_a_coding_run(record: Record, failure: TimelineEvent, events: Sequence[TimelineEvent]) -> bool:
    """A run that never set to work, such as a code review, leaves the code as it was."""
    earlier = [other for other in events if other.what in (STARTED, FINISHED, FAILED) and other.at < failure.at]
    if len(earlier) < 2 or earlier[-1].what != STARTED or record.has(source_of(earlier[-1])):
        return True
    # A review can begin in mid-run, and the event does not say which of the two failed.
    return fold_life(record.as_of(max(failure.at, record.opened.at))).state is RUNNING


def _opened_the_pull(record: Record, start: TimelineEvent, events: Sequence[TimelineEvent]) -> bool:
    is_first = not any(other.what in (STARTED, FINISHED, FAILED) and other.at < start.at for other in events)
    return is_first and record.opened.by_agent and start.at <= record.opened.at + TIME_TO_SIGN_ON


def _ran_between(run: WorkflowRun, start: datetime, end: datetime) -> bool:
    return run.is_coding_run and run.created_at <= end and (run.result == "running" or run.updated_at > start)
