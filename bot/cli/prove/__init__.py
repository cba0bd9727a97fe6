"""`checkpoint prove`: runs a change's tests with and without it, to see whether they test it."""

from typing import Annotated, NoReturn

import typer

from bot.cli.failure import WRONG_CALL
from bot.cli.shell import ending_on_errors, relay, say
from bot.cli.terminal import printable
from bot.prove.attempt import attempt_proof
from bot.prove.runs import DEFAULT_BUDGET, DEFAULT_RUNS, DEFAULT_SECONDS, Progress, ProofRequest
from bot.prove.view import as_text
from bot.testsuite.proof import error_json

NOT_PROVEN = 1


def prove(
    target: Annotated[
        str | None, typer.Option(metavar="REF", help="What the change would be merged into. Default: the main branch.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Runs the tests. {tests} stands for the changed ones.")
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="GLOB", help="The JUnit XML, TRX or go test -json that --run writes.")
    ] = None,
    candidate: Annotated[str, typer.Option(metavar="REV", help="The commit to prove.")] = "HEAD",
    setup: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Installs or builds, in each fresh checkout.")
    ] = None,
    tests: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="More paths that are tests or their data. Repeatable.")
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", min=2, max=100, help="Runs on each side.")] = DEFAULT_RUNS,
    timeout: Annotated[int, typer.Option(metavar="SECONDS", min=1, help="For each command.")] = DEFAULT_SECONDS,
    budget: Annotated[int, typer.Option(metavar="SECONDS", min=0, help="For emptying new functions.")] = DEFAULT_BUDGET,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every command and its output.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """See whether a change's tests test it. It finds the target branch, the runner and the changed tests.

    This executes the code of both commits with your rights, in a temporary checkout. It is not a sandbox.
    """
    request = ProofRequest(target, candidate, run, report, setup, tuple(tests or ()), runs, timeout, budget, verbose)
    with ending_on_errors(fail, as_json, "nothing is proven"):
        proof = attempt_proof(request, Progress(say, relay))
    say("")
    typer.echo(proof.to_json() if as_json else "\n".join(map(printable, as_text(proof))))
    raise typer.Exit(0 if proof.proven else WRONG_CALL if proof.reason == "no_runner" else NOT_PROVEN)


def fail(message: str, exit_code: int, as_json: bool) -> NoReturn:
    if as_json:
        typer.echo(error_json(message))
    else:
        say(message)
    raise typer.Exit(exit_code)
