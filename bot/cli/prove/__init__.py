"""`checkpoint prove`: shows that the candidate's tests fail on the base's code, and pass on its own."""

from typing import Annotated, NoReturn

import typer

from bot.cli.prove.runs import DEFAULT_RUNS, DEFAULT_SECONDS, Request, attempt_proof
from bot.cli.prove.view import as_text
from bot.cli.shell import ending_on_errors, say
from bot.testsuite.proof import error_json

NOT_PROVEN = 1


def prove(
    target: Annotated[str, typer.Option(metavar="REF", help="What the change would be merged into.")],
    run: Annotated[str, typer.Option(metavar="COMMAND", help="Runs the tests and writes a report. Executes code.")],
    report: Annotated[str, typer.Option(metavar="GLOB", help="The JUnit XML, TRX or go test -json that it writes.")],
    candidate: Annotated[str, typer.Option(metavar="REV", help="The commit to prove.")] = "HEAD",
    setup: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Installs or builds, in each fresh checkout.")
    ] = None,
    tests: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="More paths that are tests or their data. Repeatable.")
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", min=2, max=100, help="Runs on each side.")] = DEFAULT_RUNS,
    timeout: Annotated[int, typer.Option(metavar="SECONDS", min=1, help="For each command.")] = DEFAULT_SECONDS,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show that a test fails on the base's code and passes on the candidate's.

    --run and --setup execute the code of both commits with your rights, in temporary checkouts. It is not a sandbox.
    """
    with ending_on_errors(fail, as_json, "nothing is proven"):
        proof = attempt_proof(Request(target, candidate, run, report, setup, tuple(tests or ()), runs, timeout))
    typer.echo(proof.to_json() if as_json else as_text(proof))
    raise typer.Exit(0 if proof.proven else NOT_PROVEN)


def fail(message: str, exit_code: int, as_json: bool) -> NoReturn:
    if as_json:
        typer.echo(error_json(message))
    else:
        say(message)
    raise typer.Exit(exit_code)
