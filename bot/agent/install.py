"""The files that a repository commits to run the hook."""

import json
from importlib.resources import files

SCRIPT = ".github/hooks/checkpoint.py"
TIMEOUT_SECONDS = 15


def hook_files(url: str) -> dict[str, str]:
    script = files("bot.agent").joinpath("forward.py").read_text("utf-8")
    # A command that fails denies the tool, and a missing Python must not.
    copilot = {"type": "command", "bash": f"python3 -IS {SCRIPT} || true", "timeoutSec": TIMEOUT_SECONDS}
    command = f'test -n "$COPILOT_PROJECT_DIR" || python3 -IS "$CLAUDE_PROJECT_DIR/{SCRIPT}" claude || true'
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
