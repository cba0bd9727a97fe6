"""`checkpoint token`: creates, lists and revokes tokens."""

import sys
from typing import Annotated

import typer
from sqlalchemy import Connection

from bot.cli.failure import BAD_INPUT, fail
from bot.cli.server_data import in_database
from bot.report.text import visible
from bot.service.clock import system_clock
from bot.store import repositories, tokens

token = typer.Typer(no_args_is_help=True, help="Tokens for agents and deploy jobs. Neither can approve anything.")


@token.command()
def create(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    read_only: Annotated[bool, typer.Option("--read-only", help="For `checkpoint deploy`, and nothing else.")] = False,
) -> None:
    """Print a new token for one repository. It is shown only this once."""

    def make(connection: Connection) -> tuple[str, str] | None:
        known = repositories.named(connection, repository)
        return tokens.create(connection, known.id, label, system_clock(), read_only=read_only) if known else None

    if (made := in_database(make)) is None:
        fail(f"The server has not seen {repository}. Install the App on it, with the server running.", BAD_INPUT)
    print(f"Token {made[0]} for {repository}. Keep it as CHECKPOINT_TOKEN:", file=sys.stderr)
    print(made[1])


@token.command("list")
def list_tokens() -> None:
    """List the tokens, without their secrets."""
    found = in_database(tokens.listed)
    for listed in found:
        state = "revoked" if listed.is_revoked else "active"
        columns = listed.id, listed.repository_name, f"{listed.created_at:%Y-%m-%d}", state, visible(listed.label)
        print("  ".join(columns).rstrip())
    if not found:
        print("There are no tokens. Make one with `checkpoint token create OWNER/REPO`.", file=sys.stderr)


@token.command()
def revoke(token_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Revoke a token, at once and on every replica."""
    if not in_database(lambda connection: tokens.revoke(connection, token_id, system_clock())):
        fail("No token has that id. `checkpoint token list` shows them.", BAD_INPUT)
    print(f"Revoked {token_id}.")
