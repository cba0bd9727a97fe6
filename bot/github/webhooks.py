"""Verifies a delivery, and boils it down to a small event."""

import hashlib
import hmac
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime

from bot.gate import observations as seen
from bot.gate.ci.checks import ACTIONS
from bot.gate.deploys.decisions import MAY_DECIDE
from bot.gate.events.timeline import READY, RETARGETED, REVIEW_REQUESTED
from bot.gate.observations import OPT_IN_LABEL, Event, Observation
from bot.gate.people import Actor
from bot.gate.record import Subject, SubjectKind
from bot.github import shapes
from bot.github.shapes import Json

# A `push` lists only so many commits; older servers stop at 20.
_LISTED_COMMITS = 20
_QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")
_PULL_ACTIONS = ("closed", "reopened", "converted_to_draft", "stacked")
_INSTALLATION_EVENTS = ("installation", "installation_repositories")

# What the delivery is about, and what it tells us. With nothing to tell, it is a reason to reconcile.
_About = tuple[SubjectKind, object, list[Observation]] | None


class UnreadableDeliveryError(Exception):
    pass


def is_signed(body: bytes, signature: str, secrets: Iterable[str]) -> bool:
    given = signature.encode(errors="replace")
    return any(
        hmac.compare_digest(given, b"sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest().encode())
        for secret in secrets
    )


def is_read(name: str) -> bool:
    return name in _READERS or name in _INSTALLATION_EVENTS


def read_event(name: str, payload: object, app_id: int, now: datetime) -> Event | None:
    """None for a delivery that cannot bear on any verdict, our own echoes among them."""
    if not isinstance(payload, dict):
        raise UnreadableDeliveryError("The body is not a JSON object.")
    if not is_read(name):
        return None
    try:
        if name in _INSTALLATION_EVENTS:
            return Event(Subject.of_installation(int(shapes.identifier(payload["installation"]["id"]))), None)
        about = _READERS[name](_Delivery(payload, app_id, now))
        if about is None:
            return None
        repository = shapes.repository(payload["repository"], payload["installation"]["id"])
        kind, subject, observations = about
        subject = int(str(subject)) if kind in ("issue", "pull") else subject
        return Event(Subject(kind, repository.id, str(subject)), repository, tuple(observations))
    except KeyError as error:
        raise UnreadableDeliveryError(f"This {name} delivery lacks the field {error}.") from None
    except (TypeError, AttributeError, ValueError, OverflowError):
        raise UnreadableDeliveryError(f"This {name} delivery has a field of the wrong type.") from None


def deploy_command_in(event: Event, payload: object) -> Event | None:
    """The same comment, for the repository's deploys."""
    comments = [observation for observation in event.observations if isinstance(observation, seen.Commented)]
    if not (comments and isinstance(payload, dict) and MAY_DECIDE.search(str(comments[0].body))):
        return None
    is_on_pull = event.subject.kind == "pull"
    heard = seen.DeployCommented(
        number=event.subject.number,
        comment=comments[0],
        is_on_pull=is_on_pull,
        is_on_open_pull=is_on_pull and payload["issue"].get("state") != "closed",
    )
    return Event(Subject.of_deploys(event.subject.repository), event.repository, (heard,))


class _Delivery:
    def __init__(self, payload: Json, app_id: int, now: datetime) -> None:
        self.payload, self.app_id, self.now = payload, app_id, now
        self.action = payload.get("action")
        self.changes: Json = payload.get("changes") or {}

    @property
    def sender(self) -> Actor:
        return shapes.actor(self.payload["sender"])

    def wrote(self, item: Json) -> list[Observation]:
        body, at = item.get("body") or "", shapes.moment(item["updated_at"])
        if self.action == "opened":
            by, created = shapes.actor(self.payload["sender"], item), shapes.moment(item["created_at"])
            return [seen.Wrote(at=created, by=by, body=body, draft=item.get("draft", False))]
        if self.action == "edited" and "body" in self.changes:
            return [seen.Wrote(at=at, by=self._editor(item), body=body, before=self.changes["body"].get("from") or "")]
        return [seen.TitleEdited()] if self.action == "edited" and "title" in self.changes else []

    @property
    def is_unexplained_edit(self) -> bool:
        """It does not say what changed, so it vouches for nothing, but the body is worth reading again."""
        return self.action == "edited" and not self.changes

    def _editor(self, item: Json) -> Actor:
        """An App that opened the item in a person's name is taken to be what edits it in that name."""
        author = shapes.actor(item.get("user"), item)
        return author if author.id == self.sender.id else self.sender


def _issues(delivery: _Delivery) -> _About:
    issue = delivery.payload["issue"]
    if delivery.action == "assigned" and delivery.payload.get("assignee"):
        at, assignee = shapes.moment(issue["updated_at"]), shapes.actor(delivery.payload["assignee"])
        assigned = seen.Assigned(at=at, by=delivery.sender, assignee=assignee, body=issue.get("body") or "")
        return "issue", issue["number"], [assigned]
    if delivery.action == "unassigned":
        return "issue", issue["number"], [seen.Unasked()]
    wrote = delivery.wrote(issue)
    return ("issue", issue["number"], wrote) if wrote or delivery.is_unexplained_edit else None


def _issue_comment(delivery: _Delivery) -> _About:
    issue, comment = delivery.payload["issue"], delivery.payload["comment"]
    kind: SubjectKind = "pull" if issue.get("pull_request") else "issue"
    if shapes.is_own_comment(comment, delivery.app_id):
        is_echo = delivery.sender.id == comment["user"]["id"]
        return None if is_echo else (kind, issue["number"], [])
    if delivery.action not in ("created", "edited"):
        return None
    return kind, issue["number"], [replace(shapes.comment(comment), edited=delivery.action == "edited")]


def _pull_request(delivery: _Delivery) -> _About:
    pull, action = delivery.payload["pull_request"], delivery.action
    at, by = shapes.moment(pull["updated_at"]), delivery.sender
    found = delivery.wrote(pull)
    if action == "opened":
        found.append(seen.Pushed(at=shapes.moment(pull["created_at"]), by=by, head=pull["head"]["sha"]))
    elif action == "synchronize":
        head = delivery.payload.get("after") or pull["head"]["sha"]
        found.append(seen.Pushed(at=at, by=by, head=head, before=delivery.payload.get("before")))
    elif action == "edited" and "base" in delivery.changes:
        found.append(seen.TimelineEvent(at=at, by=by, what=RETARGETED))
    elif action == "review_request_removed":
        found.append(seen.Unasked())
    elif action in (READY, REVIEW_REQUESTED):
        found.append(seen.TimelineEvent(at=at, by=by, what=str(action), reviewer=shapes.reviewer(delivery.payload)))
    elif (
        action in ("labeled", "unlabeled") and delivery.payload.get("label", {}).get("name", "").lower() == OPT_IN_LABEL
    ):
        found.append(seen.Labelled(at=at, by=by, added=action == "labeled"))
    return ("pull", pull["number"], found) if found or action in _PULL_ACTIONS or delivery.is_unexplained_edit else None


def _pull_request_review(delivery: _Delivery) -> _About:
    if delivery.action not in ("submitted", "dismissed"):
        return None
    raw = delivery.payload["review"]
    # The time may be null. The delivery's own would be too late if it was sent again.
    at = raw.get("submitted_at") or delivery.payload["pull_request"]["updated_at"]
    review = shapes.review({**raw, "submitted_at": at})
    if delivery.action == "dismissed":
        review = replace(review, state="dismissed", body="")
    return "pull", delivery.payload["pull_request"]["number"], [review]


def _check_run(delivery: _Delivery) -> _About:
    run = delivery.payload["check_run"]
    # The delivery's own list of pull requests is empty for forks and can name another repository's, so go by SHA.
    if (run.get("app") or {}).get("id") != delivery.app_id:
        is_job = (run.get("app") or {}).get("slug") == ACTIONS
        return "commit", run["head_sha"], [seen.CiReported(name=run["name"], result=shapes.result(run), is_job=is_job)]
    if delivery.action not in ("requested_action", "rerequested"):
        return None
    button = delivery.payload["requested_action"]["identifier"] if delivery.action == "requested_action" else "recheck"
    click = seen.Clicked(at=delivery.now, by=delivery.sender, run=run["id"], button=button, sha=run["head_sha"])
    number = (run.get("external_id") or "").partition(" ")[0]
    return ("pull", number, [click]) if number and button != "recheck" else ("commit", run["head_sha"], [click])


def _check_suite(delivery: _Delivery) -> _About:
    suite = delivery.payload["check_suite"]
    if delivery.action != "rerequested" or (suite.get("app") or {}).get("id") != delivery.app_id:
        return None
    click = seen.Clicked(at=delivery.now, by=delivery.sender, run=suite["id"], button="recheck", sha=suite["head_sha"])
    return "commit", suite["head_sha"], [click]


def _workflow_run(delivery: _Delivery) -> _About:
    run = delivery.payload["workflow_run"]
    return "commit", run["head_sha"], [seen.CiReported(name=shapes.run_path(run), result=shapes.run_result(run))]


def _status(delivery: _Delivery) -> _About:
    status = delivery.payload
    return "commit", status["sha"], [seen.CiReported(name=status["context"], result=shapes.status_result(status))]


def _push(delivery: _Delivery) -> _About:
    push = delivery.payload
    if not push["ref"].startswith("refs/heads/") or push.get("deleted"):
        return None
    commits = push.get("commits") or []
    paths = {
        path for commit in commits for change in ("added", "modified", "removed") for path in commit.get(change, ())
    }
    is_whole = bool(paths) and len(commits) < _LISTED_COMMITS and len(paths) < 1000 and not push.get("forced")
    can_compare = not (is_whole or push.get("forced") or push.get("created")) and "before" in push and "after" in push
    between = (push["before"], push["after"]) if can_compare else None
    moved = seen.BranchMoved(paths=tuple(sorted(paths)) if is_whole else None, between=between)
    return "branch", push["ref"].removeprefix("refs/heads/"), [moved]


def _merge_group(delivery: _Delivery) -> _About:
    if delivery.action not in ("checks_requested", "destroyed"):
        return None
    group = delivery.payload["merge_group"]
    named = _QUEUE_BRANCH.search(group["head_ref"])
    queued = seen.Queued(
        at=delivery.now,
        target=group["base_ref"].removeprefix("refs/heads/"),
        number=int(named[1]) if named else None,
        active=delivery.action == "checks_requested",
    )
    return "group", group["head_sha"], [queued]


def _deployment_protection_rule(delivery: _Delivery) -> _About:
    if delivery.action != "requested":
        return None
    asked = seen.DeployAsked(
        at=delivery.now,
        environment=delivery.payload["environment"],
        callback=delivery.payload.get("deployment_callback_url") or "",
        deployment=(delivery.payload.get("deployment") or {}).get("id"),
    )
    return "deploys", Subject.of_deploys(0).name, [asked]


_READERS: dict[str, Callable[[_Delivery], _About]] = {
    "issues": _issues,
    "issue_comment": _issue_comment,
    "pull_request": _pull_request,
    "pull_request_review": _pull_request_review,
    "check_run": _check_run,
    "check_suite": _check_suite,
    "workflow_run": _workflow_run,
    "status": _status,
    "push": _push,
    "merge_group": _merge_group,
    "deployment_protection_rule": _deployment_protection_rule,
}
