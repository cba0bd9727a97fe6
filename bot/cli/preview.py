"""`checkpoint preview`: prints the comment that the App would post on a pull request. It only reads."""

import asyncio
import json
import os
import re
from http import HTTPStatus
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from bot.cli import failure
from bot.cli.terminal import printable
from bot.contract.policy import PolicyReading, read_policy
from bot.gate.verdict import GREEN
from bot.github.errors import GitHubError
from bot.service.preview import Preview, preview_pull
from bot.service.settings import Settings

WOULD_HOLD, NO_ANSWER = 1, 2
NO_GATE = "This is a preview, and no gate: nothing was posted, and no merge is held."
# What the App learns from webhooks as it happens, and GitHub does not show afterwards.
UNKNOWN = {
    "edits": "earlier versions of the issue and description, such as a contract or issue link that was since removed",
    "pushes": "who pushed and when, commits that were force-pushed away, and CI results that were replaced",
    "actions": "presses of the check's buttons, and the agent's hook and tool calls",
    "sender": "which account sends work back to agents, so it takes that one for a person",
    "others": "the task's other pull requests, the merge queue, and how the policy changed",
}

_NAME = r"(?P<name>[\w.-]{1,100}/[\w.-]{1,100})"
_PULL = re.compile(
    rf"(?:(?P<site>https?://[^/]+)/)?{_NAME}(?:#|/pull/)(?P<number>[1-9][0-9]{{0,9}})(?:[/?#].*)?", re.ASCII
)
_REPORT_IT = "If it happens again, put this line in a bug report."
_PERMISSIONS = "Contents, Pull requests, Issues, Actions, Checks and Commit statuses, from an account with write access"


def preview(
    pull: Annotated[str, typer.Argument(metavar="OWNER/REPO#N", help="The pull request, or its URL.")],
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="Try this policy in place of the repository's.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print the comment that the App would post. It needs only GITHUB_TOKEN or GH_TOKEN, and writes nothing.

    Exits with 0 if the gate would pass, 1 if it would not, and 2 if there is no answer.
    """
    settings = _settings(as_json)
    if not (named := _PULL.fullmatch(pull.strip())):
        fail("Name a pull request as OWNER/REPO#NUMBER, or by its URL.", NO_ANSWER, as_json)
    if named["site"] and _host(named["site"]) != _host(settings.web_url):
        advice = f"To read from there, set CHECKPOINT_GITHUB_API_URL={named['site']}."
        fail(f"That pull request is not on {settings.web_url}. {advice}", NO_ANSWER, as_json)
    reading, token = _policy(policy, as_json) if policy else None, _token(as_json)
    try:
        result = asyncio.run(preview_pull(settings, token, named["name"], int(named["number"]), reading))
    except GitHubError as error:
        fail(f"{error} {_advice(error)}", NO_ANSWER, as_json)
    except Exception as error:  # it would otherwise exit with 1, which is a verdict
        fail(f"{type(error).__name__}: {error}. {_REPORT_IT}", NO_ANSWER, as_json)
    typer.echo(json.dumps(_as_json(result), indent=2) if as_json else _as_text(result))
    raise typer.Exit(0 if result.report.outcome in GREEN else WOULD_HOLD)


def fail(message: str, _exit_code: int, as_json: bool) -> NoReturn:
    """Always with the same code, so that no failure reads as a verdict."""
    failure.fail(message, NO_ANSWER, as_json)


def _host(url: str) -> str:
    return url.lower().partition("://")[2].removeprefix("www.")


def _settings(as_json: bool) -> Settings:
    """Never from `.env`, with which a repository that was cloned could have the token sent elsewhere."""
    url = os.environ.get("CHECKPOINT_GITHUB_API_URL")
    try:
        return Settings.isolated(**({"github_api_url": url} if url else {}))
    except ValidationError:
        fail("CHECKPOINT_GITHUB_API_URL is not an address such as https://github.example.com.", NO_ANSWER, as_json)


def _token(as_json: bool) -> str:
    name = "GH_TOKEN" if os.environ.get("GH_TOKEN", "").strip() else "GITHUB_TOKEN"
    if not (token := os.environ.get(name, "").strip()):
        advice = "With the GitHub CLI: export GH_TOKEN=$(gh auth token)"
        fail(f"Set GITHUB_TOKEN or GH_TOKEN, to read the pull request with. {advice}", NO_ANSWER, as_json)
    # The error for a header that cannot be sent would repeat the token.
    if not re.fullmatch(r"[!-~]+", token):
        fail(f"{name} is not a token: it has a space or another odd character in it.", NO_ANSWER, as_json)
    return token


def _policy(file: str, as_json: bool) -> PolicyReading:
    reading = read_policy(failure.text_or_fail(file, fail, as_json))
    for error in reading.errors[:1]:
        fail(f"{file}, line {error.line}: {error.message}", NO_ANSWER, as_json)
    return reading


def _advice(error: GitHubError) -> str:
    if error.retry_after:
        return f"The token's rate limit is used up. Try again in {error.retry_after.total_seconds():.0f} seconds."
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "The token is wrong or has expired."
    if error.is_denial:
        return f"If the name and number are a pull request's, the token is too weak. It needs to read {_PERMISSIONS}."
    return _REPORT_IT


def _as_text(result: Preview) -> str:
    pull, notes = result.pull, [NO_GATE]
    if pull.closed_at:
        notes.append(f"It is {'merged' if pull.merged_by else 'closed'}, so it is judged as it stood just before.")
    if result.report.is_observed:
        notes.append("The policy only observes, so the App would post nothing and hold nothing.")
    notes += ["The App would also know:", *(f"- {unknown}" for unknown in UNKNOWN.values())]
    comment = result.comment or f"{result.report.headline}\n\nThe App would post no comment."
    return "\n".join(map(printable, [*comment.split("\n"), "", "---", *notes]))


def _as_json(result: Preview) -> dict[str, object]:
    pull, report = result.pull, result.report
    return {
        "ok": report.outcome in GREEN,
        "outcome": report.outcome,
        "repository": pull.repository.name,
        "number": pull.number,
        "sha": pull.head,
        "observing": report.is_observed,
        "comment": result.comment,
        "findings": [
            {
                "code": line.code,
                "status": line.status,
                "title": line.title,
                "message": line.message,
                "paths": line.paths,
            }
            for line in report.lines
        ],
        "unknown": UNKNOWN,
    }
