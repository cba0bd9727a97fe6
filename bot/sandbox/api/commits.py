"""Commits, comparisons, trees, blobs, refs and file contents."""

import base64
from collections.abc import Iterator
from itertools import islice

from bot.sandbox.api.calls import ApiError, Call, Endpoints, Reply, found
from bot.sandbox.git import Commit, GitRepository, TreeEntry
from bot.sandbox.payloads import Json
from bot.sandbox.payloads.commits import commit_json, file_json

MAX_COMPARED_FILES = 300
MAX_COMPARED_COMMITS = 250
MAX_COMMIT_FILES = 3000
COMMIT_FILES_PER_PAGE = 300
MAX_TREE_ENTRIES = 100_000
MAX_INLINE_BYTES = 1024 * 1024

endpoints = Endpoints()


@endpoints.repo("GET", "/compare/{basehead:path}", "contents")
def compare(call: Call) -> Json:
    repo, git = call.repo, call.repo.git
    base_ref, _, head_ref = call.params["basehead"].partition("...")
    base, head = found(git.resolve(base_ref)), found(git.resolve(head_ref))
    merge_base = git.merge_base(base.sha, head.sha)
    if merge_base is None:
        raise ApiError(404, f"No common ancestor between {base_ref} and {head_ref}.")
    ahead, behind = git.between(base.sha, head.sha), git.between(head.sha, base.sha)
    paged = "page" in call.query or "per_page" in call.query
    commits = call.page(ahead) if paged else ahead[-MAX_COMPARED_COMMITS:]
    answer = {
        "url": f"{repo.url}/compare/{base_ref}...{head_ref}",
        "html_url": f"{repo.html_url}/compare/{base_ref}...{head_ref}",
        "status": ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical"),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": commit_json(call.world, repo, base),
        "merge_base_commit": commit_json(call.world, repo, git.commits[merge_base]),
        "commits": [commit_json(call.world, repo, commit) for commit in commits],
    }
    if call.number("page", 1) == 1:
        # Nothing in the answer says that the list was cut.
        changes = git.diff(merge_base, head.sha)[:MAX_COMPARED_FILES]
        answer["files"] = [file_json(repo, change, head.sha) for change in changes]
    return answer


@endpoints.repo("GET", "/commits", "contents")
def list_commits(call: Call) -> list[Json]:
    """With `path`, the commits that left that file unlike any of their parents."""
    repo, git, path = call.repo, call.repo.git, call.query.get("path")
    tip = call.commit(call.query.get("sha", repo.default_branch), status=404)

    def changes_it(commit: Commit, path: str) -> bool:
        before = [git.commits[sha].files.get(path) for sha in commit.parents]
        return commit.files.get(path) not in (before or [None])

    commits = [commit for commit in reversed(git.between(None, tip.sha)) if not path or changes_it(commit, path)]
    return [commit_json(call.world, repo, commit) for commit in call.page(commits)]


@endpoints.repo("GET", "/commits/{ref:path}", "contents")
def get_commit(call: Call) -> Json:
    repo, commit = call.repo, call.commit(call.params["ref"])
    changes = repo.git.diff(commit.parents[0] if commit.parents else None, commit.sha)
    additions, deletions = sum(change.additions for change in changes), sum(change.deletions for change in changes)
    page = call.page(changes[:MAX_COMMIT_FILES], default=COMMIT_FILES_PER_PAGE)
    return commit_json(call.world, repo, commit) | {
        "stats": {"additions": additions, "deletions": deletions, "total": additions + deletions},
        "files": [file_json(repo, change, commit.sha) for change in page],
    }


@endpoints.repo("GET", "/git/ref/heads/{branch:path}", "contents")
def get_ref(call: Call) -> Json:
    repo, branch = call.repo, call.params["branch"]
    sha = found(repo.git.branches.get(branch))
    target = {"type": "commit", "sha": sha, "url": f"{repo.url}/git/commits/{sha}"}
    return {"ref": f"refs/heads/{branch}", "url": f"{repo.url}/git/refs/heads/{branch}", "object": target}


@endpoints.repo("GET", "/git/trees/{ref:path}", "contents")
def get_tree(call: Call) -> Json:
    git, ref = call.repo.git, call.params["ref"]
    tree = ref if ref in git.trees else found(git.resolve(ref)).tree
    # Any value turns recursion on, even "false".
    entries = list(islice(_walk(git, tree, "", "recursive" in call.query), MAX_TREE_ENTRIES + 1))
    url = f"{call.repo.url}/git/trees/{tree}"
    return {"sha": tree, "url": url, "tree": entries[:MAX_TREE_ENTRIES], "truncated": len(entries) > MAX_TREE_ENTRIES}


@endpoints.repo("GET", "/contents/{path:path}", "contents")
def get_contents(call: Call) -> Json | list[Json] | Reply:
    git, path = call.repo.git, call.params["path"].strip("/")
    commit = call.commit(call.query.get("ref", call.repo.default_branch), status=404)
    entry = TreeEntry("", commit.tree, is_folder=True)
    for name in filter(None, path.split("/")):
        entry = found(next((child for child in git.trees.get(entry.sha, []) if child.name == name), None))
    if entry.is_folder:
        return [_content_json(git, child, f"{path}/{child.name}".lstrip("/")) for child in git.trees[entry.sha]]
    if entry.sha in git.gitlinks:
        return _content_json(git, entry, path) | {"type": "submodule"}
    data = git.blobs[entry.sha]
    if ".raw" in call.accept:
        return Reply(data)
    if len(data) > MAX_INLINE_BYTES:
        return _content_json(git, entry, path) | {"encoding": "none", "content": ""}
    return _content_json(git, entry, path) | _base64_json(data)


@endpoints.repo("GET", "/git/blobs/{sha}", "contents")
def get_blob(call: Call) -> Json | Reply:
    sha = call.params["sha"]
    data = found(call.repo.git.blobs.get(sha))
    if ".raw" in call.accept:
        return Reply(data)
    url = f"{call.repo.url}/git/blobs/{sha}"
    return {"sha": sha, "node_id": f"B_{sha}", "url": url, "size": len(data)} | _base64_json(data)


def _base64_json(data: bytes) -> Json:
    encoded = base64.b64encode(data).decode()
    wrapped = "".join(encoded[start : start + 60] + "\n" for start in range(0, len(encoded), 60))
    return {"encoding": "base64", "content": wrapped}


def _content_json(git: GitRepository, entry: TreeEntry, path: str) -> Json:
    """A folder's listing calls a submodule a file."""
    kind, size = "dir" if entry.is_folder else "file", len(git.blobs.get(entry.sha, b""))
    return {"type": kind, "name": entry.name, "path": path, "sha": entry.sha, "size": size}


def _walk(git: GitRepository, tree: str, prefix: str, recursive: bool) -> Iterator[Json]:
    for entry in git.trees[tree]:
        path = prefix + entry.name
        if entry.is_folder:
            yield {"path": path, "mode": "040000", "type": "tree", "sha": entry.sha}
            if recursive:
                yield from _walk(git, entry.sha, f"{path}/", recursive)
        elif entry.sha in git.gitlinks:
            yield {"path": path, "mode": "160000", "type": "commit", "sha": entry.sha}
        else:
            yield {"path": path, "mode": "100644", "type": "blob", "sha": entry.sha, "size": len(git.blobs[entry.sha])}
