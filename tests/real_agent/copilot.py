"""One run of GitHub's Copilot CLI, offline, with the test in the model's place."""

import json
import os
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from tests.real_agent.model import ScriptedModel
from tests.real_agent.run import running

INSTALL = Path(__file__).parents[2] / ".cache/copilot"
CLI = INSTALL / "node_modules/.bin/copilot"


@asynccontextmanager
async def copilot(agent, *, mcp=True, model_name="scripted"):
    """Starts in the checkout that `agent.install` made."""
    model, command = ScriptedModel(), [CLI, "-p", "Do the task", "--trust-folder", "--allow-all-tools"]
    command += ["--additional-mcp-config", _mcp_settings(agent.world.url)] if mcp else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        async with (
            model.serving() as url,
            running(model, command, agent.folder, _environment(agent, f"{url}/v1", model_name, state)) as run,
        ):
            yield run


def _mcp_settings(url):
    headers = {"Authorization": "Bearer ${COPILOT_MCP_CHECKPOINT_TOKEN}"}
    server = {"type": "http", "url": f"{url}/mcp", "tools": ["*"], "headers": headers}
    return json.dumps({"mcpServers": {"checkpoint": server}})


def _environment(agent, model_url, model_name, state):
    """Nothing of the developer's own: no account, proxy or settings."""
    # The CLI unpacks itself into its home, so every run shares one.
    (home := INSTALL / "home").mkdir(parents=True, exist_ok=True)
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
