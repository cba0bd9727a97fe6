"""The results in a test report, whichever runner wrote it, and the limits on reading one."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from bot.contract.frozen import Frozen
from bot.contract.text import storable

MIB = 1 << 20
MAX_REPORT_BYTES = 128 * MIB
MAX_PIECE_BYTES = 4 * MIB  # one XML tag, or one line of JSON
MAX_CASES = 250_000
MAX_PIECES = 2_000_000
MAX_DEPTH = 100
MAX_NAME = 300
MAX_MESSAGE = 300
OUTSIDE_ANY_TEST = "an error outside any test"  # the name of the case that stands for one

Format = Literal["junit", "trx", "go"]
CaseOutcome = Literal["passed", "failed", "skipped"]
# `error` is any other exception in a test that ran. `load` is code that could not be imported or compiled.
FailureKind = Literal["assertion", "error", "load"]
ErrorKind = Literal["truncated", "too_large", "unsafe", "unparsable", "not_a_report", "unsupported", "missing"]


class ReportError(Exception):
    """A report, an artifact or a proof cannot be read. The message is for the user, and may quote a file's name."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class CaseResult:
    id: str  # not unique: two tests may share a title, and a retry may be a case of its own
    file: str | None  # as the runner wrote it, so perhaps absolute
    classname: str
    name: str
    outcome: CaseOutcome
    failure: FailureKind | None = None
    message: str = ""
    retried: bool = False  # the report also records an attempt that failed


class Totals(Frozen):
    passed: int = 0
    failed: int = 0
    skipped: int = 0


class TestReport(Frozen):
    format: Format
    cases: tuple[CaseResult, ...]
    passed_on_retry: frozenset[int] = frozenset()  # the positions of the failed cases that a later attempt made good


def totals(cases: Iterable[CaseResult]) -> Totals:
    """From the cases, as the totals that runners write are often wrong."""
    counts = Counter(case.outcome for case in cases)
    return Totals(counts["passed"], counts["failed"], counts["skipped"])


class Retries:
    """Finds the failed cases that the same test later passed, where a runner writes each attempt as a case."""

    def __init__(self) -> None:
        self._failed: dict[Hashable, list[int]] = {}
        self.passed: set[int] = set()

    def note(self, test: Hashable, position: int, outcome: CaseOutcome) -> None:
        if outcome == "failed":
            self._failed.setdefault(test, []).append(position)
        elif outcome == "passed":
            self.passed.update(self._failed.pop(test, ()))


def short_name(name: str) -> str:
    """Two long names that differ only near their ends stay different."""
    name = name.strip() if name.isascii() and "\0" not in name else storable(name).strip()
    if len(name) <= MAX_NAME:
        return name
    return f"{name[: MAX_NAME - 13]}…{sha256(name.encode()).hexdigest()[:12]}"


@dataclass
class ReadingBudget:
    """What has been read so far. The reports of one artifact share one, so that many cost no more than one."""

    size: int = 0
    pieces: int = 0
    cases: int = 0

    def spend_bytes(self, count: int) -> None:
        self.size += count
        if self.size > MAX_REPORT_BYTES:
            raise ReportError("too_large", f"There is more than {MAX_REPORT_BYTES // MIB} MiB to read.")

    def spend_piece(self) -> None:
        self.pieces += 1
        if self.pieces > MAX_PIECES:
            raise ReportError("too_large", f"There are more than {MAX_PIECES:,} XML elements or lines.")

    def spend_case(self) -> None:
        self.cases += 1
        if self.cases > MAX_CASES:
            raise ReportError("too_large", f"There are more than {MAX_CASES:,} test cases.")
