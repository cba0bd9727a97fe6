"""One run of Claude Code, offline, with the test in the model's place."""

import json
import os
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from tests.real_agent.model import ScriptedClaude
from tests.real_agent.run import running

CLI = Path(__file__).parents[2] / ".cache/claude/node_modules/.bin/claude"


@asynccontextmanager
async def claude(agent):
    """Starts in the checkout that `agent.install` made."""
    server = {"type": "http", "url": f"{agent.world.url}/mcp", "headers": {"Authorization": f"Bearer {agent.token}"}}
    command = [CLI, "-p", "Do the task", "--model", "claude-sonnet-4-5", "--permission-mode", "default"]
    command += ["--allowedTools", "Write,Bash,mcp__checkpoint"]
    command += ["--strict-mcp-config", "--mcp-config", json.dumps({"mcpServers": {"checkpoint": server}})]
    model = ScriptedClaude()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        async with model.serving() as url, running(model, command, agent.folder, _environment(agent, url, home)) as run:
            yield run


def _environment(agent, model_url, home):
    """Nothing of the developer's own: no account, proxy or settings."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": home,
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CHECKPOINT_TASK": str(agent.number),
        "CHECKPOINT_TOKEN": agent.token,
    }
