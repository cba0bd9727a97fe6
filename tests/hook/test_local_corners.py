"""The hook with no server: worktrees, checkpoints that need a person, and what keeps it quick."""

import json
import subprocess
import sys

import pytest

from bot.contract.surfaces import POLICY_PATH
from tests.agent import checkout, git, plain_environment, tool_call
from tests.world import SCOPED, contract

CART = "src/checkout/cart.py"


def hook(folder, payload, *more, **environment):
    """Its output, and the modules that it imported."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bot", "hook", "--contract", "task.md", *more],
        input=payload if isinstance(payload, str) else json.dumps(payload),
        cwd=folder,
        env=plain_environment(**environment),
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Checkpoint " not in done.stderr
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_paths_start_from_a_worktree_that_the_agent_moved_into_but_not_from_a_clone(tmp_path):
    project = checkout(tmp_path, {"task.md": SCOPED})
    git(project, "worktree", "add", "-q", ".claude/worktrees/fix")

    def denial(folder):
        return hook(project, tool_call(folder, "edit", {"path": CART}), CLAUDE_PROJECT_DIR=str(project))[0]

    assert denial(project / ".claude/worktrees/fix") == ""
    assert f"vendor/{CART}" in denial(checkout(project / "vendor"))


def test_a_command_is_judged_though_it_also_holds_a_patch(tmp_path):
    folder = checkout(tmp_path, {"task.md": SCOPED})
    patch = f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {CART}\n+npm publish\n*** End Patch\nEOF\n"
    assert hook(folder, tool_call(folder, "bash", {"command": patch}))[0] == ""
    assert "would force-push" in hook(folder, tool_call(folder, "bash", {"command": patch + "git push -f"}))[0]


@pytest.mark.slow
def test_the_agent_is_never_told_to_wait_for_a_command_that_nobody_can_post(tmp_path):
    plan = "{name: plan, before: first_code_edit, required_evidence: [failing_check_url], continue_if: agreed}"
    folder = checkout(tmp_path, {"task.md": contract(f"checkpoints: [{plan}]")})
    edit = tool_call(folder, "edit", {"path": CART})
    assert "deny" in hook(folder, edit)[0]
    assert "must still wait" not in hook(folder, "failing_check_url: none", "--submit")[0]
    assert "/checkpoint" not in hook(folder, {"source": "new", "cwd": str(folder)})[0]
    assert hook(folder, edit)[0] == ""


def test_a_call_that_edits_nothing_loads_no_rule(tmp_path):
    folder = checkout(tmp_path, {"task.md": SCOPED})
    assert "bot.gate.case" not in hook(folder, tool_call(folder, "bash", {"command": "pytest"}))[1]


def test_a_change_to_the_policy_counts_from_the_next_call(tmp_path):
    folder = checkout(tmp_path, {"task.md": SCOPED, POLICY_PATH: "checks: [lint]"})
    edit = tool_call(folder, "edit", {"path": CART})
    assert hook(folder, edit)[0] == ""
    (folder / POLICY_PATH).write_text(f"protected: [{CART}]")
    assert "protected" in hook(folder, edit)[0]
