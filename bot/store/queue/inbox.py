"""The inbox: the one durable truth about what is due, deliveries, wake-ups, timers and retries alike."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Self, get_args

from pydantic import Discriminator, TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Connection, Double, bindparam, func, or_, select

from bot.gate.facts import Repository
from bot.gate.observations import Event, Observation
from bot.gate.record import Subject, SubjectKind
from bot.gate.verdict import GREEN
from bot.store import repositories
from bot.store.queue import deliveries, paces, sweeps
from bot.store.queue.sweeps import Coverage
from bot.store.sql.tables import inbox
from bot.store.sql.tables import subjects as subject_rows
from bot.store.sql.text import as_json
from bot.store.sql.upserts import insert_if_new


@dataclass(frozen=True)
class _StoredEvent:
    repository: Repository | None
    observations: tuple[Annotated[Observation, Discriminator("kind")], ...]


InboxRow = dict[str, object]
_EVENT = TypeAdapter(_StoredEvent)
_WAKE_UP = _EVENT.dump_json(_StoredEvent(None, ())).decode()
# It reads as a wake-up, and differs only in showing that the saved verdict has taken it into account.
_CONSUMED = f"{_WAKE_UP} "
# Building a statement costs more than running it, so those that every job runs are built once.
_TAKEN = inbox.c.id.in_(bindparam("rows", expanding=True))
_CONSUME = inbox.update().where(_TAKEN, inbox.c.event.is_not(None)).values(event=_CONSUMED)
_DROP_WAKE_UPS = inbox.delete().where(_TAKEN, inbox.c.delivery.is_(None))
_MARK_DONE = inbox.update().where(_TAKEN).values(due_at=None, event=None, error=None)
_NOW, _IS_PENDING = bindparam("now", type_=Double), inbox.c.due_at.is_not(None)
_IS_DUE = (inbox.c.due_at <= _NOW) & inbox.c.installation.not_in(paces.paused(_NOW))
_IS_GREEN = (
    subject_rows.c.is_open & subject_rows.c.is_gated & or_(*(subject_rows.c.outcome == green for green in GREEN))
)
_DUE_SUBJECTS = (
    select(inbox.c.subject, func.max(inbox.c.installation))
    .outerjoin(subject_rows, (subject_rows.c.key == inbox.c.subject) & _IS_GREEN)
    .where(_IS_DUE, _IS_PENDING)
    .group_by(inbox.c.subject)
    .order_by(func.count(inbox.c.event) == 0, func.count(subject_rows.c.key) == 0, func.min(inbox.c.due_at))
)
_UNHEARD = select(inbox, subject_rows.c.key).where(
    _IS_PENDING, _IS_GREEN, inbox.c.event != _CONSUMED, inbox.c.received_at <= bindparam("by", type_=Double)
)
_UNHEARD_OF_ITSELF = _UNHEARD.where(subject_rows.c.key == inbox.c.subject)
# A reconcile reads the issue for itself, so a green that is newer than an edit has seen it.
_UNHEARD_OF_ITS_ISSUE = _UNHEARD.where(
    subject_rows.c.task == inbox.c.subject, inbox.c.due_at <= _NOW, inbox.c.received_at >= subject_rows.c.since
)
_PENDING_ROWS = (
    select(inbox, _IS_DUE.label("is_due")).where(inbox.c.subject == bindparam("key"), _IS_PENDING).order_by(inbox.c.id)
)
# Work for a repository that is out of reach is due at no time, until the repository comes back.
PARKED = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class InboxMessage:
    """A delivery, or a wake-up from another subject."""

    row: int
    delivery: str | None
    received_at: datetime
    observations: tuple[Observation, ...]
    starts: int = 0  # of the job since this arrived, none of which ended


@dataclass(frozen=True)
class InboxJob:
    """All that is pending for one subject."""

    subject: Subject
    installation: int  # 0 for the App's own chores
    home: Repository | None
    coverage: Coverage | None
    rows: tuple[int, ...]
    messages: tuple[InboxMessage, ...]
    must_reconcile: bool  # a wake-up, a timer or a retry is due, whatever the observations say
    is_timer: bool  # nothing happened but the passing of time
    timer: datetime | None  # the earliest timer that is not yet due
    attempts: int
    unreadable: tuple[str, ...] = ()  # the deliveries that were set aside as it was taken
    starts: int = 0  # earlier ones that never ended
    waits_until: datetime | None = None  # when it is next due, if it was put off after such a start

    @property
    def repository(self) -> Repository:
        if self.home is None:
            raise LookupError(f"No delivery has named repository {self.subject.repository}.")
        return self.home

    @cached_property
    def observations(self) -> tuple[Observation, ...]:
        return tuple(observation for message in self.messages for observation in message.observations)

    def without(self, messages: Collection[InboxMessage]) -> Self:
        left_out = {message.row for message in messages}
        return replace(
            self,
            rows=tuple(row for row in self.rows if row not in left_out),
            messages=tuple(message for message in self.messages if message.row not in left_out),
        )


@dataclass(frozen=True)
class PendingEvent:
    """A delivery or a wake-up that a saved verdict has yet to take into account."""

    installation: int
    received_at: datetime
    observations: tuple[Observation, ...]
    is_of_its_issue: bool


def row_for(delivery: str | None, event: Event, now: datetime) -> InboxRow:
    """Raises `ValueError` if a field holds the wrong type, which would otherwise fail only when read back."""
    encoded = as_json(_EVENT, _StoredEvent(event.repository, event.observations), warnings="error")
    _EVENT.validate_json(encoded, strict=True)
    return {**_row(event.subject, event.installation, encoded, now, now), "delivery": delivery}


def accept(connection: Connection, rows: list[InboxRow]) -> None:
    """A delivery that was seen before is dropped."""
    insert_if_new(connection, inbox, rows)


def wake(
    connection: Connection,
    subjects: Iterable[Subject],
    installation: int,
    now: datetime,
    observations: tuple[Observation, ...] = (),
) -> None:
    encoded = _EVENT.dump_json(_StoredEvent(None, observations)).decode()
    if rows := [_row(subject, installation, encoded, now, now) for subject in subjects]:
        connection.execute(inbox.insert(), rows)


def schedule(connection: Connection, subject: Subject, installation: int, now: datetime, due_at: datetime) -> None:
    """See that the subject has a timer, no later than this."""
    timers = inbox.c.subject == subject.key, _IS_PENDING, inbox.c.event.is_(None)
    if connection.execute(select(inbox.c.id).where(*timers)).first() is None:
        connection.execute(inbox.insert(), _row(subject, installation, None, now, due_at))
    else:
        later = inbox.update().where(*timers, inbox.c.due_at > due_at.timestamp())
        connection.execute(later.values(due_at=due_at.timestamp(), installation=installation))


def due(connection: Connection, now: datetime) -> list[tuple[str, int]]:
    """The subjects with work to do, and their installations: news of a green check, other news, and then timers."""
    rows = connection.execute(_DUE_SUBJECTS, {"now": now.timestamp()})
    return [(subject, installation) for subject, installation in rows]


def pending_for_green(
    connection: Connection, now: datetime, received_by: datetime
) -> dict[Subject, list[PendingEvent]]:
    """For each gated subject that is green, what has waited since then, for it or for its issue."""
    found = defaultdict(list)
    for query in (_UNHEARD_OF_ITSELF, _UNHEARD_OF_ITS_ISSUE):
        for row in connection.execute(query, {"now": now.timestamp(), "by": received_by.timestamp()}):
            # Its job will set aside one that cannot be decoded.
            with suppress(ValidationError):
                seen = _EVENT.validate_json(row.event).observations
                news = PendingEvent(row.installation, _moment(row.received_at), seen, row.key != row.subject)
                found[Subject.parse(row.key)].append(news)
    return found


def has_events_since(connection: Connection, job: InboxJob) -> bool:
    """Whether a delivery or a wake-up has come since the job was taken."""
    pending = inbox.c.subject == job.subject.key, inbox.c.due_at.is_not(None), inbox.c.event.is_not(None)
    return (
        connection.execute(select(inbox.c.id).where(*pending, inbox.c.id > max(job.rows, default=0))).first()
        is not None
    )


def take(connection: Connection, key: str, now: datetime) -> InboxJob | None:
    """Takes what is waiting on a retry too, so that observations are never applied out of order."""
    rows = connection.execute(_PENDING_ROWS, {"key": key, "now": now.timestamp()}).all()
    if not any(row.is_due for row in rows):
        return None
    subject, messages, unreadable, named = Subject.parse(key), [], [], None
    home = repositories.find(connection, subject.repository)
    for row in (row for row in rows if row.event):
        try:
            event = _EVENT.validate_json(row.event)
        except ValidationError:
            unreadable.append(deliveries.set_aside(connection, row.id, "Its stored event cannot be decoded.", now))
        else:
            messages.append(
                InboxMessage(row.id, row.delivery, _moment(row.received_at), event.observations, row.starts)
            )
            # A delivery that has waited may name an installation that has since been replaced.
            is_fresh = event.repository and not row.attempts and row.installation == event.repository.installation
            named = event.repository if event.repository and (is_fresh or home is None) else named
    if named and named != home:
        home = repositories.refresh(connection, named)
    attempts = max(row.attempts for row in rows)
    is_woken = any(not message.observations for message in messages) or any(r.is_due and not r.event for r in rows)
    return InboxJob(
        subject=subject,
        installation=home.installation if home else rows[-1].installation,
        home=home,
        coverage=sweeps.find(connection, subject.repository),
        rows=tuple(row.id for row in rows),
        messages=tuple(messages),
        must_reconcile=is_woken or bool(attempts or unreadable),
        is_timer=not (messages or attempts or unreadable),
        timer=min((_moment(row.due_at) for row in rows if not row.is_due and not row.event), default=None),
        attempts=attempts,
        unreadable=tuple(unreadable),
        starts=max(row.starts for row in rows),
        waits_until=max((_moment(row.due_at) for row in rows if row.starts and not row.is_due), default=None),
    )


def consume(connection: Connection, job: InboxJob) -> None:
    """Commit this with the entries that the observations became. The rows stay due until the verdict is published."""
    connection.execute(_CONSUME, {"rows": job.rows})


def finish(connection: Connection, job: InboxJob, now: datetime, next_reconcile: datetime | None) -> None:
    connection.execute(_DROP_WAKE_UPS, {"rows": job.rows})
    connection.execute(_MARK_DONE, {"rows": job.rows})
    if next_reconcile:
        connection.execute(inbox.insert(), _row(job.subject, job.installation, None, now, next_reconcile))


def postpone(connection: Connection, job: InboxJob, until: datetime, error: str | None = None) -> None:
    """With an `error` it counts as a failure. Without, the job is only waiting its turn."""
    failure = {} if error is None else {"attempts": job.attempts + 1, "error": error}
    changes = {"due_at": until.timestamp(), "installation": job.installation, "starts": 0, **failure}
    connection.execute(inbox.update().where(inbox.c.id.in_(job.rows)).values(changes))


def unpark(connection: Connection, repository: Repository, now: datetime) -> None:
    parked = inbox.update().where(inbox.c.due_at == PARKED.timestamp(), _is_in(repository.id))
    connection.execute(parked.values(due_at=now.timestamp(), installation=repository.installation))


def forget_parked(connection: Connection, before: datetime) -> None:
    old = inbox.c.due_at == PARKED.timestamp(), inbox.c.received_at < before.timestamp()
    connection.execute(inbox.delete().where(*old))


def retry_now(connection: Connection, installation: int | None, now: datetime) -> None:
    """With None, in every installation."""
    waiting = inbox.c.due_at.between(now.timestamp(), PARKED.timestamp() - 1), inbox.c.attempts > 0
    update = inbox.update().where(*waiting, *([] if installation is None else [inbox.c.installation == installation]))
    connection.execute(update.values(due_at=now.timestamp()))


def pending_in(connection: Connection, repository: int) -> dict[str, bool]:
    """The repository's subjects that are in the inbox, and for each whether it has only a timer there."""
    query = select(inbox.c.subject, func.count(inbox.c.event) + func.max(inbox.c.attempts))
    rows = connection.execute(query.where(_IS_PENDING, _is_in(repository)).group_by(inbox.c.subject))
    return {subject: not news for subject, news in rows}


def _is_in(repository: int) -> ColumnElement[bool]:
    return or_(*(inbox.c.subject.startswith(f"{kind}:{repository}:") for kind in get_args(SubjectKind)))


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _row(subject: Subject, installation: int, event: str | None, now: datetime, due_at: datetime) -> InboxRow:
    return {
        "subject": subject.key,
        "installation": installation,
        "event": event,
        "received_at": now.timestamp(),
        "due_at": due_at.timestamp(),
    }
