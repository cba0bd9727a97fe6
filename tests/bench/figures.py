"""What a row is asked for, what it answers with, and how that is printed."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from statistics import median


class InvalidRunError(Exception):
    """A server did not do the work, so its figures would mean nothing."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise InvalidRunError(complaint)


@dataclass(frozen=True)
class Options:
    quick: bool = False
    verbose: bool = False
    profile: bool = False

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full


@dataclass(frozen=True)
class Figure:
    """With no target, it is there to explain another."""

    measure: str
    checkpoint: float
    probot: float | None = None
    target: str = ""
    is_met: bool | None = None
    notes: Sequence[str] = ()


def run_row(row: Callable[[Options], Coroutine], options: Options) -> tuple[list[Figure], float]:
    """Its figures, and the seconds that it took."""
    started = time.monotonic()
    return asyncio.run(row(options)), time.monotonic() - started


def spread(values: Sequence[float]) -> str:
    return f"{number(median(values))} ({number(min(values))} to {number(max(values))}, n={len(values)})"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def print_heading() -> None:
    _print_line("Measure", "Checkpoint", "Probot", "Ratio", "Target", "")


def print_figure(figure: Figure) -> None:
    probot = "" if figure.probot is None else number(figure.probot)
    ratio = f"{figure.checkpoint / figure.probot:.2f}" if figure.probot else ""
    result = {True: "met", False: "MISSED", None: ""}[figure.is_met]
    _print_line(figure.measure, number(figure.checkpoint), probot, ratio, figure.target, result)
    for note in figure.notes:
        print(f"    {note}", flush=True)


def _print_line(measure: str, checkpoint: str, probot: str, ratio: str, target: str, result: str) -> None:
    print(f"{measure:<54}{checkpoint:>11}{probot:>9}{ratio:>7}  {target:<22}{result}".rstrip(), flush=True)
