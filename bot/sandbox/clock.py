"""Time as the sandbox tells it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)


class SandboxClock:
    """Stands still until advanced. Given `now`, it runs with that source, plus whatever was advanced."""

    def __init__(self, start: datetime = START, *, now: Callable[[], datetime] | None = None) -> None:
        self._source = now or (lambda: start)
        self._offset = timedelta()

    def now(self) -> datetime:
        return self._source() + self._offset

    def advance(self, duration: timedelta) -> None:
        self._offset += duration


def timestamp(moment: datetime | None) -> str | None:
    """GitHub's format: UTC, whole seconds."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
