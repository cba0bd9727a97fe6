"""Makes chosen API requests go wrong."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from bot.sandbox.recording import LoggedRequest
from bot.sandbox.state.accounts import Installation
from bot.sandbox.state.world import World

Effect = Literal["fail", "hang", "stale", "intercept", "slow"]
Callback = Callable[[], Awaitable[object]]

SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


@dataclass(eq=False)
class Fault:
    effect: Effect
    method: str
    path: str
    installation: Installation | None
    times: int | None
    after: bool = False
    status: int = 502
    message: str = "Server Error"
    headers: dict[str, str] = field(default_factory=dict)
    callback: Callback | None = None
    hits: int = 0
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once a request has met this fault."""
    cleared: asyncio.Event = field(default_factory=asyncio.Event)
    seconds: float = 0

    def clear(self) -> None:
        """Ends the fault, and lets go of any request that it hangs."""
        self.cleared.set()

    def matches(self, request: LoggedRequest) -> bool:
        return (
            not self.cleared.is_set()
            and (self.times is None or self.hits < self.times)
            and self.method in {"*", request.method}
            and (self.installation is None or self.installation.id == request.installation)
            and re.search(self.path, request.path) is not None
        )


class Faults:
    """`method` may be `*`. `path` is a regular expression, searched for in the path. `times=None` means until cleared.

    With `after=True` the request takes effect first, and only its answer suffers.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._faults: list[Fault] = []

    def fail(
        self,
        method: str = "*",
        path: str = "",
        *,
        status: int = 502,
        message: str = "Server Error",
        headers: dict[str, str] | None = None,
        times: int | None = 1,
        after: bool = False,
        installation: Installation | None = None,
    ) -> Fault:
        return self._add(Fault("fail", method, path, installation, times, after, status, message, headers or {}))

    def hang(
        self,
        method: str = "*",
        path: str = "",
        *,
        times: int | None = None,
        after: bool = False,
        installation: Installation | None = None,
    ) -> Fault:
        return self._add(Fault("hang", method, path, installation, times, after))

    def slow(
        self,
        seconds: float,
        method: str = "*",
        path: str = "",
        *,
        times: int | None = None,
        installation: Installation | None = None,
    ) -> Fault:
        """Latency, in real time. Requests wait side by side, and the sandbox's clock does not move."""
        return self._add(Fault("slow", method, path, installation, times, seconds=seconds))

    def stale(self, path: str = "", *, times: int | None = 1, installation: Installation | None = None) -> Fault:
        """Repeats the previous answer to the same URL, as a lagging replica would. A first read is unaffected."""
        return self._add(Fault("stale", "GET", path, installation, times))

    def intercept(
        self, method: str, path: str, callback: Callback, *, times: int | None = 1, after: bool = False
    ) -> Fault:
        """Runs `callback` in the middle of a request, to stage a race or a kill. It may use the driver."""
        return self._add(Fault("intercept", method, path, None, times, after, callback=callback))

    def secondary_limit(
        self,
        method: str = "*",
        path: str = "^/repos/",
        *,
        retry_after: int | None = 60,
        status: int = 403,
        times: int | None = 1,
        installation: Installation | None = None,
    ) -> Fault:
        """Without `retry_after`, only the message gives the limit away."""
        headers = {} if retry_after is None else {"retry-after": str(retry_after)}
        return self._add(Fault("fail", method, path, installation, times, False, status, SECONDARY_LIMIT, headers))

    def primary_limit(
        self, installation: Installation | None = None, *, remaining: int = 0, resets_in: timedelta = timedelta(hours=1)
    ) -> None:
        """Spends the quota of one installation, or of all. It comes back by the sandbox's clock."""
        for limited in [installation] if installation else self._world.installations.values():
            limited.quota.used = limited.quota.limit - remaining
            limited.quota.resets_at = self._world.now().replace(microsecond=0) + resets_in

    def expire_tokens(self) -> None:
        """Every installation token minted so far gets 401."""
        self._world.tokens.clear()

    def clear(self) -> None:
        for fault in self._faults:
            fault.clear()
        self._faults.clear()

    def take(self, effect: Effect, request: LoggedRequest, *, after: bool = False) -> Fault | None:
        for fault in self._faults:
            if fault.effect == effect and fault.after == after and fault.matches(request):
                fault.hits += 1
                fault.reached.set()
                return fault
        return None

    def _add(self, fault: Fault) -> Fault:
        self._faults.append(fault)
        return fault
