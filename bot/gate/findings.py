"""What a rule concludes. The words for each code are in `bot/report/wording`."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, Literal

from bot.contract.frozen import Frozen
from bot.gate.entries import ProofLevel

Status = Literal["met", "waiting", "blocked", "note"]


class Finding(Frozen):
    code: str  # `rule.situation`
    status: Status
    data: Mapping[str, Any] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    proof: ProofLevel | None = None
    owners: tuple[str, ...] = ()  # who must act, where that is narrower than the task's own people
    fails: bool = False  # the check reads `failure`, not `action_required`
    asks: str | None = None  # the checkpoint for which a person is notified, once an attempt
    is_deferred: bool = False  # it holds the merge, but is no call on anyone yet
    is_review_item: bool = False  # a note that gives the acceptance checkpoint a reason to apply

    @property
    def rule(self) -> str:
        return self.code.partition(".")[0]

    @property
    def holds(self) -> bool:
        return self.status in ("blocked", "waiting")


def met(code: str, *, proof: ProofLevel | None = None, paths: Sequence[str] = (), **data: Any) -> Finding:
    return Finding(code, "met", data, tuple(paths), proof)


def note(code: str, *, paths: Sequence[str] = (), **data: Any) -> Finding:
    return Finding(code, "note", data, tuple(paths))


def review_item(code: str, *, paths: Sequence[str] = (), owners: Sequence[str] = (), **data: Any) -> Finding:
    """What a careful reviewer would want pointed out. An approving review clears it, if given after it was shown.

    It is new again once its paths or data hold other words. With `owners`, the review must be one of theirs.
    """
    return Finding(code, "note", data, tuple(paths), owners=tuple(owners), is_review_item=True)


def waiting(code: str, **data: Any) -> Finding:
    return Finding(code, "waiting", data)


def blocked(
    code: str,
    *,
    paths: Sequence[str] = (),
    owners: Sequence[str] = (),
    fails: bool = False,
    asks: str | None = None,
    **data: Any,
) -> Finding:
    return Finding(code, "blocked", data, tuple(paths), None, tuple(owners), fails, asks)
