"""What `reconcile` is given of the past, and the plan that it returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.gate.case import Case
from bot.gate.invalidation import Fingerprint, Watch
from bot.gate.record import Record
from bot.gate.send_back import Message
from bot.gate.status import SubjectStatus
from bot.gate.verdict import Verdict
from bot.gate.wakes import Wake

# `delivery` is webhooks alone, and `timer` time alone. `wake_up` is a retry, or a call to look again, with or without
# webhooks.
Cause = Literal["delivery", "wake_up", "timer"]


@dataclass(frozen=True)
class History:
    """What was stored before this step."""

    record: Record
    status: SubjectStatus | None = None  # None before the first step
    cause: Cause = "timer"  # why the step is due
    failures: int = 0  # how often in a row it has failed
    installed_at: datetime | None = None  # when the App first reached the repository
    progress_written_at: datetime | None = None  # set while GitHub shows only that the agent or CI is at work

    @property
    def before(self) -> SubjectStatus:
        return self.status or SubjectStatus(self.record.subject)


@dataclass(frozen=True)
class Writes:
    """What GitHub should show."""

    check: Verdict | None = None  # None leaves the check as it is
    comment: Literal["verdict", "closing", "released"] | None = None
    is_recheck: bool = False  # write the check even if it is unchanged
    only_edit: bool = False  # post no comment where there is none
    is_quiet: bool = False  # notify nobody: write the check, and only edit a comment
    shows_review_items: bool = False  # a reviewer may approve at any time, so write the comment even if the check fails
    receipt: bool = False
    to_agent: Message | None = None
    is_progress: bool = False  # the verdict waits only for the agent or for CI
    is_delayed: bool = False  # GitHub shows as much already, so the check and the comment can wait


@dataclass(frozen=True)
class Result:
    """The whole plan. The service saves it, puts it into words and publishes it, and decides nothing."""

    record: Record  # with the new entries
    status: SubjectStatus
    writes: Writes
    wake: Wake
    case: Case | None = None  # None if it is no agent's work
    verdict: Verdict | None = None  # None if it closed, and its last verdict stands
    is_stored: bool = True  # a person's pull request leaves no record, unless an agent had a hand in it
    next_at: datetime | None = None  # when to look again, if nothing happens sooner
    watch: Watch | None = None  # which events are worth another step
    fingerprint: Fingerprint | None = None  # what the sweep compares with GitHub

    @property
    def issue(self) -> Record | None:
        """The linked issue's record, if the step added to it."""
        issue = self.case.task.issue if self.case else None
        return issue if issue and issue.unsaved else None
