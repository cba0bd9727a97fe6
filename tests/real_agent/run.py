"""One run of an agent's real CLI, with the test in the model's place."""

import asyncio
import os
import signal
import subprocess
from contextlib import asynccontextmanager, suppress

PATIENCE_SECONDS = 120


class Run:
    """Between two of its calls the CLI is waiting for the model, so a test can act in mid-run."""

    def __init__(self, model, exited):
        self._model, self._exited = model, exited
        self.request = None

    @property
    def messages(self):
        return [str(message["content"]) for message in self.request["messages"]]

    @property
    def tools(self):
        return self._model.tools_in(self.request)

    async def use(self, tool, patch=None, **arguments):
        """What the model is told of the call."""
        self._model.call(tool, patch or arguments)
        await self.expect_request()
        return self.messages[-1]

    async def shell(self, command):
        return await self.use(self._model.shell, command=command, description="Run a command")

    async def stop(self):
        """What forces another turn, or None if the run ends."""
        self._model.end_turn()
        return self.messages[-1] if await self._is_asked_again() else None

    async def expect_request(self):
        assert await self._is_asked_again(), f"The CLI ended early: {self._exited.result()[0].decode()}"

    async def _is_asked_again(self):
        asked = asyncio.ensure_future(self._model.requests.get())
        done, _ = await asyncio.wait(
            [asked, self._exited], timeout=PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        asked.cancel()
        assert done, "The CLI neither asked the model nor ended"
        if asked in done:
            self.request = asked.result()
        return asked in done


@asynccontextmanager
async def running(model, command, folder, environment):
    assert command[0].exists(), f"{command[0].name} is not installed. Run `make agent-test`."
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    exited = asyncio.ensure_future(process.communicate())
    try:
        run = Run(model, exited)
        await run.expect_request()
        yield run
    finally:
        # The npm launcher has a child, which would outlive it.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await exited
