"""Issues, comments and timelines. Pull requests are issues here too."""

from collections.abc import Sequence

from bot.sandbox.api.calls import ApiError, Call, Endpoints, Reply, found, invalid
from bot.sandbox.changes.conversations import Conversation
from bot.sandbox.clock import timestamp
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import user_json
from bot.sandbox.payloads.conversations import comment_json, issue_json, timeline_json
from bot.sandbox.state.conversations import CommentState, IssueState, PullState

MAX_COMMENT_BYTES = 262_144
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")

endpoints = Endpoints()


@endpoints.repo("GET", "/issues", "issues")
def list_issues(call: Call) -> list[Json]:
    """Pull requests are listed too."""
    state = call.query.get("state", "open")
    issues = [issue for issue in call.repo.issues.values() if not issue.deleted and state in {"all", issue.state}]
    if call.query.get("sort") == "updated":
        issues.sort(key=lambda issue: issue.updated_at)
    if call.query.get("direction", "desc") == "desc":
        issues.reverse()
    return [issue_json(call.repo, issue) for issue in call.page(issues)]


@endpoints.repo("POST", "/issues", "issues")
def create_issue(call: Call) -> Reply:
    world, repo, now = call.world, call.repo, call.world.now()
    if not isinstance(title := call.fields.get("title"), str) or not title.strip():
        raise invalid("Title cannot be blank")
    author, app = (call.personal.account, None) if call.personal else (world.own_app.bot, world.own_app)
    issue = IssueState(
        id=world.next_id("issue"),
        number=len(repo.issues) + 1,
        title=title,
        body=call.fields.get("body"),
        author=author,
        via_app=app,
        created_at=now,
        updated_at=now,
    )
    repo.issues[issue.number] = issue
    Conversation(world, repo, issue).announce("opened", author)
    return Reply(issue_json(repo, issue), 201)


@endpoints.repo("GET", "/issues/{number:int}")
def get_issue(call: Call) -> Json:
    return issue_json(call.repo, _issue(call, "read"))


@endpoints.repo("GET", "/issues/{number:int}/timeline")
def list_timeline(call: Call) -> Sequence[Json]:
    return call.page(timeline_json(call.repo, _issue(call, "read")))


@endpoints.repo("GET", "/issues/{number:int}/comments")
def list_comments(call: Call) -> list[Json]:
    issue, since = _issue(call, "read"), call.query.get("since", "")
    comments = [comment for comment in issue.comments if str(timestamp(comment.updated_at))[:19] >= since[:19]]
    return [comment_json(call.repo, issue, comment) for comment in call.page(comments)]


@endpoints.repo("POST", "/issues/{number:int}/comments")
def create_comment(call: Call) -> Reply:
    issue = _issue(call, "write")
    author, app = (call.personal.account, None) if call.personal else (call.world.own_app.bot, call.world.own_app)
    comment = Conversation(call.world, call.repo, issue).add_comment(author, _comment_body(call), app)
    return Reply(comment_json(call.repo, issue, comment), 201)


@endpoints.repo("GET", "/issues/comments/{comment_id:int}")
def get_comment(call: Call) -> Json:
    return comment_json(call.repo, *_comment(call, "read"))


@endpoints.repo("PATCH", "/issues/comments/{comment_id:int}")
def update_comment(call: Call) -> Json:
    issue, comment = _comment(call, "write")
    Conversation(call.world, call.repo, issue).edit_comment(comment, _comment_body(call), call.world.own_app.bot)
    return comment_json(call.repo, issue, comment)


@endpoints.repo("DELETE", "/issues/comments/{comment_id:int}")
def delete_comment(call: Call) -> Reply:
    issue, comment = _comment(call, "write")
    Conversation(call.world, call.repo, issue).delete_comment(comment, call.world.own_app.bot)
    return Reply(b"", 204)


@endpoints.repo("POST", "/issues/comments/{comment_id:int}/reactions")
def create_reaction(call: Call) -> Reply:
    _, comment = _comment(call, "write")
    bot, content = call.world.own_app.bot, call.fields.get("content")
    if content not in REACTIONS:
        raise invalid(f"{content} is not a member of {list(REACTIONS)}.")
    is_new = (bot, content) not in comment.reactions
    if is_new:
        comment.reactions[bot, content] = call.world.next_id("reaction")
    reaction = {"id": comment.reactions[bot, content], "content": content, "user": user_json(call.world.site, bot)}
    return Reply(reaction, 201 if is_new else 200)


def _require_access(call: Call, issue: IssueState, level: str) -> None:
    call.require("pull_requests" if isinstance(issue, PullState) else "issues", level)


def _issue(call: Call, level: str) -> IssueState:
    issue = found(call.repo.issues.get(call.params["number"]))
    _require_access(call, issue, level)
    if issue.deleted:
        raise ApiError(410, "This issue was deleted")
    return issue


def _comment(call: Call, level: str) -> tuple[IssueState, CommentState]:
    for issue in call.repo.issues.values():
        for comment in issue.comments:
            if comment.id == call.params["comment_id"] and not issue.deleted:
                _require_access(call, issue, level)
                return issue, comment
    raise ApiError(404, "Not Found")


def _comment_body(call: Call) -> str:
    body = call.fields.get("body")
    if not isinstance(body, str) or not body.strip():
        raise invalid("Body cannot be blank")
    if len(body.encode()) > MAX_COMMENT_BYTES:
        # GitHub's message names a lower limit than the one it enforces.
        raise invalid("Body is too long (maximum is 65536 characters)")
    return body
