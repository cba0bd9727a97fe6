"""The gate's rules, applied to what an agent is about to do. They work from the record alone."""

from collections.abc import Iterator, Sequence

from bot.contract.frozen import Frozen
from bot.contract.irreversible import irreversible_kind
from bot.contract.model import Checkpoint
from bot.gate.case import Case
from bot.gate.entries import Candidate, Progressed, Recovered
from bot.gate.events.deadlines import abort_reason
from bot.gate.facts import SHA_DIGITS
from bot.gate.findings import Finding, blocked
from bot.gate.record import Task
from bot.gate.rules import evidence
from bot.gate.rules.evidence.notes import Note, one_line
from bot.gate.state import checkpoints
from bot.gate.state.attempts import ABORTED
from bot.gate.state.checkpoints import FIRST_EDIT

MAX_SCOPE_REQUESTS = 10


def judge_action(case: Case, paths: Sequence[str], command: str | None) -> list[Finding]:
    """What stands against editing these paths, or running this command. Nothing stands against reading."""
    findings = []
    if paths:
        findings = list(aborted(case)) or [*open_checkpoints(case), *_out_of_scope(case, paths)]
    # A person who asked for a command to be run has already decided that it may be.
    is_asked_for = one_line(command or "") in map(one_line, case.terms.confirmed.validation)
    kind = irreversible_kind(command) if command and not is_asked_for else None
    if kind and not case.for_this_commit("approve", checkpoints.IRREVERSIBLE):
        findings.append(blocked("inside.irreversible", kind=kind))
    return findings


def open_checkpoints(case: Case) -> Iterator[Finding]:
    """The checkpoints before the first edit that have yet to pass."""
    for checkpoint in (checkpoint for checkpoint in case.listed_checkpoints if checkpoint.before == FIRST_EDIT):
        found = [evidence.task_field(case.task, field) for field in checkpoint.required_evidence]
        if gaps := [gap for gap in found if not isinstance(gap, Note)]:
            yield blocked("inside.checkpoint", name=checkpoint.name, gaps=gaps)
        elif strays := evidence.expected_out_of_scope(case, checkpoint):
            yield blocked("inside.expected_outside", paths=strays, allowed=case.terms.allowed)
        elif checkpoints.needs(checkpoint) and not _is_approved(case, checkpoint):
            on_issue = case.record.subject.kind == "issue"
            pushed = case.record.last(Candidate)
            names = pushed.sha[:SHA_DIGITS] if pushed else case.terms.contracts.digest
            verb = "accept" if checkpoints.needs(checkpoint) == {"accept"} and not on_issue else None
            yield blocked("inside.unapproved", name=checkpoints.handle(checkpoint), names=names, verb=verb)


def missing_evidence(case: Case) -> list[Finding]:
    return [] if any(aborted(case)) else [finding for finding in evidence.check(case) if finding.status == "blocked"]


def aborted(case: Case) -> Iterator[Finding]:
    if case.lifecycle.state is ABORTED or abort_reason(case.terms, case.spent):
        yield blocked("inside.aborted")


def _out_of_scope(case: Case, paths: Sequence[str]) -> Iterator[Finding]:
    has_scope = bool(case.terms.allowed)
    if beyond := [path for path in paths if path.startswith("../") and has_scope]:
        yield blocked("inside.beyond", paths=beyond)
    refused = [path for path in paths if not path.startswith("../") and not case.grants.may_edit(path)]
    if outside := [path for path in refused if case.grants.status(path, {}).ruling.fate == "outside"]:
        yield blocked("inside.outside", paths=outside, allowed=case.terms.allowed or case.grants.folders)
    if guarded := [path for path in refused if path not in outside]:
        yield blocked("inside.guarded", paths=guarded)


def _is_approved(case: Case, checkpoint: Checkpoint) -> bool:
    decisions = [decision for record in case.task.lineage for decision in record.decisions("approve", "accept")]
    # The agent's own commits do not make it lapse, or it could edit only once.
    decisions = [decision for decision in decisions if case.has_same_terms(decision)]
    accepts = checkpoints.needs(checkpoint) == {"accept"}
    return any(
        decision.subject == checkpoints.handle(checkpoint) or (accepts and decision.verb == "accept")
        for decision in decisions
    )


class Resumption(Frozen):
    snapshot: Progressed | None
    side_effects: dict[str, str]  # from every snapshot, in case a later one left some out
    was_damaged: bool  # a newer snapshot may have been lost


def resumption(task: Task) -> Resumption:
    snapshots = sorted(
        (saved for record in task.shown for saved in record.all(Progressed)), key=lambda saved: saved.number
    )
    latest = snapshots[-1] if snapshots else None
    entries = task.shown[0].entries
    since = entries[next((index for index, entry in enumerate(entries) if entry is latest), 0) :]
    side_effects = {key: what for snapshot in snapshots for key, what in snapshot.side_effects.items()}
    return Resumption(latest, side_effects, any(isinstance(entry, Recovered) for entry in since))
