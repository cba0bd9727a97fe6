"""A submitted review."""

from bot.sandbox.changes.announce import announce
from bot.sandbox.driver.handle import Handle, Place
from bot.sandbox.payloads.conversations import pull_summary_json, review_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.conversations import PullState, ReviewState

REVIEW_STATES = ("approved", "changes_requested", "commented")


class Review(Handle):
    def __init__(self, place: Place, pull: PullState, state: ReviewState) -> None:
        super().__init__(place)
        self._pull = pull
        self.state = state
        self.id = state.id

    async def dismiss(self, by: str = "adam") -> None:
        async with self._action():
            self.state.state = "dismissed"
            self.announce("dismissed", self._account(by))

    def move_to(self, sha: str | None = None) -> None:
        """GitHub silently restamps the review with that commit, or else the current head."""
        self.state.commit_id = sha or self._pull.head_sha

    def announce(self, action: str, sender: Account, *, dated: bool = True) -> None:
        repo, pull = self._repo, self._pull
        pull.updated_at = self._world.now()
        review = review_json(repo, pull, self.state) | ({} if dated else {"submitted_at": None})
        fields = {"review": review, "pull_request": pull_summary_json(repo, pull)}
        announce(self._world, repo, f"pull_request_review.{action}", sender, **fields)
