"""Lists and counts tasks. Both narrow by the same `TaskSelection`, so a count and its list agree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, NamedTuple, cast, get_args

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, Select, case, func, or_, select

from bot.gate.facts import Repository
from bot.report.mending import Mending
from bot.report.standing import Standing
from bot.report.task_summary import MERGED, FindingResult, TaskState
from bot.store.sql.tables import subjects, summaries
from bot.store.summaries.search import Term, terms_of

Only = Literal["clean", "proven", "observed", "would_block", "found", "waited", "sent_back", "mended"]
# Each band of waiting, and the seconds at which it ends.
WAITS = {"hour": 3600, "day": 86_400, "3_days": 3 * 86_400, "longer": None}
PATHS: TypeAdapter[Mapping[str, tuple[str, ...]]] = TypeAdapter(Mapping[str, tuple[str, ...]])
STANDING = TypeAdapter(Standing)

_row = summaries.c
_HAS_A_STANDING = _row.standing.is_not(None)
_ONLY: Mapping[Only, ColumnElement[bool]] = {
    "clean": _row.is_clean,
    "proven": _row.is_proven,
    "observed": _row.is_observed,
    "would_block": _row.would_block != "",
    "sent_back": _row.mending.in_(get_args(Mending)),
    "mended": _row.mending == "alone",
    "found": _row.findings != "",
    "waited": or_(_row.waited > 0, _row.waiting_since.is_not(None)),
}


@dataclass(frozen=True)
class TaskSelection:
    repositories: Sequence[Repository]  # nothing outside these is read
    now: datetime
    search: str = ""
    states: Sequence[TaskState] = ()
    agent: str = ""
    person: str = ""
    first_day: date | None = None
    last_day: date | None = None
    first_merged: date | None = None
    last_merged: date | None = None
    only: Only | None = None
    rule: str = ""
    result: FindingResult | None = None
    blocked_by: str = ""
    wait: str = ""


class Listed(NamedTuple):
    repository: Repository
    number: int
    title: str
    agent: str
    state: TaskState
    people: list[str]
    started_at: datetime
    ended_at: datetime | None
    is_clean: bool
    is_proven: bool
    is_observed: bool
    waited: float
    findings: Mapping[str, FindingResult]
    would_block: list[str]

    @property
    def merged_at(self) -> datetime | None:
        return self.ended_at if self.state in MERGED else None


class Outcomes(NamedTuple):
    """A number of tasks that are alike in the other fields, as in the like classes below."""

    agent: str
    state: TaskState
    is_clean: bool
    is_proven: bool
    is_observed: bool
    tasks: int


class Findings(NamedTuple):
    agent: str
    results: Mapping[str, FindingResult]  # by rule
    would_block: list[str]
    tasks: int


class Rounds(NamedTuple):
    agent: str
    mending: Mending
    tasks: int


class PathsNamed(NamedTuple):
    """Of one task."""

    repository: int
    results: Mapping[str, FindingResult]  # by rule
    paths: Mapping[str, tuple[str, ...]]  # by code


class Day(NamedTuple):
    day: date
    state: TaskState
    tasks: int


class Waits(NamedTuple):
    band: str
    tasks: int
    seconds: float


def agents_in(connection: Connection, homes: Sequence[Repository]) -> list[str]:
    query = select(_row.repository, _row.agent).where(_row.repository.in_([home.id for home in homes])).distinct()
    return sorted({row.agent for row in connection.execute(query)}, key=str.lower)


def repositories_of(connection: Connection, login: str, among: Sequence[Repository]) -> list[Repository]:
    """Those in which the person assigned, opened, decided on or merged a task."""
    query = select(_row.repository).where(_row.repository.in_([home.id for home in among]), _has_person(login))
    found = set(connection.scalars(query.distinct()))
    return [home for home in among if home.id in found]


def count(connection: Connection, selection: TaskSelection) -> int:
    return connection.scalar(_select(selection, func.count())) or 0


def newest_first(
    connection: Connection, selection: TaskSelection, skip: int = 0, limit: int | None = None
) -> Iterator[Listed]:
    homes = {home.id: home for home in selection.repositories}
    order = _row.day.desc(), _row.started_at.desc(), _row.subject.desc()
    # The rows that are skipped are then read from an index alone.
    keys = _select(selection, _row.subject).order_by(*order).offset(skip).limit(limit).correlate(None)
    columns = (_waited(selection) if name == "waited" else _row[name] for name in Listed._fields)
    rows = connection.execute(select(*columns).where(_row.subject.in_(keys)).order_by(*order))
    return (_listed(row, homes) for row in rows.yield_per(1000))


def outcomes(connection: Connection, selection: TaskSelection) -> list[Outcomes]:
    alike = _row.agent, _row.state, _row.is_clean, _row.is_proven, _row.is_observed
    return [Outcomes(*row) for row in connection.execute(_select(selection, *alike, func.count()).group_by(*alike))]


def findings(connection: Connection, selection: TaskSelection) -> list[Findings]:
    alike = _row.findings, _row.would_block, _row.agent
    rows = connection.execute(_select(selection, *alike, func.count()).group_by(*alike))
    return [Findings(agent, _findings(found), rules.split(), tasks) for found, rules, agent, tasks in rows]


def rounds(connection: Connection, selection: TaskSelection) -> list[Rounds]:
    query = _select(selection, _row.agent, _row.mending, func.count()).where(_ONLY["sent_back"])
    return [Rounds(*row) for row in connection.execute(query.group_by(_row.mending, _row.agent))]


def paths_named(connection: Connection, selection: TaskSelection, limit: int) -> list[PathsNamed]:
    """Of the latest tasks whose findings name any."""
    query = _select(selection, _row.repository, _row.findings, _row.paths).where(_row.paths.is_not(None))
    rows = connection.execute(query.order_by(_row.day.desc(), _row.started_at.desc()).limit(limit))
    return [PathsNamed(home, _findings(found), PATHS.validate_json(paths)) for home, found, paths in rows]


def days(connection: Connection, selection: TaskSelection) -> list[Day]:
    rows = connection.execute(_select(selection, _row.day, _row.state, func.count()).group_by(_row.day, _row.state))
    return [Day(date.fromordinal(day), state, tasks) for day, state, tasks in rows]


def waits(connection: Connection, selection: TaskSelection) -> list[Waits]:
    banded = _select(selection, _band(selection).label("band"), _waited(selection).label("seconds"))
    waited = banded.where(_ONLY["waited"]).subquery()
    query = select(waited.c.band, func.count(), func.sum(waited.c.seconds)).group_by(waited.c.band)
    return [Waits(*row) for row in connection.execute(query)]


def median_wait(connection: Connection, selection: TaskSelection, waiting: int) -> float:
    """Among the tasks that waited at all, of which there are `waiting`."""
    seconds = _waited(selection).label("seconds")
    query = _select(selection, seconds).where(_ONLY["waited"]).order_by(seconds)
    middle = connection.scalars(query.offset((waiting - 1) // 2).limit(2 - waiting % 2)).all()
    return float(sum(middle)) / len(middle)


def _select(selection: TaskSelection, *columns: Any) -> Select[*tuple[Any, ...]]:
    return select(*columns).select_from(summaries).where(*_conditions(selection))


def _conditions(selection: TaskSelection) -> Iterator[ColumnElement[bool]]:
    ids = [home.id for home in selection.repositories]
    # Across many repositories the index is slower than a scan, and SQLite cannot tell. It uses none for a sum.
    yield (_row.repository if len(ids) == 1 else _row.repository + 0).in_(ids)
    if selection.first_day:
        yield _row.day >= selection.first_day.toordinal()
    if selection.last_day:
        yield _row.day <= selection.last_day.toordinal()
    if selection.first_merged:
        yield _row.state.in_(MERGED) & (_row.ended_at >= _start_of(selection.first_merged))
    if selection.last_merged:
        yield _row.state.in_(MERGED) & (_row.ended_at < _start_of(selection.last_merged + timedelta(days=1)))
    if selection.states:
        yield _row.state.in_(selection.states)
    if selection.agent:
        yield func.lower(_row.agent) == selection.agent.lower()
    if selection.person:
        yield _has_person(selection.person)
    if selection.only:
        yield _ONLY[selection.only]
    if selection.rule or selection.result:
        rule, result = selection.rule and f" {selection.rule}", f"{selection.result} " if selection.result else ""
        yield _row.findings.contains(f"{rule}:{result}", autoescape=True)
    if selection.blocked_by:
        yield _row.would_block.contains(f" {selection.blocked_by} ", autoescape=True)
    if selection.wait:
        yield _ONLY["waited"] & (_band(selection) == selection.wait)
    for term in terms_of(selection.search):
        yield _matches(term, selection.repositories)


def _matches(term: Term, homes: Sequence[Repository]) -> ColumnElement[bool]:
    ways = [_row.search.contains(term.text, autoescape=True)] if term.text else []
    if term.number is not None:
        ways += [_row.number == term.number, _row.issue_number == term.number]
    if term.repository:
        return or_(*ways) & _row.repository.in_([home.id for home in homes if home.name.lower() == term.repository])
    return or_(*ways)


def _has_person(login: str) -> ColumnElement[bool]:
    return _row.people.contains(f" {login.lower()} ", autoescape=True)


def _start_of(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()


def _waited(selection: TaskSelection) -> ColumnElement[float]:
    now = selection.now.timestamp()
    return _row.waited + case((_row.waiting_since < now, now - _row.waiting_since), else_=0.0)


def _band(selection: TaskSelection) -> ColumnElement[str]:
    seconds = _waited(selection)
    return case(*((seconds < end, band) for band, end in WAITS.items() if end), else_="longer")


def _findings(words: str) -> dict[str, FindingResult]:
    return {rule: cast(FindingResult, result) for rule, _, result in (word.partition(":") for word in words.split())}


def _listed(row: Row[*tuple[Any, ...]], homes: Mapping[int, Repository]) -> Listed:
    home, number, title, agent, state, people, started, ended, is_clean, is_proven, is_observed, *rest = row
    waited, findings, would_block = rest
    return Listed(
        homes[home],
        number,
        title,
        agent,
        state,
        people.split(),
        datetime.fromtimestamp(started, UTC),
        datetime.fromtimestamp(ended, UTC) if ended else None,
        is_clean,
        is_proven,
        is_observed,
        waited,
        _findings(findings),
        would_block.split(),
    )


def open_summaries(connection: Connection, repository: int) -> dict[str, tuple[str, Standing]]:
    """Each open task's title and standing, by its key. The ledgers, which hold whole patches, are not read."""
    is_open = select(subjects.c.key).where(subjects.c.repository == repository, subjects.c.is_open)
    query = select(_row.subject, _row.title, _row.standing).where(_row.subject.in_(is_open), _HAS_A_STANDING)
    return {key: (title, STANDING.validate_json(standing)) for key, title, standing in connection.execute(query)}
