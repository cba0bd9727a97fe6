"""Changes to issues, pull requests and their comments."""

from typing import Any

from bot.sandbox.changes.announce import announce
from bot.sandbox.payloads.accounts import user_json
from bot.sandbox.payloads.conversations import comment_json, issue_json, label_json, pull_json
from bot.sandbox.state.accounts import Account, App
from bot.sandbox.state.conversations import CommentState, IssueState, PullState, TimelineEvent
from bot.sandbox.state.repository import RepoState
from bot.sandbox.state.world import World


class Conversation:
    """One issue or pull request, and the ways in which it changes."""

    def __init__(self, world: World, repo: RepoState, issue: IssueState) -> None:
        self._world = world
        self._repo = repo
        self._issue = issue

    def announce(self, action: str, sender: Account, **fields: Any) -> None:
        world, repo, issue = self._world, self._repo, self._issue
        issue.updated_at = world.now()
        if isinstance(issue, PullState):
            pull = pull_json(repo, issue)
            announce(world, repo, f"pull_request.{action}", sender, number=issue.number, pull_request=pull, **fields)
        else:
            announce(world, repo, f"issues.{action}", sender, issue=issue_json(repo, issue), **fields)

    def note(self, name: str, actor: Account, via_app: App | None = None, **details: Any) -> None:
        """Adds to the timeline, which sends no webhook."""
        event = TimelineEvent(self._world.next_id("event"), name, actor, self._world.now(), via_app, details)
        self._issue.timeline.append(event)

    def edit(self, sender: Account, *, body: str | None, title: str | None = None) -> None:
        issue = self._issue
        changes = {}
        if (body or "") != (issue.body or ""):
            changes["body"], issue.body = {"from": issue.body or ""}, body
        if title and title != issue.title:
            self.note("renamed", sender, rename={"from": issue.title, "to": title})
            changes["title"], issue.title = {"from": issue.title}, title
        if changes:
            self.announce("edited", sender, changes=changes)

    def set_label(self, name: str, sender: Account, *, present: bool) -> None:
        if _set_membership(self._issue.labels, name, present):
            action, label = "labeled" if present else "unlabeled", label_json(name)
            self.note(action, sender, label={"name": name, "color": label["color"]})
            self.announce(action, sender, label=label)

    def set_assignee(self, account: Account, sender: Account, *, present: bool, via_app: App | None = None) -> None:
        if _set_membership(self._issue.assignees, account, present):
            action, assignee = "assigned" if present else "unassigned", user_json(self._repo.site, account)
            self.note(action, sender, via_app, assignee=assignee)
            self.announce(action, sender, assignee=assignee)

    def set_closed(self, sender: Account, *, closed: bool) -> None:
        if closed != bool(self._issue.closed_at):
            self._issue.closed_at = self._world.now() if closed else None
            action = "closed" if closed else "reopened"
            self.note(action, sender)
            self.announce(action, sender)

    def add_comment(self, author: Account, body: str, via_app: App | None) -> CommentState:
        now = self._world.now()
        comment = CommentState(self._world.next_id("comment"), author, body, now, now, via_app)
        self._issue.comments.append(comment)
        self._announce_comment("created", comment, author)
        return comment

    def edit_comment(self, comment: CommentState, body: str, editor: Account) -> None:
        """The author shown stays the same, whoever edits."""
        if body != comment.body:
            previous, comment.body, comment.updated_at = comment.body, body, self._world.now()
            self._announce_comment("edited", comment, editor, changes={"body": {"from": previous}})

    def delete_comment(self, comment: CommentState, sender: Account) -> None:
        self._issue.comments.remove(comment)
        self._announce_comment("deleted", comment, sender)

    def _announce_comment(self, action: str, comment: CommentState, sender: Account, **fields: Any) -> None:
        repo, issue = self._repo, self._issue
        issue.updated_at = self._world.now()
        fields |= {"issue": issue_json(repo, issue), "comment": comment_json(repo, issue, comment)}
        announce(self._world, repo, f"issue_comment.{action}", sender, **fields)


def _set_membership(items: list[Any], item: object, present: bool) -> bool:
    """Says whether anything changed."""
    if present == (item in items):
        return False
    if present:
        items.append(item)
    else:
        items.remove(item)
    return True
