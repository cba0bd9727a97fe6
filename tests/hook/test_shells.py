"""The command in `.claude/settings.json`, in each shell that an agent may run it in."""

import json
import shutil
import subprocess

import pytest

from bot.agent.install import SCRIPT, hook_files
from tests.agent import plain_environment

SETTINGS = json.loads(hook_files("http://127.0.0.1")[".claude/settings.json"])
COMMAND = SETTINGS["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
@pytest.mark.parametrize("setting", ["claude", "copilot", "no python"])
def test_it_runs_the_hook_only_for_claude_code_and_never_fails(tmp_path, shell, setting):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    project = tmp_path / "my project's $folder"
    (project / SCRIPT).parent.mkdir(parents=True)
    (project / SCRIPT).write_text("import sys\nprint(__name__, *sys.argv[1:], sys.stdin.read())\nsys.exit(2)\n")
    more = {"claude": {}, "copilot": {"COPILOT_PROJECT_DIR": str(project)}, "no python": {}}
    environment = plain_environment(CLAUDE_PROJECT_DIR=str(project), POWERSHELL_TELEMETRY_OPTOUT="1", **more[setting])
    command = COMMAND.replace("python3", "no-such-python") if setting == "no python" else COMMAND
    done = subprocess.run([program, "-c", command], input="{}", env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "__main__ claude {}" if setting == "claude" else "")
