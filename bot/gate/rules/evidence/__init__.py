"""Every field that a checkpoint requires is present, and bound where it must be."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from bot.contract.model import Checkpoint
from bot.contract.ordered import union
from bot.gate.case import Case
from bot.gate.entries import AGENT_TOOLS, Candidate, EvidenceSeen, FailureChecked
from bot.gate.facts import Pull
from bot.gate.findings import Finding, blocked, met, note, waiting
from bot.gate.reads import LinkedRun, Snapshot
from bot.gate.record import Task
from bot.gate.rules import Rule, proof
from bot.gate.rules.evidence import sources, validation
from bot.gate.rules.evidence.notes import Note, commit_note, reported_runs, task_notes
from bot.gate.state import checkpoints
from bot.gate.state.checkpoints import EXPECTED_FILES, FAILING_CHECK, PASSING_TEST

Gap = tuple[str, str, str | None]  # the field, what is wrong with it, and the commit or link that it named


def check(case: Case) -> Iterator[Finding]:
    commands = list(validation.check(case))
    yield from commands
    names = union([checkpoint.name] for checkpoint in case.checkpoints)
    for name in names:
        # The scope rule speaks for an expansion: `allow` is the whole of its evidence.
        same = [
            checkpoint
            for checkpoint in case.checkpoints
            if checkpoint.name == name and checkpoint.before != checkpoints.EXPANSION
        ]
        if any(checkpoint.required_evidence for checkpoint in same):
            yield from _judge(case, name, same, commands)
    yield from _volunteered(case)
    if not names and not commands and (claims := _uncounted_claims(case)):
        yield note("evidence.not_counted", named=claims[0])


def _volunteered(case: Case) -> Iterator[Finding]:
    """What the agent sent through its tools and nothing requires. It is written nowhere else on the pull request."""
    sent = [seen for seen in case.task.all(EvidenceSeen) if seen.by == AGENT_TOOLS]
    required = {field for checkpoint in case.checkpoints for field in checkpoint.required_evidence}
    current = [
        seen for seen in sent if seen.evidence.candidate is None or case.pull.head.startswith(seen.evidence.candidate)
    ]
    notes = {
        field: Note(text, seen.proof, seen.at)
        for seen in current
        for field, text in seen.evidence.fields.items()
        if field not in required
    }
    runs = [run for seen in current for run in seen.evidence.runs if run.command not in case.terms.every("validation")]
    if runs and PASSING_TEST not in required:
        notes["ran"] = Note("; ".join(f"{run.command}, exit {run.exit_code}" for run in runs[-3:]), "claimed", case.now)
    if notes:
        yield note("evidence.volunteered", notes=dict(list(notes.items())[-10:]))


def _judge(case: Case, name: str, same: list[Checkpoint], commands: list[Finding]) -> Iterator[Finding]:
    results: dict[str, Note | Gap] = {}
    for field, checkpoint in ((field, listed) for listed in same for field in listed.required_evidence):
        # A gap stands, or the agent could mend it with a laxer checkpoint of the same name.
        if field not in results or isinstance(results[field], Note):
            results[field] = sources.proven(case, field, commands) or _written(case, field, checkpoint)
    shown = {field: found for field, found in results.items() if isinstance(found, Note)}
    gaps = [found for found in results.values() if not isinstance(found, Note)]
    if not gaps:
        weakest = min((given.proof for given in shown.values()), key=("claimed", "attested", "verified").index)
        late = same[0].before == checkpoints.FIRST_EDIT and _came_after_first_edit(case, shown)
        yield met("evidence.complete", proof=weakest, name=name, notes=shown, late=late)
    elif _ci_may_yet_fill(case, {gap[0] for gap in gaps}):
        yield waiting("evidence.awaits_ci", name=name, notes=shown)
    else:
        drafts = {field: draft for field, _, _ in gaps if (draft := adoptable(case, field))}
        yield blocked(
            "evidence.incomplete",
            asks=name,
            name=name,
            notes=shown,
            gaps=gaps,
            drafts=drafts,
            barred=case.barred if len(drafts) == len(gaps) else None,
        )


def _ci_may_yet_fill(case: Case, fields: set[str]) -> bool:
    if fields <= set(proof.FIELDS) and proof.is_on_its_way(case):
        return True
    return fields == {PASSING_TEST} and validation.ci_may_yet_prove(case)


def adoptable(case: Case, field: str, before: datetime | None = None) -> Note | None:
    """A written note that does not count yet, and that `accept` would bind to the candidate."""
    found = commit_note(case, field, before=before) if field not in (PASSING_TEST, *checkpoints.TASK_FIELDS) else None
    return found if found and not found.counts else None


def _written(case: Case, field: str, checkpoint: Checkpoint) -> Note | Gap:
    if not checkpoints.binds_to_commit(field, checkpoint):
        since = case.spent.last_setback if checkpoint.before == checkpoints.RETRY else None
        found = task_field(case.task, field)
        if isinstance(found, Note) and since and not any(given.at >= since for given in task_notes(case.task, field)):
            return field, "outdated", None
        if field == EXPECTED_FILES and (strays := expected_out_of_scope(case, checkpoint)):
            return field, "outside", strays[0]
        return found
    best = commit_note(case, field)
    if best is None:
        if field == PASSING_TEST and sources.passing_runs(case):
            return field, "untrusted", None
        stale = [sha for sha in _uncounted_claims(case) if sha and field == PASSING_TEST]
        return (field, "stale", stale[0]) if stale else (field, "missing", None)
    if not best.counts:
        return field, best.binding, best.sha
    return best if field != PASSING_TEST or validation.is_believed(case, best.proof) else (field, "untrusted", None)


def task_field(task: Task, field: str) -> Note | Gap:
    """A field that belongs to the task, whatever the commit."""
    notes = task_notes(task, field)
    if not notes:
        return field, "missing", None
    best = notes[-1]
    if field != FAILING_CHECK:
        return best
    if not best.text.lower().startswith(("https://", "http://")):
        return best if best.proof == "attested" else (field, "not_a_link", None)
    results = {checked.url: checked.result for checked in task.all(FailureChecked)}
    result = results.get(best.text)
    if result is None:
        return best
    return replace(best, proof="verified") if result == "failed" else (field, f"run_{result}", best.text)


def expected_out_of_scope(case: Case, checkpoint: Checkpoint) -> list[str]:
    """Once a diff exists, it is judged instead."""
    notes = task_notes(case.task, EXPECTED_FILES)
    if case.diff.files or not notes or EXPECTED_FILES not in checkpoint.required_evidence:
        return []
    return [path for path in notes[-1].text.splitlines() if " " not in path and not case.grants.may_edit(path)]


def _came_after_first_edit(case: Case, shown: dict[str, Note]) -> bool:
    first_edit = next((candidate.at for candidate in case.record.all(Candidate) if candidate.files), None)
    given = [min(reported.at for reported in notes) for field in shown if (notes := task_notes(case.task, field))]
    return first_edit is not None and any(at > first_edit for at in given)


def _uncounted_claims(case: Case) -> list[str | None]:
    return [report.run.sha for report in reported_runs(case).values() if report.binding != "bound"]


def read_failing_check(case: Case, snapshot: Snapshot[Pull]) -> Iterator[FailureChecked]:
    """Whether the run that is said to have failed ever did, unless the ledger already says."""
    for url in (given.text for given in task_notes(case.task, FAILING_CHECK)[-1:]):
        is_known = any(checked.url == url for checked in case.record.all(FailureChecked))
        if not is_known and (result := snapshot[LinkedRun(url)]):
            yield FailureChecked(at=case.now, url=url, result=result)


RULE = Rule("evidence", check, order=130, stage="Validation", waits_for_agent=True, asks_to_vouch=True)
