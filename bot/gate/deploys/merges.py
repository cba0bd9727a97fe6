"""Accounts for each commit in a range: the merge or push that brought it, and whether that needs a person."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from bot.contract.redact import redact
from bot.gate.assembly import recorded_case
from bot.gate.deploys import reads
from bot.gate.deploys.entries import Hold
from bot.gate.deploys.reads import Move, Range
from bot.gate.entries import Candidate, Closed, Opened, Recovered
from bot.gate.events.gating import is_gated_on_sight
from bot.gate.events.scene import verdict_at_closing
from bot.gate.facts import Commit, Pull, Repository
from bot.gate.people import agent_signing, is_agent, looks_like_agents_branch
from bot.gate.reads import MOST_INTO_A_BRANCH, Snapshot, StoredPullsInto
from bot.gate.record import Task
from bot.gate.rules.evidence.notes import task_notes
from bot.gate.state.terms import recorded_policy

MAX_PLAN_CHARACTERS = 1000


@dataclass
class Account:
    """What a range holds."""

    snapshot: Snapshot[Repository]
    base: str
    branch: str | None
    now: datetime
    holds: list[Hold] = field(default_factory=list)
    unknown: list[Hold] = field(default_factory=list)  # what may yet be explained
    merges: list[int] = field(default_factory=list)
    unheard: list[int] = field(default_factory=list)  # merged pull requests whose own record is behind
    _seen: set[int] = field(default_factory=set)

    @property
    def _branches(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.branch, self.snapshot.subject.default_branch])))

    def walk(self, head: str, span: Range) -> None:
        """From the head down. A pull request speaks for its own commits, so its side of a merge is passed over."""
        commits, receipts = {each.sha: each for each in span.commits}, self.snapshot[reads.StoredReceipts()]
        line = list(_first_parents(head, commits))
        self.snapshot.require(reads.PullsWith(sha) for sha in line if sha not in receipts)
        pulls = [each for sha in line if sha not in receipts for each in self.snapshot[reads.PullsWith(sha)]]
        receipted = [receipts[sha] for sha in reversed(commits) if sha in receipts]
        # All at once, as the step starts again after each need.
        stored = [reads.StoredPull(number) for number in (*receipted, *(each.number for each in pulls))]
        self.snapshot.require(stored)
        candidates = (known.task.own.last(Candidate) for each in stored if (known := self.snapshot[each]))
        branches = [*(each.branch for each in pulls), *(each.branch for each in candidates if each)]
        self.snapshot.require(map(StoredPullsInto, branches))
        for number in receipted:
            self._add_merge(number)
        # Each commit comes with the move that brought its child, which may have brought it too.
        stack: list[tuple[str, Move | None]] = [(head, None)]
        while stack:
            sha, move = stack.pop()
            if (commit := commits.pop(sha, None)) is None:
                continue
            if sha in receipts or self._is_from_a_pull(sha):
                stack += [(parent, None) for parent in commit.parents[:1]]
                continue
            move = self._move_to(sha) or (move if move and move.before != sha else None)
            self._add_push(commit, move)
            stack += [(parent, move) for parent in commit.parents[: 1 if not move or move.is_merge else None]]

    def _is_from_a_pull(self, sha: str) -> bool:
        is_explained = False
        for pull in self.snapshot[reads.PullsWith(sha)]:
            if not pull.merged_by:
                continue
            is_agents = self._add_pull(pull)
            # A person's pull request from this branch into another says nothing of how the commit came here.
            is_explained |= is_agents or pull.target in self._branches or pull.merge_commit == sha
        return is_explained

    def _add_pull(self, pull: Pull) -> bool:
        """Returns whether it is, or may be, an agent's."""
        known, policy = self.snapshot[reads.StoredPull(pull.number)], self.snapshot.policy
        if known and not known.is_open:
            is_agents = known.is_gated
        else:
            is_agents = bool(known and known.is_gated) or is_gated_on_sight(pull, policy)
            is_agents |= looks_like_agents_branch(pull.branch, policy)
        if is_agents:
            self._add_merge(pull.number)
        elif pull.number not in self._seen:
            self._seen.add(pull.number)
            self._add_merges_into(pull.number, pull.branch, pull.head, pull.closed_at or self.now)
        return is_agents

    def _add_merge(self, number: int) -> None:
        if number in self._seen:
            return
        self._seen.add(number)
        known = self.snapshot[reads.StoredPull(number)]
        closed = known.task.own.closed if known and known.task.own.all(Opened) else None
        if known is None or closed is None or closed.outcome == "rejected":
            self.unheard.append(number)
            self.unknown.append(Hold(codes=("unrecorded",), number=number))
            return
        self.merges.append(number)
        if codes := tuple(dict.fromkeys(_reasons(known.task, closed, self.snapshot.subject, self.now))):
            self.holds.append(_with_plan(Hold(codes=codes, number=number, sha=closed.merge_commit), known.task))
        if candidate := known.task.own.last(Candidate):
            self._add_merges_into(number, candidate.branch, closed.sha, closed.at)

    def _add_merges_into(self, number: int, branch: str, head: str, merged_at: datetime) -> None:
        """A squash or a rebase hides the commits of the agents' pull requests that were merged into this one."""
        inner = {
            closed.merge_commit: each.subject.number
            for each in self.snapshot[StoredPullsInto(branch)]
            if (closed := each.closed) and closed.merge_commit and closed.at <= merged_at
        }
        if not inner:
            return
        span = self.snapshot[reads.Between(self.base, head)]
        held = {each.sha for each in span.commits} if span and span.is_whole else inner.keys()
        if len(self.snapshot[StoredPullsInto(branch)]) >= MOST_INTO_A_BRANCH and next(iter(inner)) in held:
            # Even the oldest that was read is in the range, so older ones may be.
            self.holds.append(Hold(codes=("too_many",), number=number))
        # The branch may since have been rebased, which keeps the work and drops its commit. A deployed one is not.
        dropped = [sha for sha in inner if sha not in held and branch not in self._branches]
        self.snapshot.require(reads.Between(self.base, sha) for sha in dropped)
        for sha in inner:
            if sha in held or (sha in dropped and not self._has_gone_before(sha, number, branch)):
                self._add_merge(inner[sha])

    def _has_gone_before(self, sha: str, number: int, branch: str) -> bool:
        """Whether it is live, or went with another pull request from a branch of that name."""
        if (span := self.snapshot[reads.Between(self.base, sha)]) is None:
            return False
        if span.is_whole and not span.commits:
            return True
        pulls = self.snapshot[reads.PullsWith(sha)]
        return any(each.merged_by and each.branch == branch and each.number != number for each in pulls)

    def _move_to(self, sha: str) -> Move | None:
        """A merge comes first, as its commit may since have been pushed to another branch."""
        self.snapshot.require(map(reads.Moves, self._branches))
        moves = [each for name in self._branches for each in self.snapshot[reads.Moves(name)] if each.after == sha]
        policy = self.snapshot.policy
        return max(moves, key=lambda each: (each.is_merge, is_agent(each.by, policy)), default=None)

    def _add_push(self, commit: Commit, move: Move | None) -> None:
        """No pull request is not proof of a person's push: the lookup is empty for a while after each merge."""
        if move is None or move.is_merge:
            self.unknown.append(Hold(codes=("unexplained",), sha=commit.sha))
        elif is_agent(move.by, self.snapshot.policy) or self._is_an_agents(commit):
            self.holds.append(Hold(codes=("pushed",), sha=commit.sha))

    def _is_an_agents(self, commit: Commit) -> bool:
        """Some agents commit and push in a person's name, and then only their open pull request tells."""
        policy = self.snapshot.policy
        if is_agent(commit.author, policy) or any(agent_signing(*each, policy) for each in commit.signatures[:1]):
            return True
        pulls = self.snapshot[reads.PullsWith(commit.sha)]
        for pull in (each for each in pulls if not each.merged_by and each.target in self._branches):
            known = self.snapshot[reads.StoredPull(pull.number)]
            if known.is_gated if known else is_gated_on_sight(pull, policy):
                return True
        return False


def task_halfway_at(sha: str, snapshot: Snapshot[Repository]) -> int | None:
    """The agent's pull request of which this is an early commit. What is live descends from it, but no gate saw it."""
    if sha in snapshot[reads.StoredReceipts()]:
        return None
    for pull in snapshot[reads.PullsWith(sha)]:
        known = snapshot[reads.StoredPull(pull.number)]
        closed = known.task.own.closed if known and known.is_gated and pull.merged_by else None
        if closed and sha not in (closed.sha, closed.merge_commit):
            return pull.number
    return None


def _first_parents(head: str, commits: Mapping[str, Commit]) -> Iterator[str]:
    while head in commits:
        yield head
        head = next(iter(commits[head].parents), "")


def _reasons(task: Task, closed: Closed, repository: Repository, now: datetime) -> Iterator[str]:
    record = task.own
    # An edit of the issue after the merge can add a term, and cannot take one away.
    at_merge = replace(task, issue=task.issue.as_of(closed.at) if task.issue else None)
    for version in (task, at_merge):
        candidate = record.candidate(closed.sha) or record.last(Candidate)
        case = recorded_case(version, repository, recorded_policy(record), now, candidate)
        if "irreversible" in (*case.terms.values("task_class"), *(each.task_class for each in case.policy_surfaces)):
            yield "irreversible"
        if "production_deploy" in case.terms.every("surfaces"):
            yield "forbids_deploy"
    judged = verdict_at_closing(record, closed)
    if closed.outcome in ("bypassed", "overridden"):
        yield closed.outcome
    elif closed.outcome == "observed" and not (judged and judged.outcome == "passed"):
        yield "bypassed"
    if any(each.all(Recovered) for each in task.lineage):
        yield "damaged"


def _with_plan(hold: Hold, task: Task) -> Hold:
    notes = task_notes(Task(task.own) if task.is_confidential else task, "rollback_plan")
    if not notes:
        return hold
    return replace(hold, rollback_plan=redact(notes[-1].text)[:MAX_PLAN_CHARACTERS], proof=notes[-1].proof)
