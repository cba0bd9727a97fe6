"""A group in the merge queue."""

from collections.abc import Sequence
from typing import Any

from bot.sandbox.changes import merging
from bot.sandbox.changes.announce import announce
from bot.sandbox.changes.branches import move_branch
from bot.sandbox.changes.conversations import Conversation
from bot.sandbox.driver.checked import Checked, Trigger
from bot.sandbox.driver.handle import Place
from bot.sandbox.payloads.commits import simple_commit_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.conversations import PullState


class MergeGroup(Checked):
    """Each pull request on top of the target, by the queue's method. Its ref names only the last of them."""

    def __init__(self, place: Place, pulls: Sequence[PullState], sender: Account) -> None:
        super().__init__(place)
        self._sender = sender
        self._target = pulls[0].base_ref
        self._merges: dict[PullState, list[str]] = {}
        method = self._repo.protection[self._target].merge_method
        self._tip_when_queued = tip = self._git.branches[self._target]
        for pull in pulls:
            # As on GitHub, a later entry's base is the entry ahead of it, not the target's tip.
            self.base = tip
            self._merges[pull] = merging.combine(self._world, self._repo, pull, tip, method, pull.author)
            tip = self._merges[pull][-1]
        self._head = tip
        self.branch = f"gh-readonly-queue/{self._target}/pr-{pulls[-1].number}-{self.base}"

    @property
    def head(self) -> str:
        return self._head

    def request_checks(self) -> None:
        for pull in self._merges:
            conversation = Conversation(self._world, self._repo, pull)
            conversation.note("added_to_merge_queue", self._sender)
            conversation.announce("enqueued", self._sender)
        move_branch(self._world, self._repo, self.branch, self.head, self._queue_bot)
        self._announce("checks_requested")

    async def can_merge(self) -> bool:
        async with self._place.pacer.batch():
            pass
        return not merging.unmet_checks(self._repo, self._target, self.head)

    async def merge(self) -> None:
        if self._git.branches[self._target] not in {
            self._tip_when_queued,
            *(shas[-1] for shas in self._merges.values()),
        }:
            raise merging.MergeRefused("The target has moved since this group was built.")
        if reasons := merging.unmet_checks(self._repo, self._target, self.head):
            raise merging.MergeRefused(" ".join(reasons))
        async with self._action():
            merging.land(self._world, self._repo, self._merges, self._sender, "merge_queue_merge")
            self._destroy("merged")

    async def dequeue(self) -> None:
        async with self._action():
            for pull in self._merges:
                Conversation(self._world, self._repo, pull).announce("dequeued", self._sender, reason="MANUAL")
            self._destroy("dequeued")

    @property
    def _queue_bot(self) -> Account:
        return self._world.app("github-merge-queue").bot

    def _trigger(self) -> Trigger:
        return Trigger("merge_group", self.branch, self._sender)

    def _destroy(self, reason: str) -> None:
        self._announce("destroyed", reason=reason)
        move_branch(self._world, self._repo, self.branch, None, self._queue_bot)

    def _announce(self, action: str, **fields: Any) -> None:
        group = {
            "head_sha": self.head,
            "head_ref": f"refs/heads/{self.branch}",
            "base_sha": self.base,
            "base_ref": f"refs/heads/{self._target}",
            "head_commit": simple_commit_json(self._git.commits[self.head]),
        }
        announce(self._world, self._repo, f"merge_group.{action}", self._sender, merge_group=group, **fields)
