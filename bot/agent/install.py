"""The files that a repository commits to run the hook."""

import json
from importlib.resources import files

SCRIPT = ".github/hooks/checkpoint.py"
TIMEOUT_SECONDS = 15


def hook_files(url: str) -> dict[str, str]:
    script = files("bot.agent").joinpath("forward.py").read_text("utf-8")
    # A command that fails denies the tool, and a missing Python must not.
    copilot = {"type": "command", "bash": f"python3 -IS {SCRIPT} || true", "timeoutSec": TIMEOUT_SECONDS}
    # Copilot runs Claude Code's hooks too, on Windows in PowerShell. So Python reads the variables, and not the shell.
    run = f"runpy.run_path(os.environ['CLAUDE_PROJECT_DIR'] + '/{SCRIPT}', run_name='__main__')"
    command = f"python3 -IS -c \"import os, runpy; os.getenv('COPILOT_PROJECT_DIR') or {run}\" claude; exit 0"
    claude = {"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}
    settings = {
        ".github/hooks/checkpoint.json": {
            "version": 1,
            "hooks": {event: [copilot] for event in ("sessionStart", "preToolUse", "agentStop")},
        },
        ".claude/settings.json": {"hooks": {event: [claude] for event in ("SessionStart", "PreToolUse", "Stop")}},
    }
    return {
        SCRIPT: script.replace('SERVER = ""', f"SERVER = {json.dumps(url.rstrip('/'))}", 1),
        **{path: json.dumps(content, indent=2) + "\n" for path, content in settings.items()},
    }
