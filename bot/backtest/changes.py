"""Cuts a branch into the changes that were merged to it, and finds those that an agent had a hand in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile

from bot.backtest.authors import is_by_agent, merges_agents_branch, pull_number
from bot.backtest.graph import Graph, Head, authorship
from bot.contract.policy.model import Policy
from bot.gate.people import agent_co_author
from bot.git.commits import GitCommit
from bot.git.history import LocalHistory
from bot.git.process import GitError

_SECONDS_WITHIN_A_REBASE = 5  # from one commit to the next
_MOST_HEADS_TRIED = 10


@dataclass(frozen=True)
class MergedChange:
    landed: tuple[GitCommit, ...]  # on the branch, newest first. Only a rebase leaves several
    pull: int | None
    head: str | None = None  # of the pull request, where the clone holds it
    is_co_authored: bool = False  # a person's change, to which an agent only contributed

    @property
    def commit(self) -> GitCommit:
        return self.landed[0]

    @property
    def target(self) -> str:
        """The branch just before the merge."""
        return self.landed[-1].parents[0]


@dataclass(frozen=True)
class Search:
    graph: Graph
    history: LocalHistory
    policy: Policy
    wants_co_authored: bool  # if not, they are only counted, and their heads are not checked

    def changes(self, since: float | None) -> Iterator[MergedChange]:
        """Newest first. The branch's first commit was merged into nothing, and is no change."""
        place, line = 0, self.graph.line
        while place < len(line) - 1:
            if since is not None and line[place].committed_at < since:
                place += 1
                continue
            change = self._merge(place) or self._fetched(place) or self._squash(place) or self._run(place)
            is_nothing = change.pull is None and change.commit.tree == line[place + len(change.landed)].tree
            if not is_nothing and (found := self._attributed(change, place)):
                yield found
            place += len(change.landed)

    def _merge(self, place: int) -> MergedChange | None:
        commit = self.graph.line[place]
        if len(commit.parents) < 2:
            return None
        fetched = (number for number, _ in self.graph.heads_at[commit.parents[1]])
        return MergedChange((commit,), pull_number(commit) or next(fetched, None), commit.parents[1])

    def _fetched(self, place: int) -> MergedChange | None:
        """The squash or the rebase of a pull request whose head is in the clone."""
        unwanted = None
        for head, change in chain(self._squashes(place), self._rebases(place)):
            found = self._attributed(change, place)
            if found is None or (found.is_co_authored and not self.wants_co_authored):
                unwanted = unwanted or change  # most changes are people's, and are not worth a call to git
            elif self._is_what_landed(head, change):
                return change
        return unwanted

    def _squashes(self, place: int) -> Iterator[tuple[str, MergedChange]]:
        commit = self.graph.line[place]
        for number, head in self.graph.heads_numbered[pull_number(commit) or 0]:
            yield head, MergedChange((commit,), number, head)

    def _rebases(self, place: int) -> Iterator[tuple[str, MergedChange]]:
        """The commits of a pull request, under new ids."""
        line = self.graph.line
        for number, head in self.graph.heads_rebased_as(line[place])[:_MOST_HEADS_TRIED]:
            kept, end = set(map(authorship, self.graph.proposed(head, place))), place + 1
            while end < len(line) - 1 and len(line[end].parents) == 1 and authorship(line[end]) in kept:
                end += 1
            yield head, MergedChange(tuple(line[place:end]), number, head)

    def _squash(self, place: int) -> MergedChange | None:
        commit = self.graph.line[place]
        return MergedChange((commit,), number) if (number := pull_number(commit)) else None

    def _run(self, place: int) -> MergedChange:
        """With no pull request to go by, commits that one person rebased at one moment are one change."""
        line, end = self.graph.line, place + 1
        while end < len(line) - 1 and _rebased_together(line[end - 1], line[end]):
            end += 1
        fast_forwarded: Sequence[Head] = self.graph.heads_at[line[place].sha]
        number, head = fast_forwarded[0] if fast_forwarded else (None, None)
        return MergedChange(tuple(line[place:end]), number, head)

    def _is_what_landed(self, head: str, change: MergedChange) -> bool:
        """A subject may name another repository's pull request, and a ref may be from before the last push."""
        try:
            fork = self.history.merge_base(change.target, head)
            proposed = self.history.touched(fork, head).blobs
            landed = self.history.touched(change.target, change.commit.sha).blobs
            if proposed == landed:
                return True
            moved = self.history.touched(fork, change.target).blobs
        except GitError:
            return False
        differing = {path for path, _ in proposed.items() ^ landed.items()}
        if not differing <= moved.keys() or (landed and proposed.keys().isdisjoint(landed)):
            return False
        # An edit can vanish in a clean merge, if the target made it too. Otherwise this head was for another branch.
        return proposed.keys() <= landed.keys() or not self.history.conflicts(change.target, head)

    def _attributed(self, change: MergedChange, place: int) -> MergedChange | None:
        """The gate goes by who opened a pull request. Here that is whoever made its first commit."""
        proposed = self.graph.proposed(change.head, place) if change.head else []
        own = {commit.sha for commit in proposed}
        trunk = list(takewhile(lambda commit: commit.sha in own, self.graph.first_parents(change.head or "")))
        oldest = change.landed[-1]
        is_merge = len(oldest.parents) > 1
        # A release branch that is merged back starts with some other pull request's squash.
        firsts = [commit for commit in trunk[-1:] if pull_number(commit) in (None, change.pull) or len(trunk) == 1]
        firsts += [] if is_merge else [oldest]  # a merge commit's author is whoever pressed the button
        if merges_agents_branch(oldest) or any(is_by_agent(commit, self.policy) for commit in firsts):
            return change
        helped = any(
            is_by_agent(c, self.policy) or agent_co_author(c.body, self.policy) for c in (*change.landed, *trunk)
        )
        return replace(change, is_co_authored=True) if helped else None


def _rebased_together(newer: GitCommit, older: GitCommit) -> bool:
    return (
        len(older.parents) == 1
        and pull_number(older) is None
        and older.committer_email == newer.committer_email
        and 0 <= newer.committed_at - older.committed_at <= _SECONDS_WITHIN_A_REBASE
        and all(commit.authored_at < commit.committed_at for commit in (newer, older))
    )
