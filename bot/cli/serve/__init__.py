"""`checkpoint serve`: runs the bot."""

from typing import Annotated

import typer

from bot.cli.failure import BAD_INPUT, fail
from bot.service.logs import configure_logging
from bot.service.settings import Settings, SettingsError


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The port. Default: PORT, else 8000.")] = None,
) -> None:
    """Run the bot. Its settings come from the environment or .env. With none, it prints a set-up link."""
    try:
        settings = Settings.load()
        configure_logging(settings.log_level)
        if settings.app_id is not None:
            _ = settings.key
        # The server takes seconds to import, and a mistake in the settings need not wait for that.
        from bot.cli.serve.run import run

        run(settings, host, settings.port if port is None else port)
    except SettingsError as error:
        fail(str(error), BAD_INPUT)
