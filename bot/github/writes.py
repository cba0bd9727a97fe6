"""Writes a check run, a comment or a reaction. The bot's only other write is its answer on a deploy."""

from contextlib import suppress
from functools import partial
from typing import Any

from bot.gate.ci.checks import CHECK_NAME
from bot.gate.verdict import GREEN
from bot.github.errors import NotFoundError
from bot.github.repository import RepositoryApi
from bot.report.check import CheckRun


async def write_check(api: RepositoryApi, sha: str, check: CheckRun, unfinished: int | None) -> int:
    """A completed run cannot be reopened, so only an `unfinished` one is updated."""
    annotations = [
        {"path": path, "start_line": line, "end_line": line, "annotation_level": level, "message": message}
        for path, message, line, level in check.annotations
    ]
    output = {"title": check.title, "summary": check.summary, "text": check.text, "annotations": annotations}
    optional = {
        "conclusion": check.conclusion,
        "details_url": check.details_url,
        # For its buttons, and for a ledger that was restored from before this verdict.
        "external_id": check.number and f"{check.number} {check.outcome}",
        "actions": [vars(button) for button in check.buttons],
    }
    body: dict[str, Any] = {
        "status": "completed" if check.conclusion else "in_progress",
        "output": {key: value for key, value in output.items() if value},
        **{key: value for key, value in optional.items() if value},
    }
    write = partial(api.installation.write, is_urgent=check.outcome not in GREEN)
    if unfinished:
        with suppress(NotFoundError):
            updated = await write("PATCH", api.path(f"check-runs/{unfinished}"), body)
            # GitHub completes a run that is left for 14 days, and then keeps its own conclusion.
            if updated.get("conclusion") == check.conclusion:
                return unfinished
    created = await write("POST", api.path("check-runs"), {"name": CHECK_NAME, "head_sha": sha, **body})
    return int(created["id"])


async def write_comment(api: RepositoryApi, number: int, body: str, existing: int | None = None) -> int:
    if existing:
        with suppress(NotFoundError):
            await api.installation.write("PATCH", api.path(f"issues/comments/{existing}"), {"body": body})
            return existing
    return int((await api.installation.write("POST", api.path(f"issues/{number}/comments"), {"body": body}))["id"])


async def delete_comment(api: RepositoryApi, comment: int) -> None:
    with suppress(NotFoundError):
        await api.installation.send("DELETE", api.path(f"issues/comments/{comment}"))


async def react(api: RepositoryApi, comment: int) -> None:
    with suppress(NotFoundError):
        await api.installation.write("POST", api.path(f"issues/comments/{comment}/reactions"), {"content": "+1"})
