"""What passed between the App and the sandbox."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

_VARYING = re.compile(r"^/repos/[^/]+/[^/]+|/(\d+|[0-9a-f]{40}[^/]*)(?=/|$)")

Recorder = Callable[[dict[str, Any]], None]
"""Receives every API exchange and every webhook in full, as a JSON-ready record."""


@dataclass
class LoggedRequest:
    method: str
    path: str
    """Without the API prefix or the query."""
    query: str
    at: datetime
    status: int = 0
    """0 until it is answered."""
    charged: bool = False
    installation: int | None = None


class Meter:
    """The App's requests since the meter was made."""

    def __init__(self, requests: list[LoggedRequest]) -> None:
        self._requests = requests
        self._start = len(requests)

    @property
    def calls(self) -> list[LoggedRequest]:
        return self._requests[self._start :]

    @property
    def charged(self) -> int:
        """Those that spent an installation's quota. A 304 does not, nor does a call with the App's JWT."""
        return sum(call.charged for call in self.calls)

    @property
    def writes(self) -> int:
        return sum(call.charged and call.method != "GET" for call in self.calls)

    def __repr__(self) -> str:
        """Says where the calls went, for a failed assertion."""
        charged = (f"{call.method} {_VARYING.sub('/*', call.path)}" for call in self.calls if call.charged)
        return f"Meter({dict(Counter(charged).most_common())})"


class Recording:
    def __init__(self, recorder: Recorder | None) -> None:
        self.recorder = recorder
        self.requests: list[LoggedRequest] = []

    def exchange(self, request: LoggedRequest, body: Any, answer: Any, *, injected: bool) -> None:
        if self.recorder:
            sent = {"method": request.method, "path": request.path, "query": request.query, "body": body}
            self.recorder({"kind": "api", **sent, "status": request.status, "answer": answer, "injected": injected})

    def webhook(self, event: str, payload: dict[str, Any]) -> None:
        if self.recorder:
            self.recorder({"kind": "webhook", "event": event, "payload": payload})
