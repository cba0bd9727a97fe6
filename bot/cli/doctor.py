"""`checkpoint doctor`: checks the credentials, the App's settings and a repository's set-up."""

import asyncio
import json
import re
from typing import Annotated

import typer

from bot.admin.diagnoses import enforcement_in, found, is_healthy, is_observing
from bot.admin.doctor import examine
from bot.cli.failure import BAD_INPUT, WRONG_CALL, fail
from bot.report.console import render
from bot.service.settings import Settings, SettingsError

_REPOSITORY = re.compile(r"[\w-]+(?:/(?!\.\.?$)[\w.-]+)?", re.ASCII)


def doctor(
    repository: Annotated[
        str | None,
        typer.Argument(
            metavar="[OWNER[/REPO]]", help="Also check the policy and ruleset of a repository, or of all an owner's."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check the credentials, the App's settings and a repository's set-up. Run it with the server's settings."""
    if repository is not None and not _REPOSITORY.fullmatch(repository):
        fail("Name the repository as OWNER/REPO, or just its OWNER.", WRONG_CALL, as_json)
    try:
        findings = asyncio.run(examine(Settings.load(), repository))
    except SettingsError as error:
        findings = [found("credentials.invalid", "problem", cause=error)]
    if as_json:
        result = {
            "ok": is_healthy(findings),
            "enforcement": enforcement_in(findings),
            "observing": is_observing(findings),
            "policy": [finding.details for finding in findings if finding.code == "policy.value"],
            "repositories": [finding.details for finding in findings if finding.code.startswith("repository.")],
            "findings": [
                {name: getattr(finding, name) for name in ("code", "status", "message", "fix")} for finding in findings
            ],
        }
        typer.echo(json.dumps(result, indent=2))
    else:
        typer.echo(render("doctor.txt", findings=findings), nl=False)
    raise typer.Exit(0 if is_healthy(findings) else BAD_INPUT)
