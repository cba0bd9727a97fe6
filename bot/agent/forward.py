#!/usr/bin/env python3
"""Checkpoint's hook. It tells the server what the agent is about to do, and prints the server's answer.

    checkpoint.py           one hook call from Copilot or Claude Code, on standard input
    checkpoint.py submit    an evidence record, on standard input

It needs CHECKPOINT_TOKEN, and Python 3.8 or newer with nothing installed. It sends paths and shell commands, never
what an editing tool writes. If anything goes wrong it warns, and lets work go on.
"""

from __future__ import annotations

import json
import os
import re
import sys

SERVER = ""
TIMEOUT_SECONDS = 5
MAX_TEXT = 20_000

_EVENTS = {"sessionstart": "start", "pretooluse": "tool", "stop": "stop", "agentstop": "stop"}
_PATCH = re.compile(r"\*\*\* Begin Patch.*?(?:^\*\*\* End Patch|\Z)", re.DOTALL | re.MULTILINE)
_PATCH_HEADER = re.compile(r"^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$", re.MULTILINE)


def describe(payload: dict[str, object]) -> dict[str, object]:
    """The call, in one shape for every agent. Only this machine can resolve its paths, so that is done here."""
    cwd = payload.get("cwd")
    folder = os.path.realpath(cwd if isinstance(cwd, str) and os.path.isdir(cwd) else ".")
    root, event = repository_root(folder), _event(payload)
    arguments = _arguments(payload.get("toolArgs", payload.get("tool_input")))
    command = arguments.get("command")
    paths = (_within(root, folder, path, follows) for path, follows in _paths_in(arguments))
    call = {
        **where(root, with_commit=event != "tool"),
        "event": event,
        "session": str(payload.get("sessionId") or payload.get("session_id") or "")[:100],
        "tool": str(payload.get("toolName") or payload.get("tool_name") or "")[:100],
        "paths": list(dict.fromkeys(filter(None, paths))),
        "command": _PATCH.sub("", command)[:MAX_TEXT] if isinstance(command, str) else None,
    }
    return {**call, "status": _git(root, "status", "--porcelain")} if event == "stop" else call


def where(root: str, with_commit: bool) -> dict[str, object]:
    """Whatever may tell the server which task this is."""
    numbers = [
        os.environ.get(name, "")
        for name in ("CHECKPOINT_TASK", "COPILOT_AGENT_PR_NUMBER", "COPILOT_AGENT_ISSUE_NUMBER")
    ]
    return {
        "numbers": [int(number) for number in numbers if number.isdecimal() and int(number)],
        "branch": os.environ.get("COPILOT_AGENT_BRANCH_NAME") or _branch(root),
        "head": (_git(root, "rev-parse", "--verify", "HEAD") or None) if with_commit else None,
    }


def repository_root(folder: str) -> str:
    here = _checkout_around(folder)
    project = _checkout_around(os.environ.get("COPILOT_PROJECT_DIR") or os.environ.get("CLAUDE_PROJECT_DIR") or folder)
    # An agent may move into a worktree of the project. Moving into a submodule or another clone changes nothing.
    return here if _shared_git_folder(here) == _shared_git_folder(project) else project


def _shared_git_folder(root: str) -> str:
    folder = git_folder(root)
    return os.path.realpath(os.path.join(folder, _read(os.path.join(folder, "commondir"))))


def _checkout_around(folder: str) -> str:
    here = start = os.path.realpath(folder)
    while not os.path.exists(os.path.join(here, ".git")):
        if here == os.path.dirname(here):
            return start
        here = os.path.dirname(here)
    return here


def git_folder(root: str) -> str:
    folder = os.path.join(root, ".git")
    # In a worktree, `.git` is a file that names the folder.
    return os.path.join(root, _read(folder).partition("gitdir: ")[2]) if os.path.isfile(folder) else folder


def _event(payload: dict[str, object]) -> str | None:
    if "hook_event_name" in payload:
        return _EVENTS.get(str(payload["hook_event_name"]).lower())
    # Copilot's own payloads do not name their event.
    if "toolName" in payload:
        return None if "toolResult" in payload or "error" in payload else "tool"
    return "stop" if "stopReason" in payload else "start" if "source" in payload else None


def _arguments(given: object) -> dict[str, object]:
    """They come as an object, as JSON in a string, or as the raw text of a patch."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except ValueError:
            return {"patch": given}
    return given if isinstance(given, dict) else {"patch": given}


def _paths_in(arguments: dict[str, object]) -> list[tuple[str, bool]]:
    """Each path, and whether a link there would be followed. Deleting a link leaves its target alone."""
    named = [arguments.get(key) for key in ("path", "file_path", "filePath", "notebook_path")]
    patches = [arguments.get(key) for key in ("patch", "input", "command")]
    headers = [found for patch in patches if isinstance(patch, str) for found in _PATCH_HEADER.findall(patch)]
    paths = [(path, True) for path in named if isinstance(path, str)]
    return [
        (path, follows)
        for path, follows in (*paths, *((p, how != "Delete File") for how, p in headers))
        if path and "\0" not in path
    ]


def _within(root: str, folder: str, path: str, follows: bool) -> str | None:
    """From the repository's root. None for a scratch file that was plainly meant to be outside it."""
    written = os.path.join(folder, os.path.expanduser(path))
    parent, name = os.path.split(written)
    real = os.path.realpath(written) if follows else os.path.join(os.path.realpath(parent), name)
    relative = os.path.relpath(real, root).replace(os.sep, "/")
    scratch = ("/tmp", os.environ.get("TMPDIR"), os.environ.get("COPILOT_HOME"), "~/.copilot", "~/.claude")
    is_scratch = any(real.startswith(os.path.realpath(os.path.expanduser(top)) + os.sep) for top in scratch if top)
    escaped = written.startswith((root + os.sep, folder + os.sep))
    return None if relative.startswith("../") and is_scratch and not escaped else relative


def _branch(root: str) -> str | None:
    return _read(os.path.join(git_folder(root), "HEAD")).partition("ref: refs/heads/")[2] or None


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""


def _git(root: str, *arguments: str) -> str | None:
    import subprocess

    try:
        done = subprocess.run(["git", "--no-optional-locks", *arguments], cwd=root, capture_output=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").rstrip()[:MAX_TEXT]


def _post(route: str, body: dict[str, object]) -> bytes:
    from urllib.error import HTTPError
    from urllib.request import (
        HTTPDefaultErrorHandler,
        HTTPErrorProcessor,
        HTTPHandler,
        HTTPSHandler,
        OpenerDirector,
        ProxyHandler,
        Request,
    )

    url, token = os.environ.get("CHECKPOINT_URL", "").strip() or SERVER, os.environ.get("CHECKPOINT_TOKEN", "")
    # A line ending would make an error that repeats the token.
    token = "".join(token.split())
    if not url or not token:
        raise ValueError("CHECKPOINT_TOKEN is not set" if url else "CHECKPOINT_URL is not set")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    # With no handler for redirects, the token goes nowhere else.
    opener = OpenerDirector()
    transport = HTTPSHandler if url.startswith("https") else HTTPHandler
    for handler in (ProxyHandler, transport, HTTPDefaultErrorHandler, HTTPErrorProcessor):
        opener.add_handler(handler())
    try:
        request = Request(url.rstrip("/") + route, json.dumps(body).encode(), headers)
        with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read())
    except HTTPError as error:
        raise ValueError(f"{error.code}, {error.read(500).decode(errors='replace')}") from None


def main(arguments: list[str]) -> int:
    is_submission = arguments == ["submit"]
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
        if is_submission:
            print(_post("/agent/evidence", {**where(repository_root("."), True), "record": text}).decode())
            return 0
        payload = json.loads(text)
        # Copilot runs Claude Code's hooks as well as its own. Only Copilot sends a timestamp.
        if arguments == ["claude"] and "timestamp" in payload:
            return 0
        call = describe(payload)
        if call["event"] and (answer := json.loads(_post("/agent/hook", call))):
            print(json.dumps(answer))
    except Exception as error:
        outcome = "did not take the evidence" if is_submission else "was not asked, so work goes on unchecked"
        print(f"Checkpoint {outcome}: {error}", file=sys.stderr)
        # A hook that fails would deny every tool.
        return int(is_submission)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
