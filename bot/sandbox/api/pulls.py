"""Pull requests, with their files, commits and reviews."""

from bot.sandbox.api.calls import ApiError, Call, Endpoints, found
from bot.sandbox.changes.merging import refusals
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.commits import commit_json, file_json
from bot.sandbox.payloads.conversations import pull_json, pull_summary_json, review_json
from bot.sandbox.state.conversations import PullState

MAX_FILES = 3000
MAX_COMMITS = 250

endpoints = Endpoints()


@endpoints.repo("GET", "/pulls", "pull_requests")
def list_pulls(call: Call) -> list[Json]:
    repo, query = call.repo, call.query
    if not repo.has_pull_requests:
        raise ApiError(404, "Not Found")
    pulls = [
        pull
        for pull in repo.pulls
        if query.get("state", "open") in {"all", pull.state}
        and query.get("base") in {None, pull.base_ref}
        and query.get("head") in {None, f"{(pull.fork_owner or repo.owner).login}:{pull.head_ref}"}
    ]
    sort = query.get("sort", "created")
    if sort == "updated":
        pulls.sort(key=lambda pull: pull.updated_at)
    if query.get("direction", "desc" if sort == "created" else "asc") == "desc":
        pulls.reverse()
    return [pull_summary_json(repo, pull) for pull in call.page(pulls)]


@endpoints.repo("GET", "/pulls/{number:int}", "pull_requests")
def get_pull(call: Call) -> Json:
    """The first read after either end moves only starts the computation of `mergeable`."""
    repo, pull = call.repo, _pull(call)
    answer = pull_json(repo, pull)
    ends = (repo.target_tip(pull), pull.head_sha)
    if pull.mergeability_known_for == ends and not pull.closed_at:
        conflicts = repo.conflicts(pull)
        state = "dirty" if conflicts else "draft" if pull.draft else "blocked" if refusals(repo, pull) else "clean"
        answer |= {"mergeable": not conflicts, "mergeable_state": state}
    pull.mergeability_known_for = ends
    return answer


@endpoints.repo("GET", "/pulls/{number:int}/files", "pull_requests")
def list_files(call: Call) -> list[Json]:
    pull = _pull(call)
    changes = call.repo.changes_of(pull)[:MAX_FILES]
    return [file_json(call.repo, change, pull.head_sha) for change in call.page(changes)]


@endpoints.repo("GET", "/pulls/{number:int}/commits", "pull_requests")
def list_commits(call: Call) -> list[Json]:
    commits = call.repo.commits_of(_pull(call))[:MAX_COMMITS]
    return [commit_json(call.world, call.repo, commit) for commit in call.page(commits)]


@endpoints.repo("GET", "/pulls/{number:int}/reviews", "pull_requests")
def list_reviews(call: Call) -> list[Json]:
    pull = _pull(call)
    return [
        review_json(call.repo, pull, review) | {"state": review.state.upper(), "body": review.body or ""}
        for review in call.page(pull.reviews)
    ]


@endpoints.repo("GET", "/commits/{ref:path}/pulls", "pull_requests")
def list_pulls_of_commit(call: Call) -> list[Json]:
    """Open and merged pull requests that contain the commit, not only those that it heads."""
    repo, commit = call.repo, call.commit(call.params["ref"])
    indexed_until = call.world.now() - repo.pull_lookup_lag
    pulls = [
        pull
        for pull in repo.pulls
        if (not pull.closed_at or (pull.merged_by and pull.closed_at <= indexed_until))
        and (commit.sha in pull.landed or commit in repo.commits_of(pull))
    ]
    return [pull_summary_json(repo, pull) for pull in call.page(pulls)]


def _pull(call: Call) -> PullState:
    issue = call.repo.issues.get(call.params["number"])
    return found(issue if isinstance(issue, PullState) else None)
