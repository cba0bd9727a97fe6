"""The commands that people gave, in comments, reviews and button presses, and that are not yet recorded."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache

from bot.contract.commands import Command, Mistake, read_commands
from bot.contract.frozen import Frozen
from bot.gate.entries import REFUSALS, Withdrawn
from bot.gate.observations import Clicked, Commented, Observation, Reviewed
from bot.gate.people import Actor
from bot.gate.record import Record

MAX_COMMANDS = 20
_TOO_MANY = f"That goes for the commands after the first {MAX_COMMANDS}, which belong in another comment."


class GivenCommand(Frozen):
    command: Command | Mistake
    by: Actor
    at: datetime
    source: str
    comment: int | None = None
    review: int | None = None  # set for an approving review, which is an `accept` that nobody typed
    is_edited: bool = False
    is_button: bool = False

    @property
    def issue(self) -> str | None:
        """The issue that a `link` names."""
        command = self.command
        return (
            command.subject
            if isinstance(command, Command) and command.verb == "link" and command.subject != "none"
            else None
        )


def new_commands(
    record: Record, events: Sequence[Observation], listed: Sequence[Observation] = ()
) -> list[GivenCommand]:
    """What is only `listed` can only refuse: a review, which may have been edited since, or a muted comment."""
    commands = {given.source: given for event in listed for given in _commands_in(event) if _refuses(given.command)}
    commands |= {given.source: given for event in reversed(events) for given in _commands_in(event)}
    fresh = [
        given
        for given in commands.values()
        if not record.has(given.source)
        # An edited comment needs no reply if its original text was heard.
        and not (given.is_edited and (record.has(first := f"commented:{given.comment}:0") or first in commands))
    ]
    return sorted(fresh, key=lambda given: (given.at, len(given.source), given.source))


def asks_for_recheck(events: Sequence[Observation]) -> bool:
    """Reconciling again grants nothing, so it does not matter here who asked."""
    return any(
        given.command.verb == "recheck" and not given.by.is_bot for event in events for given in _commands_in(event)
    )


def gives_commands(event: Observation) -> bool:
    return any(_commands_in(event))


def _refuses(command: Command | Mistake) -> bool:
    return isinstance(command, Command) and command.verb in REFUSALS


@lru_cache(maxsize=256)
def _numbered(text: str) -> tuple[tuple[int, Command | Mistake], ...]:
    """Past the limit only a refusal counts, so that the limit never leaves green what the whole text would hold."""
    commands = list(enumerate(read_commands(text)))
    rest = commands[MAX_COMMANDS:]
    refusal = [pair for pair in rest if _refuses(pair[1])][:1]
    left_out = [
        (index, Mistake(pair.verb, "too_many", _TOO_MANY)) for index, pair in rest if (index, pair) not in refusal
    ]
    return (*commands[:MAX_COMMANDS], *refusal, *left_out[:1])


def _commands_in(event: Observation) -> Iterator[GivenCommand]:
    match event:
        case Commented(edited=True):
            for _, command in _numbered(event.body)[:1]:
                yield GivenCommand(
                    command, event.by, event.at, f"commented:{event.id}:edited", event.id, is_edited=True
                )
        case Commented():
            for index, command in _numbered(event.body):
                yield GivenCommand(command, event.by, event.at, f"commented:{event.id}:{index}", event.id)
        case Reviewed():
            for index, command in _numbered(event.body):
                yield GivenCommand(command, event.by, event.at, f"reviewed:{event.id}:{index}")
            if event.state == "approved" and event.commit:
                yield GivenCommand(
                    Command("accept", event.commit),
                    event.by,
                    event.at,
                    f"reviewed:{event.id}:approved",
                    review=event.id,
                )
        case Clicked(button="accept" | "allow" | "rework" | "retry" | "recheck" as verb):
            source = f"clicked:{event.run}:{event.by.id}:{verb}"
            yield GivenCommand(Command(verb, event.sha), event.by, event.at, source, is_button=True)


def withdrawals(record: Record, events: Sequence[Observation]) -> Iterator[Withdrawn]:
    """Dismissal, or a later "request changes" by the same person, withdraws an approving review."""
    reviews = [event for event in events if isinstance(event, Reviewed)]
    for acceptance in record.decisions("accept"):
        for review in reviews if acceptance.review else ():
            dismissed = review.state == "dismissed" and review.id == acceptance.review
            reversed_ = review.state == "changes_requested" and review.by.login == acceptance.by.login
            if acceptance.review and (dismissed or (reversed_ and review.id > acceptance.review)):
                yield Withdrawn(at=review.at, source=f"withdrawn:{acceptance.review}", review=acceptance.review)
