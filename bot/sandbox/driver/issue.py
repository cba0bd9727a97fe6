"""Issues and comments, and what pull requests share with them."""

from html import escape

from bot.sandbox.changes.conversations import Conversation
from bot.sandbox.driver.handle import Handle, Place
from bot.sandbox.payloads.conversations import page_url
from bot.sandbox.state.conversations import CommentState, IssueState
from bot.sandbox.state.world import COPILOT


class Comment(Handle):
    def __init__(self, place: Place, conversation: Conversation, state: CommentState) -> None:
        super().__init__(place)
        self._conversation = conversation
        self.state = state
        self.id = state.id
        self.author = state.author.login

    @property
    def body(self) -> str:
        return self.state.body

    @property
    def reactions(self) -> list[str]:
        return [content for _, content in self.state.reactions]

    async def edit(self, body: str, by: str = "maya") -> None:
        async with self._action():
            self._conversation.edit_comment(self.state, body, self._account(by))

    async def delete(self, by: str = "maya") -> None:
        async with self._action():
            self._conversation.delete_comment(self.state, self._account(by))


class Thread(Handle):
    def __init__(self, place: Place, state: IssueState) -> None:
        super().__init__(place)
        self._issue = state
        self._conversation = Conversation(place.world, place.repo, state)
        self.number = state.number

    @property
    def title(self) -> str:
        return self._issue.title

    @property
    def body(self) -> str | None:
        return self._issue.body

    @property
    def url(self) -> str:
        return page_url(self._repo, self._issue)

    @property
    def is_open(self) -> bool:
        return not self._issue.closed_at

    @property
    def comments(self) -> list[Comment]:
        return [Comment(self._place, self._conversation, comment) for comment in self._issue.comments]

    @property
    def app_comments(self) -> list[Comment]:
        """The App's comments, for editing or deleting them."""
        return [comment for comment in self.comments if comment.state.author is self._world.own_app.bot]

    @property
    def bot_comments(self) -> list[str]:
        return [comment.body for comment in self.app_comments]

    @property
    def bot_comment(self) -> str | None:
        return next(iter(self.bot_comments), None)

    async def comment(self, text: str, by: str = "maya", via_app: str | None = None) -> Comment:
        """`via_app` is an App's slug or bot login: the comment is the person's, posted through that App."""
        async with self._action():
            author = self._account(by)
            state = self._conversation.add_comment(author, text, self._world.app_behind(author, via_app))
            return Comment(self._place, self._conversation, state)

    async def linear_links(
        self,
        key: str = "ENG-123",
        description: str | None = None,
        *,
        title: str = "Fix the bug",
        by: str = "linear[bot]",
    ) -> Comment:
        """Linear's linkback. Without a description it is only the link."""
        link = f'<a href="https://linear.app/{self._repo.owner.login}/issue/{key}">'
        text = f"<p>{link}{key}</a></p>"
        if description is not None:
            summary = f"<summary>{link}{key} {escape(title)}</a></summary>"
            text = f"<details>\n{summary}\n<p>\n\n{description}\n</p>\n</details>"
        return await self.comment(f"<!-- linear-linkback -->\n{text}", self._world.app(by).bot.login)

    async def edit(self, body: str | None, by: str = "maya", *, title: str | None = None) -> None:
        async with self._action():
            self._conversation.edit(self._account(by), body=body, title=title)

    async def retitle(self, title: str, by: str = "maya") -> None:
        await self.edit(self.body, by, title=title)

    async def assign(self, agent: str = COPILOT, by: str = "maya", *, via_app: str | None = None) -> None:
        async with self._action():
            app = self._world.app_behind(self._account(by), via_app)
            self._conversation.set_assignee(self._account(agent), self._account(by), present=True, via_app=app)

    async def unassign(self, agent: str = COPILOT, by: str = "maya") -> None:
        async with self._action():
            self._conversation.set_assignee(self._account(agent), self._account(by), present=False)

    async def label(self, name: str, by: str = "maya") -> None:
        async with self._action():
            self._conversation.set_label(name, self._account(by), present=True)

    async def unlabel(self, name: str, by: str = "maya") -> None:
        async with self._action():
            self._conversation.set_label(name, self._account(by), present=False)

    async def close(self, by: str = "maya") -> None:
        async with self._action():
            self._conversation.set_closed(self._account(by), closed=True)

    async def reopen(self, by: str = "maya") -> None:
        async with self._action():
            self._conversation.set_closed(self._account(by), closed=False)


class Issue(Thread):
    @property
    def state(self) -> IssueState:
        return self._issue

    @property
    def reference(self) -> str:
        return f"{self._repo.full_name}#{self.number}"

    async def delete(self, by: str = "adam") -> None:
        async with self._action():
            self._issue.deleted = True
            self._conversation.announce("deleted", self._account(by))
