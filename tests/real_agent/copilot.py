"""One run of GitHub's Copilot CLI, offline, with the test in the model's place."""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.real_agent.model import ScriptedModel

INSTALL = Path(__file__).parents[2] / ".cache/copilot"
CLI = INSTALL / "node_modules/.bin/copilot"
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
        return {tool[tool["type"]]["name"] for tool in self.request["tools"]}

    async def use(self, tool, patch=None, **arguments):
        """What the model is told of the call."""
        self._model.call(tool, patch or arguments)
        await self.expect_request()
        return self.messages[-1]

    async def shell(self, command):
        return await self.use("bash", command=command, description="Run a command")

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
async def copilot(agent, *, mcp=True, model_name="scripted"):
    """Starts in the checkout that `agent.install` made."""
    assert CLI.exists(), "The Copilot CLI is not installed. Run `make agent-test`."
    model = ScriptedModel()
    async with model.serving() as url:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
            process = await asyncio.create_subprocess_exec(
                *(CLI, "-p", "Do the task", "--trust-folder", "--allow-all-tools"),
                *(("--additional-mcp-config", _mcp_settings(agent.world.url)) if mcp else ()),
                cwd=agent.folder,
                env=_environment(agent, url, model_name, state),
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


def _mcp_settings(url):
    headers = {"Authorization": "Bearer ${COPILOT_MCP_CHECKPOINT_TOKEN}"}
    server = {"type": "http", "url": f"{url}/mcp", "tools": ["*"], "headers": headers}
    return json.dumps({"mcpServers": {"checkpoint": server}})


def _environment(agent, model_url, model_name, state):
    """Nothing of the developer's own: no account, proxy or settings."""
    # The CLI unpacks itself into its home, so every run shares one.
    (home := INSTALL / "home").mkdir(exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "COPILOT_HOME": state,
        "COPILOT_OFFLINE": "true",
        "COPILOT_MODEL": model_name,
        "COPILOT_PROVIDER_BASE_URL": model_url,
        "COPILOT_AGENT_ISSUE_NUMBER": str(agent.number),
        "COPILOT_MCP_CHECKPOINT_TOKEN": agent.token,
        "CHECKPOINT_TOKEN": agent.token,
    }
