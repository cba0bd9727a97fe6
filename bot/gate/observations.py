"""What a delivery tells us that cannot be read back later. These wait in the inbox, so their shape is stored data."""

from datetime import datetime
from typing import Literal

from bot.contract.frozen import Frozen
from bot.gate.entries import Stored
from bot.gate.facts import CheckResult, Repository
from bot.gate.people import Actor
from bot.gate.record import Subject

OPT_IN_LABEL = "agent-task"


class Act(Stored):
    at: datetime
    by: Actor


class Assigned(Act):
    kind: Literal["assigned"] = "assigned"
    assignee: Actor
    body: str


class Wrote(Act):
    """An issue or pull request was opened (`before` is None), or its body was edited."""

    kind: Literal["wrote"] = "wrote"
    body: str
    before: str | None = None
    draft: bool = False


class Unasked(Stored):
    """An assignee or a requested reviewer was taken off. It costs no call where the subject is no task."""

    kind: Literal["unasked"] = "unasked"


class TitleEdited(Stored):
    """Unlike a bare wake-up, it costs no call where the subject is no task."""

    kind: Literal["title_edited"] = "title_edited"


class Pushed(Act):
    kind: Literal["pushed"] = "pushed"
    head: str
    before: str | None = None


class Labelled(Act):
    """The opt-in label was added or removed."""

    kind: Literal["labelled"] = "labelled"
    added: bool


class TimelineEvent(Act):
    """Something that the timeline also lists, under the same name."""

    kind: Literal["happened"] = "happened"
    what: str
    app: str | None = None  # the slug of the App that acted in `by`'s name
    reviewer: Actor | None = None  # who is asked for a review, unless it is a team


class Commented(Act):
    kind: Literal["commented"] = "commented"
    id: int
    body: str
    edited: bool = False


class Reviewed(Act):
    kind: Literal["reviewed"] = "reviewed"
    id: int
    state: str
    commit: str | None
    body: str


class Clicked(Act):
    """A button on the check was pressed. GitHub's own "Re-run" arrives as `recheck`."""

    kind: Literal["clicked"] = "clicked"
    run: int
    button: str
    sha: str


class CiReported(Stored):
    kind: Literal["ci"] = "ci"
    name: str  # a check's name, or a workflow's path
    result: CheckResult
    is_job: bool = False  # its workflow's end will be reported too


class BranchMoved(Stored):
    kind: Literal["moved"] = "moved"
    paths: tuple[str, ...] | None  # None when the delivery may not list them all
    between: tuple[str, str] | None = None  # the old tip and the new, where comparing them could give the paths


class Queued(Stored):
    """A merge group was formed or dissolved."""

    kind: Literal["queued"] = "queued"
    at: datetime
    target: str
    number: int | None
    active: bool


class GroupTested(Stored):
    """How CI went for a pull request in a merge group. GitHub soon dissolves a group that fails."""

    kind: Literal["group_tested"] = "group_tested"
    at: datetime
    head: str  # the pull request's
    group: str
    not_run: tuple[str, ...]
    failed: tuple[str, ...]


class PostAnswered(Stored):
    """GitHub answered the posting of a round's message to the agent."""

    kind: Literal["post_answered"] = "post_answered"
    at: datetime
    key: str  # the round's
    is_refused: bool


class DeployAsked(Stored):
    """GitHub asks whether a job may deploy. With no `callback`, the waiting runs are to be searched for requests."""

    kind: Literal["deploy_asked"] = "deploy_asked"
    at: datetime
    environment: str = ""
    callback: str | None = None
    deployment: int | None = None


class DeployQueried(Stored):
    """A job has asked, through `checkpoint deploy`, whether a commit may deploy."""

    kind: Literal["deploy_queried"] = "deploy_queried"
    at: datetime
    environment: str
    sha: str
    branch: str | None = None
    live: str | None = None


class DeployCommented(Stored):
    """A comment that may decide a deploy."""

    kind: Literal["deploy_commented"] = "deploy_commented"
    number: int
    comment: Commented
    is_on_pull: bool = True
    is_on_open_pull: bool = False


Observation = (
    Assigned
    | Wrote
    | TitleEdited
    | Unasked
    | Pushed
    | Labelled
    | TimelineEvent
    | Commented
    | Reviewed
    | Clicked
    | CiReported
    | BranchMoved
    | Queued
    | GroupTested
    | PostAnswered
    | DeployAsked
    | DeployQueried
    | DeployCommented
)


class Conversation(Frozen):
    """The comments on an issue or pull request."""

    others: tuple[Commented, ...] = ()
    own: tuple[Commented, ...] = ()


class Event(Frozen):
    """A delivery, boiled down. With no observations, it is only a reason to reconcile the subject again."""

    subject: Subject
    repository: Repository | None  # None if the subject is an installation
    observations: tuple[Observation, ...] = ()

    @property
    def installation(self) -> int:
        return self.repository.installation if self.repository else self.subject.number
