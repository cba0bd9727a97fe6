"""Moving a branch, and the pull requests that follow it."""

from bot.sandbox.changes.announce import announce
from bot.sandbox.changes.checks import add_suite, announce_suite, find_suite
from bot.sandbox.changes.conversations import Conversation
from bot.sandbox.payloads.commits import identity_json, pushed_commit_json
from bot.sandbox.state.accounts import Account
from bot.sandbox.state.conversations import PullState
from bot.sandbox.state.repository import Activity, RepoState
from bot.sandbox.state.world import World

NO_COMMIT = "0" * 40
MAX_PUSHED_COMMITS = 2048


def move_branch(
    world: World, repo: RepoState, branch: str, sha: str | None, pusher: Account, activity: str | None = None
) -> None:
    """Creates, moves or deletes it. Pull requests that target the branch hear nothing."""
    git = repo.git
    before = git.branches.get(branch)
    known = before or git.branches.get(repo.default_branch)
    git.set_branch(branch, sha)
    repo.pushed_at = world.now()
    forced = bool(before and sha and before not in git.ancestors(sha))
    plain = "branch_deletion" if not sha else "branch_creation" if not before else "force_push" if forced else "push"
    ends = before or NO_COMMIT, sha or NO_COMMIT
    repo.activity.append(Activity(world.next_id("activity"), branch, *ends, activity or plain, pusher, world.now()))
    commits = git.between(known, sha)[-MAX_PUSHED_COMMITS:] if sha else []
    announce(
        world,
        repo,
        "push",
        pusher,
        ref=f"refs/heads/{branch}",
        before=before or NO_COMMIT,
        after=sha or NO_COMMIT,
        created=before is None,
        deleted=sha is None,
        forced=forced,
        base_ref=None,
        compare=f"{repo.html_url}/compare/{before or NO_COMMIT}...{sha or NO_COMMIT}",
        commits=[pushed_commit_json(repo, commit) for commit in commits],
        head_commit=pushed_commit_json(repo, git.commits[sha]) if sha else None,
        pusher=identity_json(pusher.identity),
    )
    if sha and not find_suite(repo, world.own_app, sha):
        announce_suite(world, repo, add_suite(world, repo, world.own_app, sha, branch), "requested", pusher)
    for pull in repo.open_pulls:
        if pull.head_ref == branch and not pull.fork_owner:
            if sha:
                _synchronize(world, repo, pull, sha, pusher)
            else:
                Conversation(world, repo, pull).set_closed(pusher, closed=True)


def move_head(world: World, repo: RepoState, pull: PullState, sha: str, pusher: Account) -> None:
    """A push to a fork shows in this repository only as the pull request's new head."""
    if not pull.fork_owner:
        move_branch(world, repo, pull.head_ref, sha, pusher)
    elif not pull.closed_at:
        _synchronize(world, repo, pull, sha, pusher)


def _synchronize(world: World, repo: RepoState, pull: PullState, sha: str, pusher: Account) -> None:
    conversation = Conversation(world, repo, pull)
    before, pull.head_sha, pull.base_sha = pull.head_sha, sha, repo.target_tip(pull)
    if before not in repo.git.ancestors(sha):
        conversation.note("head_ref_force_pushed", pusher, commit_id=sha)
    conversation.announce("synchronize", pusher, before=before, after=sha)
