"""Presents two local commits to the gate as a finished pull request, with a record that lives only in memory."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from bot.contract.model import Reading
from bot.contract.policy import PolicyReading
from bot.contract.policy.model import Policy
from bot.gate import reads
from bot.gate.assembly import read_case
from bot.gate.case import Case
from bot.gate.entries import HeadSeen, Opened
from bot.gate.facts import Comparison, Pull, Repository
from bot.gate.people import NOBODY
from bot.gate.reads import Need, Snapshot, or_need
from bot.gate.record import Record, Subject, Task
from bot.git.history import LocalHistory
from bot.git.repository import Revision
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.flags import Review
from bot.testsuite.diff.review import lacking_patches, review, texts_to_read, with_old_blobs, with_texts

_MOST_BYTES = 1 << 20  # of a file, as on GitHub


def case_between(
    history: LocalHistory,
    name: str,
    target: Revision,
    candidate: Revision,
    policy_file: PolicyReading,
    reading: Reading,
) -> Case:
    """The candidate as a pull request to the target, in the repository of that name, with no evidence yet."""
    branch, now = target.branch or target.given, datetime.now(UTC)
    fork = history.merge_base(target.sha, candidate.sha)
    is_behind = fork != target.sha
    pull = Pull(
        repository=Repository(id=0, name=name, installation=0, default_branch=branch, private=False, url=""),
        number=0,
        title="",
        body="",
        author=NOBODY,
        head=candidate.sha,
        branch=candidate.branch or "",
        target=branch,
        created_at=now,
        updated_at=now,
        conflicted=is_behind and history.conflicts(target.sha, candidate.sha),
    )
    comparison = Comparison(history.diff(fork, candidate.sha), is_behind)
    task, snapshot = (
        _task(pull, policy_file.policy),
        Snapshot(pull, policy_file, target.sha, {reads.Compare(): comparison}),
    )
    while isinstance(case := or_need(partial(read_case, task, snapshot, None, now, reading)), Need):
        snapshot = snapshot.plus(case, (_answer(history, snapshot, read) for read in case.reads))
    return case


def _answer(history: LocalHistory, snapshot: Snapshot[Pull], read: reads.Read[object]) -> object:
    match read:
        case reads.TargetChanges(since):
            return history.touched(since, snapshot.target_tip)
        case reads.DescendsFrom(base):
            return history.descends(snapshot.subject.head, base)
        case reads.File(path, sha):
            return history.read(sha, path)
        case reads.IsFolder(path, sha):
            return history.is_folder(sha, path)
        case reads.ReviewOfTests(base, changes):
            return _review(history, base, changes)
        case reads.BranchRules():
            return False, ()
        case reads.StoredDispatches() | reads.StoredWithTaskId():
            return ()
        case reads.LinkedRun():
            return None
    raise NotImplementedError(read)


def _review(history: LocalHistory, base: str, changes: Sequence[Change]) -> Review:
    if paths := lacking_patches(changes):
        changes = with_old_blobs(changes, paths, history.blobs_at(base))
    blobs = [text.blob for text in texts_to_read(changes)]
    return review(with_texts(changes, history.texts(blobs, _MOST_BYTES)))


def _task(pull: Pull, policy: Policy) -> Task:
    at = pull.created_at
    opened = Opened(at=at, repository=pull.repository.name, private=False, number=0, title="", author=NOBODY)
    own = Record(Subject("pull", 0, "0"), (opened, HeadSeen(at=at, sha=pull.head)))
    # The file may stand for an issue or for a pull request's body, so it is whichever the policy admits.
    return Task(own, Record(Subject("issue", 0, "0"), (opened,)) if "github_issue" in policy.sources else None)
