"""Presents two local commits to the gate as a finished pull request, with a record that lives only in memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from bot.cli.verify.names import name_branch, name_repository
from bot.contract.evidence import read_evidence
from bot.contract.model import Evidence, EvidenceReading, Reading
from bot.contract.policy import POLICY_PATH, Policy, PolicyReading, read_policy
from bot.gate import reads
from bot.gate.assembly import read_case
from bot.gate.case import Case
from bot.gate.entries import EvidenceSeen, HeadSeen, Opened
from bot.gate.events import deadlines
from bot.gate.events.redaction import cleaned
from bot.gate.facts import Comparison, Pull, Repository
from bot.gate.findings import Finding, blocked, note
from bot.gate.people import NOBODY
from bot.gate.reads import Need, Snapshot, or_need
from bot.gate.record import Record, Subject, Task
from bot.gate.state.contract_versions import read
from bot.git.history import History
from bot.git.repository import LocalRepository, Revision
from bot.testsuite.diff.changes import Change
from bot.testsuite.diff.flags import Review
from bot.testsuite.diff.review import lacking_patches, review, texts_to_read, with_old_blobs, with_texts

_MOST_BYTES = 1 << 20  # of a file, as on GitHub
_SHA = re.compile(r"[0-9a-fA-F]{7,64}")


@dataclass(frozen=True)
class Request:
    contract: str  # the file's text
    target: str
    candidate: str
    base: str | None
    evidence: str  # the file's text


def build_case(request: Request, repository: LocalRepository, history: History) -> tuple[Case, list[Finding]]:
    """The case, and the findings about the input itself, which no rule of the gate can see."""
    target, candidate = repository.resolve(request.target), repository.resolve(request.candidate)
    policy_file = read_policy(history.read(target.sha, POLICY_PATH) or "")
    reading = _with_base(read(request.contract, "issue", policy_file.policy), request.base, repository)
    contract, evidence = reading.contract, read_evidence(request.evidence)
    name, about_name = name_repository(contract, repository)
    branch, about_branch = name_branch(contract, target, repository, history)
    case = case_between(history, name, replace(target, branch=branch), candidate, policy_file, reading)
    remarks = [*about_name, *about_branch, *_about_input(reading, evidence, repository.uncommitted())]
    return with_evidence(case, evidence.records), remarks


def case_between(
    history: History, name: str, target: Revision, candidate: Revision, policy_file: PolicyReading, reading: Reading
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
        snapshot = snapshot.plus(case, (_answer(history, snapshot, each) for each in case.reads))
    return case


def _answer(history: History, snapshot: Snapshot[Pull], read: reads.Read[object]) -> object:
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


def _review(history: History, base: str, changes: Sequence[Change]) -> Review:
    if paths := lacking_patches(changes):
        changes = with_old_blobs(changes, paths, history.blobs_at(base))
    blobs = [text.blob for text in texts_to_read(changes)]
    return review(with_texts(changes, history.texts(blobs, _MOST_BYTES)))


def with_evidence(case: Case, records: Iterable[Evidence]) -> Case:
    """Adds claims. Of two for the same field and commit, the one added later counts."""
    case = case.plus(EvidenceSeen(at=case.now, by="", proof="claimed", evidence=cleaned(each)) for each in records)
    return case.plus(deadlines.exceeded(case))


def _with_base(reading: Reading, base: str | None, repository: LocalRepository) -> Reading:
    if base is None:
        return reading
    # A SHA that is not here is for the ancestry rule to report, as it would one in the contract.
    sha = base.lower() if _SHA.fullmatch(base) else repository.resolve(base).sha
    return replace(reading, contract=replace(reading.contract, base=sha))


def _task(pull: Pull, policy: Policy) -> Task:
    at = pull.created_at
    opened = Opened(at=at, repository=pull.repository.name, private=False, number=0, title="", author=NOBODY)
    own = Record(Subject("pull", 0, "0"), (opened, HeadSeen(at=at, sha=pull.head)))
    # The file may stand for an issue or for a pull request's body, so it is whichever the policy admits.
    return Task(own, Record(Subject("issue", 0, "0"), (opened,)) if "github_issue" in policy.sources else None)


def _about_input(reading: Reading, evidence: EvidenceReading, uncommitted: list[str]) -> Iterator[Finding]:
    if not reading.found and reading.problems:
        yield note("contract.warnings", problems=reading.problems)
    # The record that cannot be read may be the one that reports a failure.
    if errors := [problem for problem in evidence.problems if problem.severity == "error"]:
        yield blocked("evidence.unreadable", problems=errors)
    elif evidence.problems:
        yield note("evidence.warnings", problems=evidence.problems)
    if uncommitted:
        yield note("candidate.uncommitted", paths=uncommitted)
