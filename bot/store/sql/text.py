"""Makes any text storable. PostgreSQL takes no NUL, and neither database takes half of a surrogate pair."""

from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Engine, event

from bot.contract import text

T = TypeVar("T")


def storable(value: Any) -> Any:
    """The same value, with U+FFFD for each such character, at any depth."""
    if isinstance(value, str):
        return value if value.isascii() and "\0" not in value else text.storable(value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(storable, value))
    return value


def as_json(adapter: TypeAdapter[T], value: T, warnings: Literal["warn", "error"] = "warn") -> str:
    try:
        return adapter.dump_json(value, warnings=warnings).decode()
    except ValueError:
        return adapter.dump_json(
            adapter.validate_python(storable(adapter.dump_python(value, warnings=warnings)))
        ).decode()


def guard_parameters(engine: Engine) -> None:
    """Covers look-ups as well as writes, so that what was stored under such a name is found by it."""

    @event.listens_for(engine, "before_cursor_execute", retval=True, named=True)
    def replace_unstorable(statement: str, parameters: Any, **_: object) -> tuple[str, Any]:
        return statement, storable(parameters)
