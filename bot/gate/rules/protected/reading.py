"""Reads what the `protected` rule needs: how each workflow changed, and who owns each guarded path."""

from bot.contract import code_owners
from bot.contract.ordered import union
from bot.contract.surfaces import is_workflow
from bot.gate.case import Case
from bot.gate.entries import CodeOwnersSeen
from bot.gate.facts import Pull
from bot.gate.reads import NOT_TEXT, Admins, File, PermissionOf, Snapshot, TeamCanReview
from bot.workflows.privileges import WorkflowEdit, compare_workflows, version_bumps

MAX_WORKFLOWS = 50
MAX_ADMINS_CALLED = 3


def read_workflow_edits(case: Case, snapshot: Snapshot[Pull]) -> dict[str, WorkflowEdit]:
    """By path, for each changed workflow that a review could clear."""
    mild = {status.path for status in case.paths if status.ruling.needs_only_review}
    files = [file for file in case.diff.files if file.blob and file.path in mild and is_workflow(file.path)]
    edits = {file.path: edit for file in files if not file.previous and (edit := version_bumps(file.changed_lines()))}
    others = [file for file in files if file.path not in edits]
    # A file that is moved in from elsewhere did not run before.
    before = {
        file.path: file.previous if file.previous and is_workflow(file.previous) else file.path for file in others
    }
    sides = {
        file.path: (File(before[file.path], case.diff.base), File(file.path, case.pull.head))
        for file in others[:MAX_WORKFLOWS]
    }
    snapshot.require(read for pair in sides.values() for read in pair)
    edits |= {path: compare_workflows(snapshot[old], snapshot[new] or "") for path, (old, new) in sides.items()}
    return edits | {file.path: WorkflowEdit(is_readable=False) for file in others[MAX_WORKFLOWS:]}


def read_code_owners(case: Case, snapshot: Snapshot[Pull]) -> list[CodeOwnersSeen]:
    """A new entry if they have changed. They come from the target, so that a pull request cannot name its own."""
    if not case.policy.code_owners:
        return []
    guarded = [status.path for status in case.paths if status.ruling.fate in ("forbidden", "protected")]
    files = (snapshot[File(path, snapshot.target_tip)] for path in code_owners.LOCATIONS if guarded)
    text = next((found for found in files if found is not None), "")
    named = {path: (code_owners.ADMINS,) if text == NOT_TEXT else code_owners.owners_of(path, text) for path in guarded}
    # Away from GitHub, nobody's access can be looked up.
    unable = _unable_to_approve(union(named.values()), snapshot) if case.ci else set()
    able = {path: tuple(owner for owner in owners if owner not in unable) for path, owners in named.items() if owners}
    unowned = {path: named[path] for path in able if not able[path]}
    admins = snapshot[Admins()][:MAX_ADMINS_CALLED] if unowned else ()
    owners = able | dict.fromkeys(unowned, admins or (code_owners.ADMINS,))
    last = case.record.last(CodeOwnersSeen)
    is_same = (owners, unowned) == ((last.owners, last.unable) if last else ({}, {}))
    return [] if is_same else [CodeOwnersSeen(at=case.now, owners=owners, unable=unowned)]


def _unable_to_approve(owners: tuple[str, ...], snapshot: Snapshot[Pull]) -> set[str]:
    """The people and teams that cannot write to the repository, and the teams that are empty."""
    # A fork's CODEOWNERS names the teams of another organisation, which the App may not ask about.
    here = snapshot.subject.repository.name.lower().partition("/")[0]
    foreign = {owner for owner in owners if "/" in owner and not owner.lower().startswith(f"{here}/")}
    teams = [TeamCanReview(owner) for owner in owners if "/" in owner and owner not in foreign]
    people = [PermissionOf(owner, ()) for owner in owners if "/" not in owner and owner != code_owners.ADMINS]
    snapshot.require([*teams, *people])
    absent = {team.name for team in teams if not snapshot[team]}
    return foreign | absent | {person.login for person in people if snapshot[person].role == "none"}
