"""The task list and the insights as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from bot.store.summaries.reading import Listed
from bot.web.pages import labels
from bot.web.queries.insights import Insights

CsvValue = str | int | bool | datetime | None


def as_csv(rows: Iterable[Sequence[CsvValue]]) -> bytes:
    """With a byte order mark, without which Excel does not read UTF-8."""
    written = io.StringIO()
    csv.writer(written, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return written.getvalue().encode("utf-8-sig")


def _cell(value: CsvValue) -> str | int:
    if isinstance(value, str):
        # A spreadsheet would take it for a formula, a number or a date.
        return f"'{value}" if value and not value[0].isalpha() else value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds").replace("+00:00", "Z")
    return "" if value is None else value


def task_rows(tasks: Iterable[Listed]) -> Iterator[Sequence[CsvValue]]:
    yield (
        *("repository", "number", "title", "agent", "people", "state", "started_at", "ended_at", "no_extra_action"),
        *("proven", "observed", "seconds_waiting", "findings", "would_block", "merged_at"),
    )
    for task in tasks:
        yield (
            *(task.repository.name, task.number, task.title, task.agent, " ".join(task.people), task.state),
            *(task.started_at, task.ended_at, task.is_clean, task.is_proven, task.is_observed, round(task.waited)),
            " ".join(f"{rule}:{result}" for rule, result in task.findings.items()),
            " ".join(task.would_block),
            task.merged_at,
        )


def insight_rows(insights: Insights) -> Iterator[Sequence[CsvValue]]:
    yield "group", "name", "measure", "value"
    for figures in (insights.total, *insights.agents):
        group = ("agent", figures.outcomes.name) if figures.outcomes.name else ("all", "")
        yield *group, "Tasks", figures.outcomes.whole.tasks
        yield from ((*group, labels.STATES[name], part.tasks) for name, part in figures.outcomes.parts.items())
        yield from ((*group, labels.COUNTS[name], count.tasks) for name, count in figures.counts.items())
    for rule in insights.total.rules:
        yield "rule", rule.name, "Tasks", rule.whole.tasks
        yield from (("rule", rule.name, label, rule.parts[name].tasks) for name, label in labels.RESULTS.items())
    yield from (("rule", rule, labels.ONLY["would_block"], count.tasks) for rule, count in insights.would_block.items())
    yield "waiting", "", "Tasks", insights.waits.whole.tasks
    yield "waiting", "", "Median seconds", round(insights.median_wait)
    yield "waiting", "", "Total seconds", round(insights.total_wait)
    yield from (("waiting", "", labels.WAITS[band], count.tasks) for band, count in insights.waits.parts.items())
    for period in insights.periods:
        name = "from {from} to {to}".format_map(period.whole.filters)
        yield "period", name, "Tasks", period.whole.tasks
        yield from (("period", name, labels.STATES[state], part.tasks) for state, part in period.parts.items())
