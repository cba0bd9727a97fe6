"""What a commit's reports add up to, in a value that is small however large they are."""

from collections import Counter
from collections.abc import Iterable, Sequence

from bot.contract.frozen import Frozen
from bot.contract.redact import redact
from bot.testsuite.diff.flags import ChangedTest
from bot.testsuite.reports.matching import CaseSearch, Fate, KeptCase
from bot.testsuite.reports.model import TestReport, Totals

MAX_NAMED = 10
MAX_COMPARED = 500_000


class Named(Frozen):
    """How many tests, and the first few."""

    count: int = 0
    ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, ids: Iterable[str]) -> "Named":
        ordered = sorted(set(ids))
        return cls(len(ordered), tuple(map(redact, ordered[:MAX_NAMED])))


class NotPassed(Frozen):
    """A new or changed test that passed in no report."""

    path: str
    name: str
    fate: Fate


class Summary(Frozen):
    totals: tuple[Totals, ...]  # for each artifact
    failing: tuple[Named, ...]  # for each artifact, less those that passed on a retry
    not_passed: tuple[NotPassed, ...]
    newly_skipped: Named
    missing: Named


def rows_of(reports: Iterable[TestReport]) -> list[KeptCase]:
    return [
        KeptCase(case.id, case.file or "", case.classname, case.name, case.outcome, position in report.passed_on_retry)
        for report in reports
        for position, case in enumerate(report.cases)
    ]


def summarise(
    head: Iterable[Sequence[KeptCase]], base: Iterable[Sequence[KeptCase]], changed: Sequence[ChangedTest]
) -> Summary:
    """Each side is given one artifact at a time. A test may move between shards, so they are compared as a whole."""
    before: set[str] = set()
    for rows in base:
        before.update(_stem(row) for row in rows if row.outcome == "passed")
        if len(before) > MAX_COMPARED:
            before.clear()
            break
    search, totals, failing = CaseSearch(changed), [], []
    skipped: set[str] = set()
    for rows in head:
        search.read(rows)
        counts = Counter(row.outcome for row in rows)
        totals.append(Totals(counts["passed"], counts["failed"], counts["skipped"]))
        failing.append(Named.of(row.id for row in rows if row.outcome == "failed" and not row.passed_on_retry))
        if before:
            before.difference_update(_stem(row) for row in rows if row.outcome != "skipped")
            skipped |= before.intersection(_stem(row) for row in rows if row.outcome == "skipped")
    return Summary(
        tuple(totals),
        tuple(failing),
        tuple(NotPassed(test.path, redact(test.name), fate) for test, fate in search.fates() if fate != "passed"),
        Named.of(before & skipped),
        Named.of(before - skipped),
    )


def _stem(row: KeptCase) -> str:
    """Without its parameters, which may differ from run to run."""
    cut = min((at for mark in "[(" if (at := row.name.find(mark)) > 0), default=None)
    return row.id if cut is None else row.id.removesuffix(row.name[cut:])
