"""The command line. Each command is a module of the same name, imported only when it is the one asked for."""

import gc
import sys
from contextlib import suppress
from importlib import import_module

from bot import __version__

COMMANDS = {
    "serve": "Run the bot.",
    "demo": "Tell two tasks' stories, with the real server against a sandbox GitHub.",
    "preview": "Print the comment that the App would post on a pull request. Needs only a token.",
    "lint": "Show how an issue body or a policy file is read.",
    "verify": "Apply the rules to the git repository here, without changing it.",
    "prove": "Show that a test fails before a change and passes after it. Executes code.",
    "backtest": "Show what the gate would have said of agents' changes that are already merged.",
    "init": "Write a policy, an issue form and agent instructions for this repository.",
    "doctor": "Check the credentials, the App's settings and a repository's set-up.",
    "hook": "Judge one hook call from an agent, read from standard input.",
    "deploy": "Ask the server whether a commit may deploy. It deploys nothing.",
    "token": "Create, list and revoke tokens for agents and deploy jobs.",
    "export": "Write a task's whole record.",
    "audit": "Verify a record or a receipt, offline.",
    "db": "Back up, restore or move the database.",
}
# Each of these modules has a `fail` that prints an error in the command's own JSON shape.
_PRINT_JSON = ("preview", "lint", "verify", "prove", "backtest", "init", "doctor", "audit")


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        # Importing Typer would add a third to the time that each of an agent's tool calls waits.
        sys.exit(import_module("bot.cli.hook").run(sys.argv[2:]))

    if sys.argv[1:] == ["--version"]:
        print(f"checkpoint {__version__}")
        return

    # Importing makes many objects and no garbage. Frozen, they are not searched later, or at exit.
    gc.disable()
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx's own command line, which loads Rich
    import typer

    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help="A merge gate that holds coding agents to their word. --version prints its version.")(
        lambda: None
    )
    asked = sys.argv[1] if len(sys.argv) > 1 else None
    for name, summary in COMMANDS.items():
        command = getattr(import_module(f"bot.cli.{name}"), name) if name == asked else lambda: None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(command)
    gc.freeze()
    gc.enable()
    as_json = asked in _PRINT_JSON and "--json" in sys.argv
    try:
        if asked == "verify":
            _verify_if_well_formed()
        # Standing alone, Typer reports a wrong call itself, as text.
        sys.exit(app(prog_name="checkpoint", standalone_mode=not as_json))
    except typer.Exit as ended:
        sys.exit(ended.exit_code)
    except Exception as error:
        message = error.format_message() if hasattr(error, "format_message") else f"{type(error).__name__}: {error}"
        if not as_json:
            sys.exit(f"checkpoint: {message}")
        with suppress(typer.Exit):
            import_module(f"bot.cli.{asked}").fail(message, 1, as_json)
        sys.exit(getattr(error, "exit_code", 1))


def _verify_if_well_formed() -> None:
    """`verify` often runs on every commit, so it skips Typer's parser if it can. It ends by raising `typer.Exit`."""
    from bot.cli.plain_call import options_for

    verify = import_module("bot.cli.verify").verify
    if options := options_for(verify, sys.argv[2:]):
        verify(**options)
