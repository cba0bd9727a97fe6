"""`checkpoint export`: writes a task's signed record, or its receipt."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.admin.exports import NothingToExportError, Wanted, export_deploys, export_receipt, export_record
from bot.audit.demands import FULL_SHA
from bot.cli.failure import BAD_INPUT, WRONG_CALL, fail
from bot.cli.server_data import in_database
from bot.service.clock import system_clock
from bot.service.receipts import public_key_pem

_REPOSITORY = r"(?P<repository>[\w.-]+/[\w.-]+)"
_NAMES = (
    re.compile(rf"{_REPOSITORY}#(?P<number>[0-9]{{1,10}})"),
    re.compile(rf"https?://[^/]+/{_REPOSITORY}/(?:issues|pull)/(?P<number>[0-9]{{1,10}})(?:[/?#].*)?"),
    re.compile(rf"https?://[^?#]+/tasks/{_REPOSITORY}/(?P<number>[0-9]{{1,10}})(?:[/?#].*)?"),
    re.compile(rf"{_REPOSITORY}@(?P<commit>{FULL_SHA.pattern})", re.IGNORECASE),
)


def export(
    task: Annotated[
        str | None,
        typer.Argument(metavar="[TASK]", help="OWNER/REPO#N, its page's or GitHub's URL, or OWNER/REPO@SHA."),
    ] = None,
    receipt: Annotated[bool, typer.Option("--receipt", help="Write the merge's receipt alone.")] = False,
    public_key: Annotated[bool, typer.Option("--public-key", help="Write the key that `audit` needs.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file. Default: standard output.")
    ] = None,
    deploys: Annotated[bool, typer.Option("--deploys", help="Write the record of OWNER/REPO's deploys.")] = False,
) -> None:
    """Write a task's whole record, signed. Run it with the server's settings."""
    if public_key:
        if task or receipt or deploys:
            fail("--public-key takes no task.", WRONG_CALL)
        data = in_database(lambda connection: public_key_pem(connection).encode())
    else:
        if deploys and (receipt or not re.fullmatch(_REPOSITORY, task or "")):
            fail("--deploys takes OWNER/REPO, and no --receipt.", WRONG_CALL)
        wanted = Wanted(task or "") if deploys else _wanted(task or "")
        gather = export_deploys if deploys else export_receipt if receipt else export_record
        try:
            data = in_database(lambda connection: gather(connection, wanted, system_clock()))
        except NothingToExportError as error:
            fail(str(error), BAD_INPUT)
    if output is None:
        sys.stdout.buffer.write(data)
        return
    try:
        # A record holds patches, and perhaps a private issue's text.
        with open(output, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(data)
    except OSError as error:
        fail(f"Cannot write {output}: {error.strerror}.", WRONG_CALL)


def _wanted(task: str) -> Wanted:
    found = next(filter(None, (name.fullmatch(task) for name in _NAMES)), None)
    if found is None:
        fail("Name a task as OWNER/REPO#N, by its URL, or as OWNER/REPO@SHA with the whole SHA.", WRONG_CALL)
    number = found.groupdict().get("number")
    return Wanted(found["repository"], int(number) if number else None, found.groupdict().get("commit"))
