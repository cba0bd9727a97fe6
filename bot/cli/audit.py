"""`checkpoint audit`: verifies a record or a receipt, offline."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from bot.audit.demands import FULL_SHA, Demands
from bot.audit.signing import AuditError, from_pem
from bot.audit.verification import verify_file
from bot.cli.failure import BAD_INPUT, WRONG_CALL, fail
from bot.cli.terminal import printable
from bot.report.console import render

WHERE_THE_KEY_IS = "The server has it at /receipts/key.pem, and `checkpoint export --public-key` prints it."


def audit(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A record or a receipt; - is standard input.")],
    key_files: Annotated[
        list[str] | None, typer.Option("--key", metavar="PEM", help="The server's public key. Repeatable.")
    ] = None,
    commit: Annotated[
        str | None, typer.Option(metavar="SHA", help="Require a receipt for this candidate or merge commit.")
    ] = None,
    repository: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="Require a merge in this repository.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="BRANCH", help="Require a merge into this branch.")] = None,
    allow_override: Annotated[bool, typer.Option("--allow-override", help="Pass a merge on an override.")] = False,
    allow_bypass: Annotated[bool, typer.Option("--allow-bypass", help="Pass a merge past a shut gate.")] = False,
    allow_observed: Annotated[bool, typer.Option("--allow-observed", help="Pass a merge in observe mode.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Verify a record or a receipt, offline. Only a key given with --key is trusted."""
    if not key_files:
        fail(f"Name the key to trust with --key. {WHERE_THE_KEY_IS}", WRONG_CALL, as_json)
    if commit is not None and not FULL_SHA.fullmatch(commit):
        fail("--commit needs the whole SHA. `git rev-parse` prints it.", WRONG_CALL, as_json)
    keys = [_key(name, as_json) for name in key_files]
    try:
        verified = verify_file(_read(file, as_json), keys)
    except AuditError as error:
        fail(f"The audit failed. {error}", BAD_INPUT, as_json)
    demands = Demands(commit, repository, target, allow_override, allow_bypass, allow_observed)
    problems = list(demands.unmet_by(verified.merges))
    if as_json:
        typer.echo(json.dumps({"ok": not problems, "problems": problems, **asdict(verified)}, indent=2))
    else:
        for line in render("audit.txt", verified=verified, problems=problems).splitlines():
            typer.echo(printable(line))
    raise typer.Exit(BAD_INPUT if problems else 0)


def _key(name: str, as_json: bool) -> Ed25519PublicKey:
    key = from_pem(_read(name, as_json))
    if key is None:
        fail(f"{name} is not an Ed25519 public key in PEM. {WHERE_THE_KEY_IS}", WRONG_CALL, as_json)
    return key


def _read(name: str, as_json: bool) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        fail(f"Cannot read {name}: {error.strerror}.", WRONG_CALL, as_json)
