"""Which of the written notes and reported runs count for this candidate."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.model import Run
from bot.gate.case import Case
from bot.gate.entries import EvidenceSeen, ProofLevel
from bot.gate.record import Task
from bot.gate.state.checkpoints import PASSING_TEST

Binding = Literal["bound", "carried", "stale", "unbound"]
_COUNTING: tuple[Binding, ...] = ("bound", "carried")
_MOST_PLACES = 20  # in which one command's failures are followed


class Note(Frozen):
    text: str
    proof: ProofLevel
    at: datetime
    sha: str | None = None
    binding: Binding = "bound"

    @property
    def counts(self) -> bool:
        return self.binding in _COUNTING


class ReportedRun(Frozen):
    run: Run
    proof: ProofLevel
    at: datetime
    binding: Binding


def _strength(statement: Note | ReportedRun) -> tuple[bool, bool, datetime]:
    """Newer replaces older, but a claim never displaces an attestation."""
    counts = statement.binding in _COUNTING
    return counts, counts and statement.proof == "attested", statement.at


def task_notes(task: Task, field: str) -> list[Note]:
    """The values of a field that belongs to the task and survives pushes, the one that counts last."""
    records = (*task.lineage, *filter(task.trusts, task.neighbours))
    seen = [
        reported for record in records for reported in record.all(EvidenceSeen) if field in reported.evidence.fields
    ]
    return sorted(
        (Note(reported.evidence.fields[field], reported.proof, reported.at) for reported in seen), key=_strength
    )


def commit_note(case: Case, field: str, *, before: datetime | None = None) -> Note | None:
    """The best value of a field that must name the candidate. It may be stale or unbound."""
    notes = [note for note in _commit_notes(case, field) if before is None or note.at <= before]
    return max(reversed(notes), key=_strength, default=None)


def _commit_notes(case: Case, field: str) -> Iterator[Note]:
    is_test_run = field == PASSING_TEST
    for seen in case.task.all(EvidenceSeen):
        if field in seen.evidence.fields:
            sha = seen.evidence.candidate
            yield Note(seen.evidence.fields[field], seen.proof, seen.at, sha, _binding(case, sha, not is_test_run))
    for acceptance in case.record.decisions("accept"):
        if field in acceptance.adopted:
            binding = _binding(case, acceptance.sha, carries=True)
            yield Note(acceptance.adopted[field], "attested", acceptance.at, acceptance.sha, binding)


def reported_runs(case: Case) -> dict[str, ReportedRun]:
    """The best report of each command."""
    reports = [
        ReportedRun(run, seen.proof, seen.at, _binding(case, run.sha, carries=False))
        for seen in _less_corrected(case.task.all(EvidenceSeen))
        for run in seen.evidence.runs
        if run.exit_code is not None
    ]
    best: dict[str, ReportedRun] = {}
    failures: dict[str, list[ReportedRun]] = {}
    for report in sorted(reports, key=_strength):
        command = one_line(report.run.command)
        unanswered = [run for run in failures.get(command, ()) if _ran_elsewhere(run, report)]
        is_failure = report.binding == "bound" and report.run.exit_code
        failures[command] = [*unanswered[:_MOST_PLACES], report] if is_failure else unanswered
        best[command] = unanswered[0] if unanswered else report
    return best


def _ran_elsewhere(failure: ReportedRun, later: ReportedRun) -> bool:
    """A pass in one place does not undo a failure in another. A person's word replaces the agent's anywhere."""
    places = [(failure.run.directory, later.run.directory)]
    # Two records may call one environment by different names.
    places += [(failure.run.environment, later.run.environment)] if failure.at == later.at else []
    return failure.proof == later.proof and any(one and other and one != other for one, other in places)


def _less_corrected(evidence: list[EvidenceSeen]) -> list[EvidenceSeen]:
    """An edited comment is only a claim, but one that now reports a failure takes back what it attested."""
    failing = [
        seen for seen in evidence if seen.proof == "claimed" and any(run.exit_code for run in seen.evidence.runs)
    ]
    corrected = {_comment_of(seen) for seen in failing} - {None}
    return [seen for seen in evidence if seen.proof != "attested" or _comment_of(seen) not in corrected]


def _comment_of(seen: EvidenceSeen) -> str | None:
    kind, _, rest = (seen.source or "").partition(":")
    return rest.partition(":")[0] if kind == "commented" else None


def one_line(text: str) -> str:
    return " ".join(text.split())


def _binding(case: Case, named: str | None, carries: bool) -> Binding:
    if named is None:
        return "unbound"
    sha = case.record.resolve(named)
    if sha == case.pull.head:
        return "bound"
    earlier = case.record.candidate(sha or "")
    return "carried" if carries and earlier and case.diff.complete and earlier.content == case.diff.content else "stale"
