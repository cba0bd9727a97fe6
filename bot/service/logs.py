"""The server's log: one JSON object a line, with the ids of the work in hand and no secrets."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

from bot.contract.redact import redact

_context: ContextVar[Mapping[str, object]] = ContextVar("log context", default=MappingProxyType({}))


@contextmanager
def about(**ids: object) -> Iterator[None]:
    """Every line logged inside the block carries these."""
    token = _context.set({**_context.get(), **{name: value for name, value in ids.items() if value}})
    try:
        yield
    finally:
        _context.reset(token)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": redact(record.getMessage()),
            **_context.get(),
        }
        if record.exc_info:
            line["traceback"] = redact(self.formatException(record.exc_info))
        return json.dumps(line, default=str)


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING if level != "error" else logging.ERROR, handlers=[handler])
    # Other libraries' chatter holds URLs, headers and statements, and so could hold a secret.
    logging.getLogger("bot").setLevel(level.upper())
