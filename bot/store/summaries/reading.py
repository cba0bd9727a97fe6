"""Lists and counts tasks. Both narrow by the same `Selection`, so a count and its list agree."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Literal, NamedTuple, cast

from sqlalchemy import ColumnElement, Connection, Row, Select, case, func, or_, select

from bot.gate.facts import Repository
from bot.gate.record import Subject
from bot.report.task_summary import Result, State
from bot.store.sql.tables import summaries
from bot.store.summaries.writing import folded

Only = Literal["clean", "proven", "observed", "would_block", "found", "waited"]
# Each band of waiting, and the seconds at which it ends.
WAITS = {"hour": 3600, "day": 86_400, "3_days": 3 * 86_400, "longer": None}

_row = summaries.c
_NUMBER = re.compile(r"(?:([\w.-]+/[\w.-]+)?#)?(\d{1,10})", re.ASCII)
_ONLY: Mapping[Only, ColumnElement[bool]] = {
    "clean": _row.is_clean,
    "proven": _row.is_proven,
    "observed": _row.is_observed,
    "would_block": _row.would_block != "",
    "found": _row.findings != "",
    "waited": or_(_row.waited > 0, _row.waiting_since.is_not(None)),
}


@dataclass(frozen=True)
class Selection:
    repositories: Sequence[Repository]  # nothing outside these is read
    now: datetime
    search: str = ""
    states: Sequence[State] = ()
    agent: str = ""
    person: str = ""
    first_day: date | None = None
    last_day: date | None = None
    only: Only | None = None
    rule: str = ""
    result: Result | None = None
    blocked_by: str = ""
    wait: str = ""


@dataclass(frozen=True)
class Listed:
    repository: Repository
    number: int
    title: str
    agent: str
    state: State
    people: list[str]
    started_at: datetime
    ended_at: datetime | None
    is_clean: bool
    is_proven: bool
    is_observed: bool
    waited: float
    findings: Mapping[str, Result]
    would_block: list[str]


class Outcomes(NamedTuple):
    """A number of tasks that are alike in the other fields, as in the next three."""

    agent: str
    state: State
    is_clean: bool
    is_proven: bool
    is_observed: bool
    tasks: int


class Findings(NamedTuple):
    results: Mapping[str, Result]  # by rule
    would_block: list[str]
    tasks: int


class Day(NamedTuple):
    day: date
    state: State
    tasks: int


class Waits(NamedTuple):
    band: str
    tasks: int
    seconds: float


def agents_in(connection: Connection, homes: Sequence[Repository]) -> list[str]:
    query = select(_row.repository, _row.agent).where(_row.repository.in_([each.id for each in homes])).distinct()
    return sorted({row.agent for row in connection.execute(query)}, key=str.lower)


def count(connection: Connection, selection: Selection) -> int:
    return connection.scalar(_select(selection, func.count())) or 0


def newest_first(
    connection: Connection, selection: Selection, skip: int = 0, limit: int | None = None
) -> Iterator[Listed]:
    homes = {each.id: each for each in selection.repositories}
    order = _row.day.desc(), _row.started_at.desc(), _row.subject.desc()
    # The rows that are skipped are then read from an index alone.
    keys = _select(selection, _row.subject).order_by(*order).offset(skip).limit(limit).correlate(None)
    query = select(summaries, _waited(selection).label("seconds")).where(_row.subject.in_(keys)).order_by(*order)
    return (_listed(row, homes[row.repository]) for row in connection.execute(query))


def outcomes(connection: Connection, selection: Selection) -> list[Outcomes]:
    alike = _row.agent, _row.state, _row.is_clean, _row.is_proven, _row.is_observed
    return [Outcomes(*row) for row in connection.execute(_select(selection, *alike, func.count()).group_by(*alike))]


def findings(connection: Connection, selection: Selection) -> list[Findings]:
    alike = _row.findings, _row.would_block
    rows = connection.execute(_select(selection, *alike, func.count()).group_by(*alike))
    return [Findings(_findings(found), rules.split(), tasks) for found, rules, tasks in rows]


def days(connection: Connection, selection: Selection) -> list[Day]:
    rows = connection.execute(_select(selection, _row.day, _row.state, func.count()).group_by(_row.day, _row.state))
    return [Day(date.fromordinal(day), state, tasks) for day, state, tasks in rows]


def waits(connection: Connection, selection: Selection) -> list[Waits]:
    each = _select(selection, _band(selection).label("band"), _waited(selection).label("seconds"))
    waited = each.where(_ONLY["waited"]).subquery()
    query = select(waited.c.band, func.count(), func.sum(waited.c.seconds)).group_by(waited.c.band)
    return [Waits(*row) for row in connection.execute(query)]


def median_wait(connection: Connection, selection: Selection, waiting: int) -> float:
    """Among the tasks that waited at all, of which there are `waiting`."""
    seconds = _waited(selection).label("seconds")
    query = _select(selection, seconds).where(_ONLY["waited"]).order_by(seconds)
    middle = connection.scalars(query.offset((waiting - 1) // 2).limit(2 - waiting % 2)).all()
    return float(sum(middle)) / len(middle)


def _select(selection: Selection, *columns: Any) -> Select[*tuple[Any, ...]]:
    return select(*columns).select_from(summaries).where(*_conditions(selection))


def _conditions(selection: Selection) -> Iterator[ColumnElement[bool]]:
    ids = [each.id for each in selection.repositories]
    # Across many repositories the index is slower than a scan, and SQLite cannot tell. It uses none for a sum.
    yield (_row.repository if len(ids) == 1 else _row.repository + 0).in_(ids)
    if selection.first_day:
        yield _row.day >= selection.first_day.toordinal()
    if selection.last_day:
        yield _row.day <= selection.last_day.toordinal()
    if selection.states:
        yield _row.state.in_(selection.states)
    if selection.agent:
        yield func.lower(_row.agent) == selection.agent.lower()
    if selection.person:
        yield _row.people.contains(f" {selection.person.lower()} ", autoescape=True)
    if selection.only:
        yield _ONLY[selection.only]
    if selection.rule or selection.result:
        rule, result = selection.rule and f" {selection.rule}", f"{selection.result} " if selection.result else ""
        yield _row.findings.contains(f"{rule}:{result}", autoescape=True)
    if selection.blocked_by:
        yield _row.would_block.contains(f" {selection.blocked_by} ", autoescape=True)
    if selection.wait:
        yield _ONLY["waited"] & (_band(selection) == selection.wait)
    for word in folded(selection.search).split():
        yield _matches(word, selection.repositories)


def _matches(word: str, homes: Sequence[Repository]) -> ColumnElement[bool]:
    """A word is looked for in the titles. `12`, `#12` and `acme/shop#12` also find that issue or pull request."""
    in_title = _row.search.contains(word, autoescape=True)
    if not (reference := _NUMBER.fullmatch(word)):
        return in_title
    is_numbered = or_(_row.number == int(reference[2]), _row.issue_number == int(reference[2]))
    if reference[1]:
        return is_numbered & _row.repository.in_([each.id for each in homes if each.name.lower() == reference[1]])
    return is_numbered if word.startswith("#") else is_numbered | in_title


def _waited(selection: Selection) -> ColumnElement[float]:
    now = selection.now.timestamp()
    return _row.waited + case((_row.waiting_since < now, now - _row.waiting_since), else_=0.0)


def _band(selection: Selection) -> ColumnElement[str]:
    seconds = _waited(selection)
    return case(*((seconds < end, band) for band, end in WAITS.items() if end), else_="longer")


def _findings(words: str) -> dict[str, Result]:
    return {rule: cast(Result, result) for rule, _, result in (word.partition(":") for word in words.split())}


def _listed(row: Row[*tuple[Any, ...]], repository: Repository) -> Listed:
    return Listed(
        repository,
        row.number,
        row.title,
        row.agent,
        row.state,
        row.people.split(),
        datetime.fromtimestamp(row.started_at, UTC),
        datetime.fromtimestamp(row.ended_at, UTC) if row.ended_at else None,
        row.is_clean,
        row.is_proven,
        row.is_observed,
        row.seconds,
        _findings(row.findings),
        row.would_block.split(),
    )


def title_of(connection: Connection, subject: Subject) -> str | None:
    """Without loading the ledger, which holds whole patches."""
    title: str | None = connection.scalar(select(_row.title).where(_row.subject == subject.key))
    return title
