"""Sets that keep the order in which their items came, so that published text does not churn."""

from collections.abc import Iterable
from typing import Any


def union(groups: Iterable[Iterable[Any]]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))
