"""Issues, pull requests, comments, reviews and timelines."""

import zlib
from datetime import datetime

from bot.sandbox.clock import timestamp
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.accounts import app_json, repository_json, user_json
from bot.sandbox.payloads.commits import git_commit_json, parents_json
from bot.sandbox.state.accounts import Account, App
from bot.sandbox.state.conversations import CommentState, IssueState, PullState, ReviewState
from bot.sandbox.state.repository import RepoState


def page_url(repo: RepoState, issue: IssueState) -> str:
    return f"{repo.html_url}/{'pull' if isinstance(issue, PullState) else 'issues'}/{issue.number}"


def label_json(name: str) -> Json:
    return {"id": zlib.crc32(name.encode()), "name": name, "color": "ededed", "default": False}


def _authorship(repo: RepoState, author: Account) -> Json:
    # Private members show as contributors, so the association says nothing about write access.
    association = "CONTRIBUTOR" if repo.role_of(author) else "NONE"
    return {"user": user_json(repo.site, author), "author_association": association}


def _via(repo: RepoState, app: App | None) -> Json:
    return {"performed_via_github_app": app_json(repo.site, app) if app else None}


def _shared_fields(repo: RepoState, issue: IssueState) -> Json:
    assignees = [user_json(repo.site, account) for account in issue.assignees]
    return _authorship(repo, issue.author) | {
        "number": issue.number,
        "html_url": page_url(repo, issue),
        "state": issue.state,
        "locked": False,
        "title": issue.title,
        "body": issue.body or None,
        "labels": [label_json(name) for name in issue.labels],
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees,
        "created_at": timestamp(issue.created_at),
        "updated_at": timestamp(issue.updated_at),
        "closed_at": timestamp(issue.closed_at),
    }


def _merged_at(pull: PullState) -> str | None:
    return timestamp(pull.closed_at) if pull.merged_by else None


def issue_json(repo: RepoState, issue: IssueState) -> Json:
    fields = _shared_fields(repo, issue) | _via(repo, issue.via_app)
    fields |= {
        "id": issue.id,
        "node_id": f"I_{issue.id}",
        "url": f"{repo.url}/issues/{issue.number}",
        "repository_url": repo.url,
        "comments": len(issue.comments),
    }
    if isinstance(issue, PullState):
        link = {"url": f"{repo.url}/pulls/{issue.number}", "html_url": page_url(repo, issue)}
        fields |= {"draft": issue.draft, "pull_request": link | {"merged_at": _merged_at(issue)}}
    return fields


def pull_id(pull: PullState) -> int:
    """A pull request's id differs from that of the issue behind it."""
    return pull.id - 1_000_000_000


def _stack_json(repo: RepoState, pull: PullState) -> Json:
    if not (stack := pull.stack):
        return {}
    base = {"ref": stack.base_ref, "sha": repo.git.branches.get(stack.base_ref, pull.base_sha)}
    return {"stack": {"id": stack.id, "base": base, "size": len(stack.pulls), "position": stack.pulls.index(pull) + 1}}


def pull_summary_json(repo: RepoState, pull: PullState) -> Json:
    """The form in lists and review events, without counts or mergeability."""

    def end(ref: str, sha: str, fork_owner: Account | None) -> Json:
        owner = fork_owner or repo.owner
        names = {"label": f"{owner.login}:{ref}", "ref": ref, "sha": sha}
        return names | {"user": user_json(repo.site, owner), "repo": repository_json(repo, fork_owner)}

    return _shared_fields(repo, pull) | {
        **_stack_json(repo, pull),
        "id": pull_id(pull),
        "node_id": f"PR_{pull_id(pull)}",
        "url": f"{repo.url}/pulls/{pull.number}",
        "issue_url": f"{repo.url}/issues/{pull.number}",
        "draft": pull.draft,
        "head": end(pull.head_ref, pull.head_sha, pull.fork_owner),
        "base": end(pull.base_ref, pull.base_sha, None),
        "requested_reviewers": [user_json(repo.site, account) for account in pull.requested_reviewers],
        "merged_at": _merged_at(pull),
        "merge_commit_sha": pull.merge_commit_sha,
    }


def pull_json(repo: RepoState, pull: PullState) -> Json:
    changes = repo.changes_of(pull)
    return pull_summary_json(repo, pull) | {
        "merged": pull.merged_by is not None,
        "merged_by": user_json(repo.site, pull.merged_by) if pull.merged_by else None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "comments": len(pull.comments),
        "commits": len(repo.commits_of(pull)),
        "additions": sum(change.additions for change in changes),
        "deletions": sum(change.deletions for change in changes),
        "changed_files": len(changes),
    }


def comment_json(repo: RepoState, issue: IssueState, comment: CommentState) -> Json:
    return {
        "id": comment.id,
        "node_id": f"IC_{comment.id}",
        "url": f"{repo.url}/issues/comments/{comment.id}",
        "html_url": f"{page_url(repo, issue)}#issuecomment-{comment.id}",
        "issue_url": f"{repo.url}/issues/{issue.number}",
        "body": comment.body,
        "created_at": timestamp(comment.created_at),
        "updated_at": timestamp(comment.updated_at),
        **_authorship(repo, comment.author),
        **_via(repo, comment.via_app),
    }


def review_json(repo: RepoState, pull: PullState, review: ReviewState) -> Json:
    """The form in webhooks and timelines, with the state in lower case."""
    return _authorship(repo, review.author) | {
        "id": review.id,
        "node_id": f"PRR_{review.id}",
        "html_url": f"{page_url(repo, pull)}#pullrequestreview-{review.id}",
        "pull_request_url": f"{repo.url}/pulls/{pull.number}",
        "state": review.state,
        "body": review.body or None,
        "commit_id": review.commit_id,
        "submitted_at": timestamp(review.submitted_at),
    }


def timeline_json(repo: RepoState, issue: IssueState) -> list[Json]:
    """Entries differ in shape: commits have no id, actor or `created_at`, and reviews have only the id."""
    entries: list[tuple[datetime, Json]] = []
    if isinstance(issue, PullState):
        for commit in repo.commits_of(issue):
            heading: Json = {"event": "committed", "sha": commit.sha, "parents": parents_json(repo, commit)}
            entries.append((commit.date, heading | git_commit_json(repo, commit)))
        entries += [(r.submitted_at, {"event": "reviewed"} | review_json(repo, issue, r)) for r in issue.reviews]
    for comment in issue.comments:
        heading = {"event": "commented", "actor": user_json(repo.site, comment.author)}
        entries.append((comment.created_at, heading | comment_json(repo, issue, comment)))
    for event in issue.timeline:
        fields = {
            "id": event.id,
            "node_id": f"E_{event.id}",
            "url": f"{repo.url}/issues/events/{event.id}",
            "event": event.name,
            "actor": user_json(repo.site, event.actor),
            "commit_id": None,
            "commit_url": None,
            "created_at": timestamp(event.created_at),
        }
        entries.append((event.created_at, fields | _via(repo, event.via_app) | event.details))
    return [entry for _, entry in sorted(entries, key=lambda dated: dated[0])]
