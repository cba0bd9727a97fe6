"""Traces each commit of a deploy to the task, pull request or push that brought it, and finds what needs a person.

A person's pull request vouches for nothing inside it: its own commits are traced too, however it was merged.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial

from bot.gate.deploys import merges, reads
from bot.gate.deploys.entries import Hold
from bot.gate.deploys.pushes import authorship, first_brought, first_parents, replaced_on_the_way_to
from bot.gate.deploys.reads import Move, Range
from bot.gate.entries import Candidate
from bot.gate.events.gating import looks_gated
from bot.gate.facts import Commit, Pull, Repository
from bot.gate.people import agent_signing, is_agent, looks_like_agents_branch
from bot.gate.reads import MOST_INTO_A_BRANCH, File, Need, PushedPaths, Snapshot, StoredPullsInto, or_need

# The committer of every merge, squash and rebase that GitHub makes.
_GITHUB = "noreply@github.com"
_MOST_FILES_COMPARED = 20


@dataclass
class Changes:
    """What a deploy ships that the commit it is compared with lacks."""

    commits: dict[str, Commit]  # with those that a squash or a rebase hides
    tasks: dict[int, str] = field(default_factory=dict)  # the merged ones, each with its merge commit
    holds: list[Hold] = field(default_factory=list)
    unknown: list[Hold] = field(default_factory=list)  # what may yet be explained


@dataclass(frozen=True)
class _Carrier:
    """The merged pull request among whose own commits a commit was found."""

    persons: Pull | None  # None for a task, whose gate judged all its commits


@dataclass
class Tracer:
    snapshot: Snapshot[Repository]
    base: str
    head: str
    branch: str | None
    span: Range
    now: datetime
    _visited: dict[str, _Carrier | None] = field(default_factory=dict)
    _to_visit: list[tuple[Commit, _Carrier | None]] = field(default_factory=list)
    _found: dict[int, str] = field(default_factory=dict)  # each task, and the latest commit by which it was found
    _branches_merged: dict[int, tuple[str, datetime]] = field(default_factory=dict)

    @cached_property
    def changes(self) -> Changes:
        return Changes({commit.sha: commit for commit in self.span.commits})

    def trace(self) -> Changes:
        """The newest holds come first."""
        self._queue(self.head, None)
        while self._to_visit:
            self._run(self._visits())
            self._queue_copied_merges()
        self._run(partial(self._add_rebased_away, number) for number in self._branches_merged)
        self._run(partial(self._add_task, number, sha) for number, sha in self._found.items())
        self.changes.holds.reverse()
        return self.changes

    def is_live(self, sha: str) -> bool:
        """Whether the base has the commit, or a squash or rebase of a pull request that had it."""
        seen, commits = {sha}, [sha]
        for commit in commits:
            span = self.snapshot[reads.Between(self.base, commit)]
            if span and span.is_whole and not span.commits:
                return commit == sha or not self._is_shipped_again(sha)
            landed = {pull.merge_commit for pull in self._pulls_with(commit) if pull.merge_commit} if span else set()
            commits += sorted(landed - seen)
            seen |= landed
        return False

    def _is_shipped_again(self, sha: str) -> bool:
        """Whether a commit's change was reverted, and is back. Squashing its branch a second time does that."""
        if (commit := self.changes.commits.get(sha)) is None or not commit.parents:
            return False
        if (own := self.snapshot[PushedPaths(commit.parents[0], sha)]) is None:
            return True
        shipped = self.snapshot[PushedPaths(self.base, self.head)]
        paths = sorted(own if shipped is None else own & shipped)[:_MOST_FILES_COMPARED]
        versions = [[File(path, at) for at in (commit.parents[0], self.base, self.head)] for path in paths]
        self.snapshot.require(read for reads_of_file in versions for read in reads_of_file)
        return any(self.snapshot[before] == self.snapshot[live] != self.snapshot[new] for before, live, new in versions)

    def _run(self, steps: Iterable[Callable[[], None]]) -> None:
        """Asks for all that the steps need at once, as the whole trace starts again after each `Need`."""
        needs = [result for step in steps if isinstance(result := or_need(step), Need)]
        self.snapshot.require(read for need in needs for read in need.reads)

    def _queue(self, sha: str, carrier: _Carrier | None) -> None:
        """First parents are visited oldest first, so that the other side of a merge leads only to its own commits."""
        while sha in self.changes.commits and sha not in self._visited:
            self._visited[sha] = carrier
            self._to_visit.append((commit := self.changes.commits[sha], carrier))
            sha = next(iter(commit.parents), "")

    def _visits(self) -> Iterator[Callable[[], None]]:
        while self._to_visit:
            yield partial(self._visit, *self._to_visit.pop())

    def _visit(self, commit: Commit, carrier: _Carrier | None) -> None:
        if number := self.snapshot[reads.StoredTaskCommits()].merges.get(commit.sha):
            self._enter_task(commit, number)
            return
        is_agents = (carrier is None or carrier.persons is not None) and self._is_an_agents(commit)
        if carrier is None or is_agents or _is_by_github(commit):
            merged = [pull for pull in self._pulls_with(commit.sha) if pull.merged_by]
            if pull := next((pull for pull in merged if self._was_made_by(pull, commit, is_agents)), None):
                self._enter(commit, pull)
                return
            if carrier is None or is_agents:
                self._account_for(commit, merged, carrier, is_agents)
        for parent in commit.parents[1:]:
            self._queue(parent, carrier)

    def _was_made_by(self, pull: Pull, commit: Commit, is_agents: bool) -> bool:
        """Whether merging the pull request made this commit. A rebase makes several, and GitHub names the last."""
        if commit.sha in (pull.head, pull.merge_commit):
            return commit.sha != pull.head
        if pull.merge_commit in self.changes.commits and not is_agents:
            return False  # it makes no difference, so the comparison is spared
        beyond_head = self.snapshot[reads.Between(pull.head, commit.sha)]
        return bool(beyond_head and beyond_head.commits)

    def _enter(self, commit: Commit, pull: Pull) -> None:
        if self._is_task(pull):
            self._enter_task(commit, pull.number)
        elif commit.sha == pull.merge_commit or pull.merge_commit not in self.changes.commits:
            self._branches_merged[pull.number] = (pull.branch, pull.closed_at or self.now)
            self._queue_own_commits(commit, pull.number, pull.head, _Carrier(pull))

    def _enter_task(self, commit: Commit, number: int) -> None:
        self._found[number] = commit.sha
        known = self.snapshot[reads.StoredPull(number)]
        if known and (closed := merges.merge_of(known)) and commit.sha == closed.merge_commit:
            if candidate := known.task.own.last(Candidate):
                self._branches_merged[number] = (candidate.branch, closed.at)
            self._queue_own_commits(commit, number, closed.sha, _Carrier(None))

    def _queue_own_commits(self, merge: Commit, number: int, head: str, carrier: _Carrier) -> None:
        if head not in self.changes.commits and head not in merge.parents:
            hidden = self.snapshot[reads.Between(merge.sha, head)]
            hidden = hidden if hidden and hidden.is_whole else self._since_last_release(head)
            if hidden is None:
                self.changes.holds.append(Hold(codes=("too_many",), number=number))
                return
            self.changes.commits |= {commit.sha: commit for commit in hidden.commits}
        self._queue(head, carrier)

    def _since_last_release(self, head: str) -> Range | None:
        """A branch that is squashed at every release keeps all its old commits. Those of the live release are cut."""
        released = (pull for pull in self._pulls_with(self.base) if pull.merge_commit == self.base)
        spans = (self.snapshot[reads.Between(pull.head, head)] for pull in released)
        return next((span for span in spans if span and span.is_whole), None)

    def _account_for(self, commit: Commit, merged: Sequence[Pull], carrier: _Carrier | None, is_agents: bool) -> None:
        """For a commit that no merge made. `merged` are the pull requests that have it among their own."""
        here = [pull for pull in merged if pull.target in self._branches or pull.merge_commit in self.changes.commits]
        tasks = [pull.number for pull in (merged if is_agents else here) if self._is_task(pull)]
        if number := self.snapshot[reads.StoredTaskCommits()].heads.get(commit.sha):
            known = self.snapshot[reads.StoredPull(number)]
            tasks += [number] if known and merges.merge_of(known) else []
        if tasks:
            # A later task that only started from this commit, and is not in the deploy, says nothing about it.
            self._found.setdefault(min(tasks, key=lambda task: (task not in self._found, task)), commit.sha)
            return
        persons = [*merged, *([carrier.persons] if carrier and carrier.persons else [])]
        if number:
            self._hold(Hold(codes=("unmerged",), number=number, sha=commit.sha), commit.sha)
        elif not (carrier or here):
            self._account_for_push(commit, is_agents)
        elif is_agents and not any(self._was_asked_for(commit, pull) for pull in persons):
            self._hold(Hold(codes=("pushed",), sha=commit.sha), commit.sha)

    def _account_for_push(self, commit: Commit, is_agents: bool) -> None:
        """No pull request is not proof of a person's push: the lookup is empty for a while after each merge."""
        sha = commit.sha
        move = self._latest_pushes.get(sha) or self._all_pushes.get(sha) or self._pushes_to_any_branch.get(sha)
        if move is None or move.is_merge:
            self.changes.unknown.append(Hold(codes=("unexplained",), sha=commit.sha))
            return
        # Some agents commit and push in a person's name, and then only their open pull request tells.
        opened = (pull for pull in self._pulls_with(commit.sha) if not pull.merged_by and pull.target in self._branches)
        if is_agents or is_agent(move.by, self.snapshot.policy) or any(map(self._is_task, opened)):
            self._hold(Hold(codes=("pushed",), sha=commit.sha), commit.sha)

    def _was_asked_for(self, commit: Commit, pull: Pull) -> bool:
        """Whether an agent's commit was made for a person's pull request, and not pushed to a branch that is shared."""
        policy, moves = self.snapshot.policy, self.snapshot[reads.Moves(pull.branch)]
        move = first_brought(moves, self.changes.commits).get(commit.sha)
        if move and move.is_forced and self._queue_originals(commit, move, pull):
            return True
        if looks_like_agents_branch(pull.branch, policy):
            # An agent pushes to such a branch before its person opens the pull request.
            first = self._pushes_to_any_branch.get(commit.sha)
            return first is None or first.is_merge or first in moves
        if move is None or commit.sha not in first_parents(move.after, self.changes.commits):
            return False  # or the push only merged it in, from another branch
        is_shared = any(other.is_merge for other in moves)
        return is_agent(move.by, policy) and move.at > pull.created_at and not is_shared

    def _queue_originals(self, commit: Commit, move: Move, pull: Pull) -> bool:
        """If the commit is a rebased copy, what the force push replaced is traced in its place."""
        replaced = self.snapshot[reads.Between(move.after, move.before)]
        if not (replaced and replaced.is_whole and authorship(commit) in map(authorship, replaced.commits)):
            return False
        self.changes.commits |= {other.sha: other for other in replaced.commits}
        self._queue(move.before, _Carrier(pull))
        return True

    def _queue_copied_merges(self) -> None:
        """A squash, or a task's head, can bear a person's name. Then nothing in its rebased copy shows what it was."""
        carriers = {sha: carrier for sha, carrier in self._visited.items() if carrier and carrier.persons}
        copies = {authorship(self.changes.commits[sha]): carrier for sha, carrier in carriers.items()}
        originals = {
            commit.sha: commit
            for commit in replaced_on_the_way_to(carriers, self.snapshot)
            if authorship(commit) in copies
            if _is_by_github(commit) or commit.sha in self.snapshot[reads.StoredTaskCommits()].heads
        }
        self.changes.commits |= originals
        for commit in originals.values():
            self._queue(commit.sha, copies[authorship(commit)])

    def _add_rebased_away(self, number: int) -> None:
        """A rebase of a branch keeps the work of the tasks that were merged into it, and drops their merge commits."""
        branch, merged_at = self._branches_merged[number]
        if branch in self._branches:
            return
        records = self.snapshot[StoredPullsInto(branch)]
        dropped = {
            record.subject.number: closed.merge_commit
            for record in records
            if (closed := record.closed) and closed.merge_commit and closed.at <= merged_at
            if closed.merge_commit not in self.changes.commits
        }

        def is_in_it(sha: str) -> bool:
            others = (pull for pull in self._pulls_with(sha) if pull.branch == branch and pull.number != number)
            return not (self.is_live(sha) or any(pull.merged_by for pull in others))

        self.snapshot.require(map(reads.StoredPull, dropped))
        for task, sha in dropped.items():
            known = self.snapshot[reads.StoredPull(task)]
            if known and merges.hold_on(known.task, self.snapshot.subject, self.now) and is_in_it(sha):
                self._found[task] = sha
                self.changes.commits[sha] = Commit(sha, (), known.task.own.opened.author)
        oldest = dropped.get(records[0].subject.number) if len(records) >= MOST_INTO_A_BRANCH else None
        if oldest and is_in_it(oldest):
            self.changes.holds.append(Hold(codes=("too_many",), number=number))

    def _add_task(self, number: int, sha: str) -> None:
        known = self.snapshot[reads.StoredPull(number)]
        if known is None or (closed := merges.merge_of(known)) is None:
            if not self.is_live(sha):
                self.changes.unknown.append(Hold(codes=("unrecorded",), number=number))
            return
        self.changes.tasks[number] = merge_commit = closed.merge_commit or closed.sha
        is_whole = closed.sha in self.changes.commits or merge_commit in self.changes.commits
        if hold := merges.hold_on(known.task, self.snapshot.subject, self.now, is_whole=is_whole):
            self._hold(hold, merge_commit)

    def _hold(self, hold: Hold, sha: str) -> None:
        if sha in self._first_parents or not self.is_live(sha):
            self.changes.holds.append(hold)

    def _is_an_agents(self, commit: Commit) -> bool:
        policy = self.snapshot.policy
        if is_agent(commit.author, policy) or any(agent_signing(*author, policy) for author in commit.signatures[:1]):
            return True
        return commit.sha in self.snapshot[reads.StoredTaskCommits()].heads or commit.sha in self._pushed_by_agents

    def _is_task(self, pull: Pull) -> bool:
        """Whether it is an agent's pull request, or may turn out to be once it is reconciled."""
        known, policy = self.snapshot[reads.StoredPull(pull.number)], self.snapshot.policy
        if known and (known.is_gated or not (known.is_open and pull.merged_by)):
            return known.is_gated
        return looks_gated(pull, policy) or looks_like_agents_branch(pull.branch, policy)

    def _pulls_with(self, sha: str) -> tuple[Pull, ...]:
        return self.snapshot[reads.PullsWith(sha, self.head)]

    @cached_property
    def _branches(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.branch, self.snapshot.subject.default_branch])))

    @cached_property
    def _first_parents(self) -> set[str]:
        return first_parents(self.head, {commit.sha: commit for commit in self.span.commits})

    @cached_property
    def _pushed_by_agents(self) -> set[str]:
        return {move.after for move in self.snapshot[reads.LatestPushes()] if is_agent(move.by, self.snapshot.policy)}

    @cached_property
    def _latest_pushes(self) -> dict[str, Move]:
        return self._pushes_to_branches(pages=1)

    @cached_property
    def _all_pushes(self) -> dict[str, Move]:
        return self._pushes_to_branches(pages=reads.MAX_PAGES_OF_MOVES)

    @cached_property
    def _pushes_to_any_branch(self) -> dict[str, Move]:
        """A tag's run names no branch. A merge queue pushes a commit before it merges it."""
        moves = self.snapshot[reads.Moves(None, reads.MAX_PAGES_OF_MOVES)]
        return first_brought(moves, self.changes.commits) | {move.after: move for move in moves if move.is_merge}

    def _pushes_to_branches(self, pages: int) -> dict[str, Move]:
        self.snapshot.require(wanted := [reads.Moves(branch, pages) for branch in self._branches])
        return first_brought([move for read in wanted for move in self.snapshot[read]], self.changes.commits)


def _is_by_github(commit: Commit) -> bool:
    return any(address == _GITHUB for _, address in commit.signatures)
