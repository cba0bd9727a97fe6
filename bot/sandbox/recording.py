"""What passed between the App and the sandbox."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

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
