"""What GitHub refuses in a check run."""

from datetime import datetime
from typing import Any

from bot.sandbox.api.calls import invalid
from bot.sandbox.payloads import Json

MAX_OUTPUT_BYTES = 65_535
MAX_ANNOTATIONS = 50
MAX_ACTIONS = 3
ACTION_LENGTHS = {"label": 20, "description": 40, "identifier": 20}
STATUSES = ("queued", "in_progress", "completed")
CONCLUSIONS = ("success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required")
ANNOTATION_LEVELS = ("notice", "warning", "failure")


def validate_check_run(fields: Json, *, creating: bool) -> None:
    for name in ("name", "head_sha"):
        _text(fields, name, required=creating)
    for name in ("details_url", "external_id"):
        _text(fields, name, required=False)
    for name in ("started_at", "completed_at"):
        _time(fields, name)
    _choice(fields, "status", STATUSES)
    _choice(fields, "conclusion", CONCLUSIONS)
    if (fields.get("status") == "completed" or "completed_at" in fields) and "conclusion" not in fields:
        raise invalid('"conclusion" wasn\'t supplied.')
    for action in _objects(fields, "actions", MAX_ACTIONS):
        for name, limit in ACTION_LENGTHS.items():
            _text(action, name, characters=limit)
    if "output" in fields:
        _validate_output(fields["output"])


def _validate_output(output: Any) -> None:
    if not isinstance(output, dict):
        raise invalid('"output" is not an object.')
    _text(output, "title")
    _text(output, "summary", size=MAX_OUTPUT_BYTES)
    _text(output, "text", required=False, characters=MAX_OUTPUT_BYTES)
    for annotation in _objects(output, "annotations", MAX_ANNOTATIONS):
        _text(annotation, "path")
        _text(annotation, "annotation_level")
        _choice(annotation, "annotation_level", ANNOTATION_LEVELS)
        _text(annotation, "message", size=MAX_OUTPUT_BYTES)
        _text(annotation, "raw_details", required=False, size=MAX_OUTPUT_BYTES)
        _text(annotation, "title", required=False, characters=255)
        if not all(isinstance(annotation.get(name), int) for name in ("start_line", "end_line")):
            raise invalid('"start_line" and "end_line" must be integers.')


def _text(fields: Json, name: str, *, required: bool = True, characters: int = 0, size: int = 0) -> None:
    if name not in fields:
        if required:
            raise invalid(f'"{name}" wasn\'t supplied.')
        return
    value = fields[name]
    if not isinstance(value, str):
        raise invalid(f'"{name}" is not a string.')
    if characters and len(value) > characters:
        raise invalid(f'Only {characters} characters are allowed in "{name}"; {len(value)} were supplied.')
    if size and len(value.encode()) > size:
        raise invalid(f"{name} exceeds a maximum bytesize of {size}")


def _time(fields: Json, name: str) -> None:
    try:
        if name in fields:
            datetime.fromisoformat(fields[name])
    except (TypeError, ValueError) as error:
        raise invalid(f'"{name}" is not a valid date-time.') from error


def _choice(fields: Json, name: str, choices: tuple[str, ...]) -> None:
    if name in fields and fields[name] not in choices:
        raise invalid(f"{fields[name]} is not a member of {list(choices)}.")


def _objects(fields: Json, name: str, limit: int) -> list[Json]:
    items = fields.get(name, [])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise invalid(f'"{name}" is not an array of objects.')
    if len(items) > limit:
        raise invalid(f"No more than {limit} items are allowed; {len(items)} were supplied.")
    return items
