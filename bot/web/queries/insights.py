"""The figures of the insights page. Each count carries the filters that list its tasks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from sqlalchemy import Connection

from bot.report.task_summary import RESULTS
from bot.store.summaries import reading
from bot.store.summaries.reading import WAITS, Day, Findings, Outcomes, Selection
from bot.web.queries.filters import STATES

MAX_PERIODS = 8
# Every task is in exactly one of these.
OUTCOMES = ("accepted", "forced", "observed", "unmerged", "open")


@dataclass(frozen=True)
class Count:
    tasks: int
    filters: Mapping[str, str]  # to add to the page's own


@dataclass(frozen=True)
class Bar:
    """A count, and the parts that it divides into."""

    name: str
    whole: Count
    parts: Mapping[str, Count]


@dataclass(frozen=True)
class Tally:
    """Of one agent, or of all."""

    outcomes: Bar
    counts: Mapping[str, Count]


@dataclass(frozen=True)
class Insights:
    total: Tally
    agents: list[Tally]
    periods: list[Bar]  # each is named by its first day
    days_in_a_period: int
    found: Mapping[str, Count]
    rules: list[Bar]
    would_block: Mapping[str, Count]  # by rule
    waits: Bar
    median_wait: float
    total_wait: float


def insights_of(connection: Connection, selection: Selection) -> Insights:
    groups, waits = reading.outcomes(connection, selection), reading.waits(connection, selection)
    agents = [_tally([each for each in groups if each.agent == name], name) for name in {each.agent for each in groups}]
    findings = reading.findings(connection, selection)
    by_band = {each.band: each.tasks for each in waits}
    waiting = sum(by_band.values())
    periods, length = _periods(reading.days(connection, selection), selection)
    return Insights(
        total=_tally(groups),
        agents=sorted(agents, key=lambda agent: _largest_first(agent.outcomes)),
        periods=periods,
        days_in_a_period=length,
        found=_found(findings),
        rules=sorted(_rules(findings), key=_largest_first),
        would_block=_would_block(findings),
        waits=Bar(
            "",
            Count(waiting, {"only": "waited"}),
            {band: Count(by_band.get(band, 0), {"wait": band}) for band in WAITS},
        ),
        median_wait=reading.median_wait(connection, selection, waiting) if waiting else 0,
        total_wait=sum(each.seconds for each in waits),
    )


def _largest_first(bar: Bar) -> tuple[int, str]:
    return -bar.whole.tasks, bar.name


def _tally(groups: Sequence[Outcomes], agent: str = "") -> Tally:
    shared = {"agent": agent} if agent else {}

    def counted(applies: Callable[[Outcomes], object], **filters: str) -> Count:
        return Count(sum(each.tasks for each in groups if applies(each)), shared | filters)

    by_state = Counter[str]()
    for each in groups:
        by_state[each.state] += each.tasks
    states = {
        name: Count(sum(by_state[state] for state in members), shared | {"state": name})
        for name, members in STATES.items()
    }
    return Tally(
        Bar(agent, Count(by_state.total(), shared), {name: states[name] for name in OUTCOMES}),
        {
            **{name: states[name] for name in ("finished", "merged", "overridden", "bypassed")},
            "clean": counted(lambda each: each.is_clean, only="clean"),
            "proven": counted(lambda each: each.is_proven, only="proven"),
            "watched": counted(lambda each: each.is_observed, only="observed"),
        },
    )


def _found(groups: Sequence[Findings]) -> dict[str, Count]:
    def with_result(result: str) -> Count:
        return Count(sum(each.tasks for each in groups if result in each.results.values()), {"result": result})

    return {
        "found": Count(sum(each.tasks for each in groups if each.results), {"only": "found"}),
        **{result: with_result(result) for result in ("changed", "closed", "waved")},
        "would_block": Count(sum(each.tasks for each in groups if each.would_block), {"only": "would_block"}),
    }


def _rules(groups: Sequence[Findings]) -> Iterator[Bar]:
    counts = Counter[tuple[str, str]]()
    for each in groups:
        for finding in each.results.items():
            counts[finding] += each.tasks
    for rule in {rule for rule, _ in counts}:
        parts = {str(each): Count(counts[rule, each], {"rule": rule, "result": each}) for each in RESULTS}
        yield Bar(rule, Count(sum(part.tasks for part in parts.values()), {"rule": rule}), parts)


def _would_block(groups: Sequence[Findings]) -> dict[str, Count]:
    counts = Counter[str]()
    for each in groups:
        for rule in each.would_block:
            counts[rule] += each.tasks
    in_order = sorted(counts, key=lambda rule: (-counts[rule], rule))
    return {rule: Count(counts[rule], {"blocked_by": rule}) for rule in in_order}


def _periods(days: Sequence[Day], selection: Selection) -> tuple[list[Bar], int]:
    """Days, or as many weeks as fit a phone, counted back from the last day. Only the first can be short."""
    if not days:
        return [], 1
    latest = max(selection.now.date(), *(each.day for each in days))
    first, last = selection.first_day or min(each.day for each in days), min(selection.last_day or latest, latest)
    span = (last - first).days + 1
    length = 1 if span <= MAX_PERIODS else 7 * ceil(span / 7 / MAX_PERIODS)
    counts = Counter[tuple[int, str]]()
    for each in days:
        counts[(last - each.day).days // length, each.state] += each.tasks

    def period(back: int) -> Bar:
        end = last - timedelta(days=back * length)
        start = max(end - timedelta(days=length - 1), first)
        dates = {"from": start.isoformat(), "to": end.isoformat()}
        parts = {
            name: Count(sum(counts[back, state] for state in STATES[name]), dates | {"state": name})
            for name in OUTCOMES
        }
        return Bar(start.isoformat(), Count(sum(part.tasks for part in parts.values()), dates), parts)

    return [period(back) for back in reversed(range(ceil(span / length)))], length
