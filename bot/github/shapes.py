"""The few fields that the bot reads from GitHub's objects, whether they come in an answer or a delivery."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from bot.gate.facts import ChangedFile, CheckResult, Commit, Issue, Job, Posted, Pull, Repository, WorkflowRun
from bot.gate.observations import Commented, Reviewed
from bot.gate.people import NOBODY, Actor

Json = Mapping[str, Any]

_RESULTS: dict[str | None, CheckResult] = {
    "success": "success",
    "skipped": "skipped",
    "neutral": "skipped",
    "cancelled": "cancelled",
    "stale": "cancelled",
    "pending": "running",
    None: "running",
}


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def actor(user: Json | None, via: Json | None = None) -> Actor:
    """`via` is the object that the account made, which may say that an App acted for it."""
    if not user:
        return NOBODY
    app = (via or {}).get("performed_via_github_app") or {}
    return Actor(user["id"], user["login"], user.get("type", "User") != "User", app.get("slug"))


def reviewer(request: Json) -> Actor | None:
    """None where a team is asked."""
    return actor(request["requested_reviewer"]) if request.get("requested_reviewer") else None


def identifier(number: int) -> int:
    if not 0 < number < 2**63:
        raise ValueError("An id is out of range.")
    return number


def repository(raw: Json, installation: int) -> Repository:
    own, holder = identifier(raw["id"]), identifier(installation)
    return Repository(own, raw["full_name"], holder, raw["default_branch"], raw["private"], raw["html_url"])


def issue(raw: Json, home: Repository) -> Issue:
    return Issue(
        repository=home,
        number=raw["number"],
        title=raw["title"],
        body=raw.get("body") or "",
        author=actor(raw["user"], raw),
        created_at=moment(raw["created_at"]),
        assignees=tuple(map(actor, raw.get("assignees") or ())),
        is_open=raw["state"] == "open",
        has_comments=raw.get("comments") != 0,
    )


def pull(raw: Json, installation: int) -> Pull:
    is_merged, owner = bool(raw.get("merged_at")), raw["base"]["repo"]["full_name"].partition("/")[0]
    return Pull(
        repository=repository(raw["base"]["repo"], installation),
        number=raw["number"],
        title=raw["title"],
        body=raw.get("body") or "",
        author=actor(raw["user"]),
        head=raw["head"]["sha"],
        branch=raw["head"]["ref"],
        target=raw["base"]["ref"],
        created_at=moment(raw["created_at"]),
        updated_at=moment(raw["updated_at"]),
        draft=raw.get("draft", False),
        labels=tuple(label["name"].lower() for label in raw.get("labels", ())),
        assignees=tuple(map(actor, raw.get("assignees") or ())),
        conflicted=raw.get("mergeable") is False,
        closed_at=moment(raw.get("closed_at") or raw["updated_at"]) if raw["state"] == "closed" else None,
        merged_by=actor(raw.get("merged_by")) if is_merged else None,
        merge_commit=raw.get("merge_commit_sha") if is_merged else None,
        base=raw["base"]["sha"],
        is_from_fork=(raw["head"].get("repo") or {}).get("id") != raw["base"]["repo"]["id"],
        stack_base=((raw.get("stack") or {}).get("base") or {}).get("ref"),
        reviewers=(
            *(user.login for user in map(actor, raw.get("requested_reviewers") or ()) if not user.is_bot),
            *(f"{owner}/{team['slug']}" for team in raw.get("requested_teams") or ()),
        ),
    )


def comment(raw: Json) -> Commented:
    return Commented(
        at=moment(raw["updated_at"]),
        by=actor(raw["user"], raw),
        id=raw["id"],
        body=raw.get("body") or "",
        edited=raw["updated_at"] != raw["created_at"],
    )


def is_own_comment(raw: Json, app_id: int) -> bool:
    """A message to an agent counts too, so that it is never read as the words of the account that posted it."""
    is_apps = actor(raw["user"]).is_bot and (raw.get("performed_via_github_app") or {}).get("id") == app_id
    return is_apps or re.match(r"<!-- checkpoint: round:\w+ -->", raw.get("body") or "") is not None


def review(raw: Json) -> Reviewed:
    return Reviewed(
        at=moment(raw["submitted_at"]),
        by=actor(raw["user"], raw),
        id=raw["id"],
        state=raw["state"].lower(),
        commit=raw.get("commit_id"),
        body=raw.get("body") or "",
    )


def commit(raw: Json) -> Commit:
    signers = (raw["commit"].get(role) or {} for role in ("author", "committer"))
    signatures = tuple((signer.get("name") or "", signer.get("email") or "") for signer in signers)
    parents = tuple(parent["sha"] for parent in raw["parents"])
    authored_at = (raw["commit"].get("author") or {}).get("date") or ""
    return Commit(raw["sha"], parents, actor(raw.get("author")), signatures, raw["commit"]["message"], authored_at)


def changed_file(raw: Json) -> ChangedFile:
    return ChangedFile(
        path=raw["filename"],
        blob=None if raw["status"] == "removed" else raw.get("sha") or "unknown",
        previous=raw.get("previous_filename") if raw["status"] != "copied" else None,
        additions=raw.get("additions", 0),
        deletions=raw.get("deletions", 0),
        patch=raw.get("patch"),
    )


def result(raw: Json) -> CheckResult:
    """Of a check run, a job or a step. A conclusion that we do not know is no pass."""
    return _RESULTS.get(raw.get("conclusion"), "failure") if raw["status"] == "completed" else "running"


def status_result(raw: Json) -> CheckResult:
    return _RESULTS.get(raw["state"], "failure")


def run_result(raw: Json) -> CheckResult:
    return "held" if "action_required" in (raw["status"], raw.get("conclusion")) else result(raw)


def run_path(raw: Json) -> str:
    return str(raw["path"]).partition("@")[0]


def workflow_run(raw: Json) -> WorkflowRun:
    return WorkflowRun(
        id=raw["id"],
        path=run_path(raw),
        event=raw["event"],
        result=run_result(raw),
        url=raw["html_url"],
        attempt=raw.get("run_attempt", 1),
        created_at=moment(raw["created_at"]),
        started_at=moment(raw.get("run_started_at") or raw["created_at"]),
        updated_at=moment(raw["updated_at"]),
    )


def job(raw: Json) -> Job:
    steps = tuple((step["name"], result(step)) for step in raw.get("steps") or ())
    began_at, ended_at = (moment(raw[key]) if raw.get(key) else None for key in ("started_at", "completed_at"))
    url, attempt = raw.get("html_url") or "", raw.get("run_attempt", 1)
    return Job(raw["name"], result(raw), url, attempt, steps, began_at, ended_at, is_waiting=raw["status"] == "waiting")


def check_run(raw: Json) -> Posted:
    app, url = raw.get("app") or {}, raw.get("html_url") or ""
    started_at = moment(raw["started_at"]) if raw.get("started_at") else None
    asks = raw.get("conclusion") == "action_required"
    return Posted(raw["id"], raw["name"], result(raw), url, app.get("slug"), app.get("id"), None, started_at, asks)


def status(raw: Json) -> Posted:
    url, creator, at = raw.get("target_url") or "", actor(raw.get("creator")), moment(raw["created_at"])
    return Posted(raw["id"], raw["context"], status_result(raw), url, creator=creator, started_at=at)
