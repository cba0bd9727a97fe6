"""The handoff record and the decision record, as `Key: value` lines."""

from dataclasses import replace
from datetime import timedelta
from itertools import starmap

from bot.gate.case import Case
from bot.gate.entries import Candidate, Entry, Judged, RecordedFinding, Uncommitted
from bot.gate.record import Record
from bot.gate.rules.ci import names_of
from bot.gate.rules.evidence.notes import commit_note, reported_runs
from bot.gate.state.attempts import Attempt
from bot.report import engine
from bot.report.context import masked, private_text, task_name
from bot.report.report import Line, Report
from bot.report.text import Markdown


def ending_of(attempt: Attempt) -> str | None:
    """The attempt's terminal reason."""
    words = engine.wording("endings")
    return str(words.get(attempt.end.reason) or words[attempt.end.signal]) if attempt.end else None


def handoff_record(case: Case, report: Report) -> Markdown:
    hidden, first = private_text(case), next(iter(case.record.all(Candidate)), None)
    blocks = report.having("blocked")
    return engine.record(
        "handoff.txt",
        task=task_name(case),
        attempt=case.lifecycle.attempt,
        uncommitted=next(
            (entry for entry in reversed(case.record.all(Uncommitted)) if entry.at >= case.lifecycle.attempt.start.at),
            None,
        ),
        ending=ending_of(case.lifecycle.attempt),
        pull=case.pull,
        base=case.terms.confirmed.base or (first.base if first else case.diff.base),
        has_commit=bool(case.diff.files),
        contract=masked(case.terms.confirmed, hidden),
        deadline=case.terms.deadline_minutes,
        # Part of a run is no evidence, and would change the text as each job ends.
        passed=[] if case.tally.in_state("running") else names_of(case.tally.in_state("success")),
        runs=[run for run in masked(reported_runs(case), hidden).values() if run.binding == "bound"],
        uncovered=masked(commit_note(case, "risks_not_tested"), hidden),
        outcome=report.outcome,
        reasons=[line.title for line in blocks],
    )


def decision_record(case: Case, report: Report) -> Markdown | None:
    decisions = case.record.decisions("accept", "allow", "approve", "rework", "reject", "expire", "retry", "override")
    if not decisions:
        return None
    decision = decisions[-1]
    holding = report.having("blocked") or report.having("waiting")
    return engine.record(
        "decision.txt",
        decision=decision,
        next=holding[0].steps[0].do if holding and holding[0].steps else None,
        outcome=report.outcome,
        attempt=case.lifecycle.attempt.number,
        task=task_name(case),
        owners=holding[0].people if holding else (),
        deadline=case.terms.deadline_minutes,
        kept_until=f"{decision.at + timedelta(days=case.policy.retention_days):%Y-%m-%d}",
    )


def with_words(record: Record, report: Report) -> Record:
    """The record, with the words that people saw beside each finding of its new verdict."""

    def worded(entry: Entry) -> Entry:
        if not (isinstance(entry, Judged) and entry.findings):
            return entry
        return replace(entry, findings=tuple(starmap(_worded, zip(entry.findings, report.lines, strict=True))))

    return replace(record, entries=(*record.entries[: record.saved], *map(worded, record.unsaved)))


def _worded(finding: RecordedFinding, line: Line) -> RecordedFinding:
    is_in_progress = finding.status == "waiting" and not finding.is_deferred
    return replace(
        finding,
        message=line.in_brief,
        details=line.message if line.in_brief == line.title and not is_in_progress else "",
        checkpoint=line.checkpoint,
        command=line.command,
        people=line.people,
        is_for_owners=line.is_for_owners,
        barred=line.barred,
    )
