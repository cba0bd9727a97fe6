"""`checkpoint hook --contract FILE`, with the payloads that Copilot and Claude Code send."""

import io
import json
import re
import subprocess
import sys

import pytest

from bot.cli.hook import run
from bot.contract.irreversible import irreversible_kind
from bot.contract.surfaces import POLICY_PATH
from tests.agent import CHECKPOINTED, checkout, git, plain_environment, tool_call
from tests.world import SCOPED, contract, receipt

PATCH = "*** Begin Patch\n*** Add File: src/checkout/new.py\n+x\n*** {}\n*** End Patch\n"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = checkout(tmp_path_factory.mktemp("hook") / "repo", {"task.md": SCOPED})
    (folder / "src/checkout/link.py").symlink_to(folder / "src/auth/session.py")
    (folder / "src/checkout/elsewhere").symlink_to(folder.parent)
    (folder / "shortcut").symlink_to(folder / "src/checkout")
    return folder


@pytest.fixture
def hook(monkeypatch, capsys):
    for name in ("COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)

    def call(folder, payload, *more):
        monkeypatch.chdir(folder)
        text = payload if isinstance(payload, str) else json.dumps(payload)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert run(["--contract", "task.md", *more]) == 0
        out = capsys.readouterr().out
        return out if more else json.loads(out or "{}")

    return call


@pytest.mark.parametrize(
    ("tool", "arguments", "is_denied"),
    [
        ("edit", {"path": "{root}/src/checkout/cart.py"}, False),
        ("create", {"path": "shortcut/new.py"}, False),
        ("create", {"path": "/tmp/scratch-notes.txt"}, False),
        ("view", {"path": "{root}/src/auth/session.py"}, False),
        ("str_replace_editor", {"command": "view", "path": "README.md"}, False),
        ("some-new-tool", {"path": "README.md"}, False),
        ("edit", None, False),
        ("edit", {"path": ["a"]}, False),
        ("apply_patch", PATCH.format("Delete File: src/checkout/link.py"), False),
        ("bash", {"command": "pytest -q"}, False),
        ("edit", {"path": "{root}/src/auth/session.py"}, True),
        ("create", {"path": "src/checkout/../auth/new.py"}, True),
        ("create", '{"path": "README.md"}', True),
        ("edit", {"path": "src/checkout/link.py"}, True),
        ("create", {"path": "src/checkout/elsewhere/x.py"}, True),
        ("create", {"path": "../x.py"}, True),
        ("create", {"path": "/etc/profile"}, True),
        ("create", {"path": "src/checkout/.env"}, True),
        ("edit", {"path": "task.md"}, True),
        ("str_replace_editor", {"command": "create", "path": "README.md"}, True),
        ("apply_patch", PATCH.format("Update File: README.md"), True),
        ("apply_patch", PATCH.format("Update File: src/checkout/cart.py\n*** Move to: cart.py"), True),
        ("apply_patch", {"input": PATCH.format("Delete File: README.md")}, True),
        ("bash", {"command": "cd web && npm publish"}, True),
    ],
)
def test_paths_are_resolved_before_they_are_judged(shared, hook, tool, arguments, is_denied):
    arguments = json.loads(json.dumps(arguments).replace("{root}", str(shared)))
    answer = hook(shared, tool_call(shared, tool, arguments))
    assert answer.get("permissionDecision") == ("deny" if is_denied else None)


def test_a_relative_path_starts_from_the_sessions_folder(shared, hook):
    assert hook(shared, tool_call(shared / "src/checkout", "create", {"path": "new.py"})) == {}
    assert hook(shared, tool_call(shared / "src/auth", "create", {"path": "src/checkout/new.py"}))


def test_claude_code_gets_the_nested_form(shared, hook):
    payload = {
        "hook_event_name": "PreToolUse",
        "cwd": str(shared),
        "tool_name": "Write",
        "tool_input": {"file_path": "a.py"},
    }
    assert hook(shared, payload)["hookSpecificOutput"]["permissionDecision"] == "deny"
    context = hook(shared, {"hook_event_name": "SessionStart", "cwd": str(shared)})["hookSpecificOutput"]
    assert "Allowed scope: src/checkout/**, tests/checkout/**" in context["additionalContext"]


@pytest.mark.parametrize(
    "payload",
    [
        "",
        "[1]",
        "{",
        {},
        {"hook_event_name": "PostToolUse"},
        {"toolName": "edit", "toolArgs": {"path": "a"}, "toolResult": {}},
    ],
)
def test_an_unknown_payload_lets_work_go_on(shared, hook, payload):
    assert hook(shared, payload) == {}


def test_checkpoints_work_with_no_server(tmp_path, hook):
    folder = checkout(tmp_path, {"task.md": CHECKPOINTED})
    edit = tool_call(folder, "edit", {"path": "src/checkout/cart.py"})
    stop = {"sessionId": "one", "cwd": str(folder), "stopReason": "end_turn"}
    assert re.search(r"checkpoint hook --contract \S+ --submit <<'EOF'", hook(folder, edit)["permissionDecisionReason"])

    hook(folder, "Root cause: floats\nfiles_expected_to_change: src/checkout/cart.py", "--submit")
    assert hook(folder, edit) == {}
    assert [hook(folder, stop).get("decision") for _ in range(3)] == ["block", "block", None]
    hook(folder, receipt(git(folder, "rev-parse", "HEAD")), "--submit")
    assert hook(folder, {**stop, "sessionId": "two"}) == {}
    assert git(folder, "status", "--porcelain") == ""


def test_the_real_command_denies_and_survives_a_missing_contract(shared):
    def call(contract):
        command = [sys.executable, "-m", "bot", "hook", "--contract", contract]
        payload = json.dumps(tool_call(shared, "edit", {"path": "README.md"}))
        return subprocess.run(
            command, input=payload, cwd=shared, env=plain_environment(), capture_output=True, text=True
        )

    assert json.loads(call("task.md").stdout)["permissionDecision"] == "deny"
    missing = call("no-such.md")
    assert (missing.returncode, missing.stdout) == (0, "") and "no-such.md" in missing.stderr


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("git push --force-with-lease origin main", "force-push"),
        ("git -C web push -uf", "force-push"),
        ("git push origin +main", "force-push"),
        ("npm test && NODE_ENV=production npm publish", "publish"),
        ("python -m twine upload dist/*", "publish"),
        ("make build\n./scripts/deploy.sh", "deploy"),
        ("(cd infra; terraform apply -auto-approve)", "deploy"),
        ("bash -c 'kubectl -n prod apply -f app.yml'", "deploy"),
        ("uv run python manage.py migrate", "migrate"),
        ("bundle exec rails db:migrate", "migrate"),
        ("git push -u origin fix-force", None),
        ("git commit -m 'Do not npm publish; deploy later'", None),
        ("grep -r deploy . | head", None),
        ("cat deploy.sh", None),
        ("pytest tests/migrate", None),
        ("npm publish --dry-run", None),
        ("# don't wait\ngit push -f", "force-push"),
        ("RAILS_ENV=test rails db:migrate", None),
        ("bash -n deploy.sh", None),
        ("terraform plan", None),
        ("cat <<'EOF' > notes.txt\ndeploy the old build\nEOF", None),
        ("echo 'unclosed", None),
    ],
)
def test_only_plainly_irreversible_commands_are_caught(command, kind):
    assert irreversible_kind(command) == kind


ABORTABLE = contract("abort_if: [task_requires_production_credentials]")
REPORT = "checkpoint_evidence: {abort: task_requires_production_credentials}"


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda folder, hook: (folder / "task.md").write_text("Allowed: docs/**"), id="the contract"),
        pytest.param(lambda folder, hook: (folder / POLICY_PATH).write_text("protected: [cart.py]"), id="the policy"),
        pytest.param(lambda folder, hook: hook(folder, REPORT, "--submit"), id="an abort"),
    ],
)
def test_an_edit_that_went_through_is_judged_afresh_after_a_change(tmp_path, hook, change):
    folder = checkout(tmp_path, {"task.md": ABORTABLE, POLICY_PATH: "checks: [test]"})
    edit = tool_call(folder, "edit", {"path": "src/checkout/cart.py"})
    assert hook(folder, edit) == hook(folder, edit) == {}
    change(folder, hook)
    assert hook(folder, edit)["permissionDecision"] == "deny"


def test_a_guarded_surface_stays_guarded_after_an_allowed_edit(tmp_path, hook):
    folder = checkout(tmp_path, {"task.md": "Allowed: src/**; no src/gen/, auth_or_secret_changes"})
    assert hook(folder, tool_call(folder, "edit", {"path": "src/a.py"})) == {}
    for path in ("src/auth/session.py", "src/gen/a.py"):
        assert hook(folder, tool_call(folder, "edit", {"path": path}))["permissionDecision"] == "deny"


def test_every_edit_under_a_broken_contract_is_warned_of(tmp_path):
    folder = checkout(tmp_path, {"task.md": "Allowed paths: the checkout stuff"})
    edit = json.dumps(tool_call(folder, "edit", {"path": "README.md"}))
    command = [sys.executable, "-m", "bot", "hook", "--contract", "task.md"]
    for _ in range(2):
        done = subprocess.run(command, input=edit, cwd=folder, env=plain_environment(), capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "")
        assert "cannot read all of the contract. Line 1:" in done.stderr


def test_an_edit_beyond_a_plan_goes_through(tmp_path, hook):
    folder = checkout(tmp_path, {"task.md": "Files to modify: cart.py\nDo not touch: src/auth/"})
    paths = ("README.md", "docs/new.md", "src/auth/session.py", "CODEOWNERS")
    denied = [path for path in paths if hook(folder, tool_call(folder, "edit", {"path": path}))]
    assert denied == ["src/auth/session.py", "CODEOWNERS"]


@pytest.mark.parametrize(
    ("files", "denied"),
    [
        ({"task.md": "Fix it."}, []),
        ({"task.md": "Allowed: .github/**"}, ["AGENTS.md"]),
        ({"task.md": "Forbidden: AGENTS.md"}, ["AGENTS.md"]),
        ({"task.md": "Fix it.", POLICY_PATH: "protected: [.github/workflows/]"}, [".github/workflows/ci.yml"]),
    ],
)
def test_a_protected_edit_is_denied_only_if_it_would_block(tmp_path, hook, files, denied):
    folder, always = checkout(tmp_path, files), [".mcp.json", POLICY_PATH]
    paths = [".github/workflows/ci.yml", "AGENTS.md", *always]
    assert [path for path in paths if hook(folder, tool_call(folder, "edit", {"path": path}))] == denied + always


def test_a_policy_that_only_observes_denies_nothing(tmp_path, hook):
    folder = checkout(tmp_path, {"task.md": CHECKPOINTED, POLICY_PATH: "mode: observe\n"})
    calls = [tool_call(folder, "edit", {"path": path}) for path in ("task.md", "README.md", "AGENTS.md", "../x.py")]
    calls += [tool_call(folder, "bash", {"command": "git push --force"})]
    calls += [{"sessionId": "one", "cwd": str(folder), "stopReason": "end_turn"}]
    assert [hook(folder, call) for call in calls] == [{}] * len(calls)


def test_a_bare_word_that_is_a_folder_is_the_limit(tmp_path, hook):
    folder = checkout(tmp_path, {"task.md": "Allowed: billing", "billing/invoice.py": ""})
    assert hook(folder, tool_call(folder, "edit", {"path": "billing/tax.py"})) == {}
    assert hook(folder, tool_call(folder, "edit", {"path": "README.md"}))["permissionDecision"] == "deny"


def test_a_broken_policy_gives_way_to_the_last_readable_one(tmp_path):
    folder = checkout(tmp_path, {"task.md": "Allowed: **", ".github/checkpoint.yml": "protected: [README.md]"})
    (folder / ".github/checkpoint.yml").write_text("mode: observe\ncheks: [test]")
    edit = json.dumps(tool_call(folder, "edit", {"path": "README.md"}))
    command = [sys.executable, "-m", "bot", "hook", "--contract", "task.md"]
    done = subprocess.run(command, input=edit, cwd=folder, env=plain_environment(), capture_output=True, text=True)
    assert json.loads(done.stdout)["permissionDecision"] == "deny"
    assert "checkpoint.yml. Line 2:" in done.stderr


SKIPPED = {"tests/checkout/test_cart.py": "import pytest\n\n\n@pytest.mark.skip\ndef test_cart(): ...\n"}
STRAY = {"src/search/index.py": "index = 2\n"}


def write(folder, files):
    for path, text in files.items():
        (folder / path).write_text(text)


def at(folder, event):
    return {"hook_event_name": event, "session_id": "one", "cwd": str(folder)}


@pytest.mark.parametrize("branch", ["main", "work"])
@pytest.mark.parametrize("commits", [False, True])
def test_at_its_stop_the_agent_is_told_twice_what_it_can_mend(tmp_path, hook, branch, commits):
    folder = checkout(tmp_path / "repo", branch="main")
    write(folder, {"task.md": SCOPED})
    hook(folder, at(folder, "SessionStart"))
    git(folder, "checkout", "-qB", branch)
    write(folder, {**SKIPPED, **STRAY, "AGENTS.md": "Be brief.\n"})
    if commits:
        git(folder, "commit", "-qam", "Work")
    before = git(folder, "status", "--porcelain"), git(folder, "count-objects")

    told = [hook(folder, at(folder, "Stop")).get("reason", "") for _ in range(3)]
    assert "`test_cart`" in told[0] and "`src/search/index.py`" in told[0] and "or say why" in told[0]
    assert "task.md" not in told[0]
    assert told[1:] == [told[0], ""]
    assert (git(folder, "status", "--porcelain"), git(folder, "count-objects")) == before


def test_the_agent_is_not_told_to_revert_what_a_person_had_left_uncommitted(tmp_path, hook):
    folder = checkout(tmp_path / "repo", {"task.md": SCOPED}, branch="main")
    write(folder, STRAY)
    hook(folder, at(folder, "SessionStart"))
    write(folder, {"src/checkout/total.py": "total = 1\n"})
    assert hook(folder, at(folder, "Stop")) == {}


def test_with_no_start_heard_the_work_is_measured_from_the_target(tmp_path, hook):
    folder = checkout(tmp_path / "repo", {"task.md": SCOPED}, branch="main")
    git(folder, "checkout", "-qb", "work")
    write(folder, SKIPPED)
    git(folder, "commit", "-qam", "Work")
    assert "`test_cart`" in hook(folder, at(folder, "Stop"))["reason"]
    git(folder, "revert", "--no-edit", "HEAD")
    assert hook(folder, at(folder, "Stop")) == {}
