"""Every state that the work on a pull request can be in, and every transition between them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from bot.contract.frozen import Frozen
from bot.contract.policy.model import DEFAULT_DEADLINE_MINUTES
from bot.gate.entries import CiSeen, Decided, Transition
from bot.gate.record import Record


class State(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    EXPIRED = "expired"
    ABORTED = "aborted"
    REJECTED = "rejected"


RUNNING, FINISHED, FAILED, EXPIRED, ABORTED, REJECTED = State

# signal: (the states it applies in, the state it leads to). In any other state it changes nothing.
# Signals of the same second apply in this order. Closing is no state: reopening finds the work as it was left.
TRANSITIONS: dict[str, tuple[set[State], State]] = {
    # The agent began a run.
    "start": ({FINISHED}, RUNNING),
    # A person began one.
    "restart": ({FINISHED, FAILED, EXPIRED}, RUNNING),
    # The run ended in an error, even if a review had been requested by then.
    "fail": ({RUNNING, FINISHED}, FAILED),
    # The deadline passed. A finish event dated earlier sorts before this, and so undoes it.
    "timeout": ({RUNNING}, EXPIRED),
    # A finish event; a review request by the agent or a person; or "ready for review" from the agent.
    "finish": ({RUNNING}, FINISHED),
    # A person marked it ready for review.
    "ready": ({RUNNING, FAILED, EXPIRED}, FINISHED),
    # An abort condition, a budget or the failure limit stopped it.
    "abort": ({RUNNING, FINISHED, FAILED, EXPIRED}, ABORTED),
    # The rest are a person's commands.
    "accept": ({RUNNING, FAILED, EXPIRED}, FINISHED),
    "expire": ({RUNNING, FINISHED, FAILED}, EXPIRED),
    "reject": ({RUNNING, FINISHED, FAILED, EXPIRED, ABORTED}, REJECTED),
    # If a run began since the ending and still goes on, its start applies next.
    "retry": ({FAILED, EXPIRED, ABORTED, REJECTED}, FINISHED),
}
_ORDER = {signal: rank for rank, signal in enumerate(TRANSITIONS)}
_COMMANDS = ("accept", "expire", "reject", "retry")
LONGEST_RUN = timedelta(minutes=DEFAULT_DEADLINE_MINUTES)


class StateChange(Frozen):
    signal: str
    at: datetime
    reason: str = ""
    detail: str = ""
    by: str | None = None
    log: str | None = None
    accepts_a_pass: bool = False  # it is an acceptance of a commit on which CI has not failed


@dataclass
class Attempt:
    number: int
    start: StateChange
    end: StateChange | None = None
    log: str | None = None


@dataclass
class Lifecycle:
    attempts: list[Attempt]
    state: State = RUNNING
    cause: StateChange = field(init=False)  # what led to the state
    mended_at: datetime | None = field(init=False, default=None)  # when an acceptance last lifted an abort
    _unheeded: StateChange | None = field(init=False, default=None)  # a run that began after an ending, and goes on

    def __post_init__(self) -> None:
        self.cause = self.attempt.start

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    def apply(self, step: StateChange) -> None:
        sources, destination = TRANSITIONS[step.signal]
        if step.accepts_a_pass and self.state is ABORTED and self.cause.reason == "strikes":
            # The abort asked a person to look at the failures. One has, and accepts a commit that passes.
            self.state, self.cause, self.mended_at = destination, step, step.at
        elif self.state in sources:
            if destination is RUNNING:
                self.attempts.append(Attempt(self.attempt.number + 1, step))
            elif self.state is RUNNING or destination is FAILED:
                self.attempt.end = step
            self.state, self.cause = destination, step
        if step.log and self.state is RUNNING:
            self.attempt.log = step.log
        self._follow_unheeded(step)

    def _follow_unheeded(self, step: StateChange) -> None:
        """An ending cannot stop the agent from starting. `retry` must not pass that run off as finished."""
        run = self._unheeded
        if step.signal in ("start", "restart"):
            self._unheeded = None if self.state is RUNNING else step
        elif step.signal in ("finish", "ready", "fail", "accept", "timeout"):
            self._unheeded = None
        elif step.signal == "retry" and run and step.at < run.at + LONGEST_RUN:
            self.apply(run)


def fold_lifecycle(record: Record) -> Lifecycle:
    """A pull request's first attempt starts when it opens; one that opens as non-draft has already finished."""
    opened = record.opened
    steps = [
        StateChange(
            transition.signal, transition.at, transition.reason, transition.detail, transition.by, transition.log
        )
        for transition in record.all(Transition)
        if transition.signal in TRANSITIONS
    ]
    if not opened.draft:
        steps.append(StateChange("finish", opened.at, "opened_ready"))
    has_failed = {seen.sha: seen.failed for seen in record.all(CiSeen)}
    for command in record.decisions(*_COMMANDS):
        passes = command.verb == "accept" and not has_failed.get(command.sha or "")
        steps.append(StateChange(command.verb, command.at, "command", command.reason, command.by.login, None, passes))
    # A withdrawn review clears nothing, but the attempt that it ended must not run on, and expire.
    steps += [
        StateChange("finish", decision.at, "reviewed")
        for decision in record.all(Decided)
        if record.has_withdrawn(decision)
    ]
    lifecycle = Lifecycle([Attempt(1, StateChange("start", opened.at))])
    # Commands share one rank, so that two in one comment apply as they were written.
    for step in sorted(steps, key=lambda step: (step.at, min(_ORDER[step.signal], _ORDER[_COMMANDS[0]]))):
        lifecycle.apply(step)
    return lifecycle
