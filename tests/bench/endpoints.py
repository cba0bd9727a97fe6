"""Sums up the sandbox's log of requests by endpoint."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.sandbox.recording import LoggedRequest

_PLACEHOLDERS = {r"^/repos/[^/]+/[^/]+|^/repositories/\d+": "", r"[0-9a-f]{40}": "{sha}", r"/\d+": "/{n}"}


def endpoint_of(call: LoggedRequest) -> str:
    path = call.path
    for pattern, placeholder in _PLACEHOLDERS.items():
        path = re.sub(pattern, placeholder, path)
    return f"{call.method} {path or '/'}"


def by_endpoint(calls: Sequence[LoggedRequest]) -> list[str]:
    total, charged = Counter(map(endpoint_of, calls)), Counter(endpoint_of(call) for call in calls if call.charged)
    ordered = sorted(total, key=lambda name: (-charged[name], -total[name]))
    return ["charged   free", *(f"{charged[name]:>7}{total[name] - charged[name]:>7}  {name}" for name in ordered)]
