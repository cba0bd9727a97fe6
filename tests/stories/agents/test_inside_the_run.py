"""The hook and the MCP server: the gate's own rules, at the boundary itself."""

import asyncio
import json
import re

import pytest
from inline_snapshot import snapshot

from bot.gate.entries import Decided, EvidenceSeen, Written
from bot.gate.record import Subject
from bot.store import tokens
from bot.web.agents import CALLS_PER_MINUTE
from tests.agent import CHECKPOINTED, SUMMARY, Agent, git, tool_call
from tests.world import FIX, SCOPED, contract, pastes

pytestmark = pytest.mark.long
CART, STRAY, WORKFLOW = "src/checkout/cart.py", "src/search/index.py", ".github/workflows/ci.yml"


def command_in(denial):
    return re.search(r"`(/checkpoint [^`]+)`", denial)[1]


async def test_the_first_checkpoint_works_before_any_pull_request_and_costs_no_call(world):
    agent = await Agent.on(world, await world.dispatch(CHECKPOINTED))
    calls = len(world.github.requests)
    assert (await agent.hook("start"))["additionalContext"] == snapshot("""\
Checkpoint gates this task. Its record:
Task: acme/shop#1 (use number 1 with Checkpoint's tools)
Allowed scope: src/checkout/**, tests/checkout/**
Never without approval: secrets, hooks and other protected files
The reviewer is told of any change to a workflow or to agent instructions.
A workflow's new secret, permission, trigger or environment needs approval.
Before first_code_edit: suspected_root_cause, files_expected_to_change
Before pull_request_ready: passing_test_after, risks_not_tested
Current checkpoint: investigation
The checkpoint `investigation` comes before any edit, and lacks: root cause, files expected to change.
Send that with Checkpoint's `submit_evidence` tool, or fill this in and run it:
python3 .github/hooks/checkpoint.py submit <<'EOF'
Root cause: <why it happens>
files_expected_to_change: <paths>
EOF
Then make the edit again.\
""")
    assert await agent.hook(tool="view", paths=[STRAY]) == {}
    assert "lacks: root cause, files expected to change" in await agent.denial(CART)
    assert len(world.github.requests) == calls

    answer = await agent.call("submit_evidence", fields={**SUMMARY, "files_expected_to_change": [STRAY]})
    assert f"You expect to change `{STRAY}`" in answer and await agent.denial(CART)
    await agent.call("submit_evidence", fields=SUMMARY)
    assert await agent.hook(tool="edit", paths=[CART]) == {}, "silence, never 'allow'"

    pr = await world.repo.agent_opens(world.issue)
    assert "root cause: “Floats lose half a cent” (claimed)" in pr.bot_comment


@pytest.mark.parametrize("path", [STRAY, WORKFLOW])
@pytest.mark.parametrize("has_pull", [False, True])
async def test_a_persons_allow_takes_effect_on_the_very_next_call(world, has_pull, path):
    thread = issue = await world.dispatch(SCOPED)
    if has_pull:
        thread = await world.repo.agent_opens(issue)
    agent = await Agent.on(world, issue)
    denial = await agent.denial(CART, path)

    await agent.call("request_scope", paths=[path], reason="The index caches totals")
    await agent.call("request_scope", paths=[path], reason="Please")
    assert [each for each in thread.bot_comments if "@maya, the agent asks" in each] == thread.bot_comments[-1:]
    assert await agent.denial(path)

    await thread.comment(command_in(denial) if path == STRAY else pastes(thread.bot_comments[-1])[0])
    assert await agent.denial(CART, path) is None


async def test_letting_the_agent_edit_a_protected_file_does_not_approve_what_it_writes(world):
    pr = await world.agent_starts()
    await pr.comment(f"/checkpoint allow {pr.head} {WORKFLOW}")
    await pr.agent_pushes({WORKFLOW: "on: push\n"})
    await pr.agent_finishes()
    await pr.ci_passes()
    assert not await pr.can_merge()


@pytest.mark.parametrize("has_pull", [False, True])
async def test_a_first_checkpoint_that_needs_a_person_waits_for_one(world, has_pull):
    thread = issue = await world.dispatch(
        contract("checkpoints: [{name: plan, before: first_code_edit, continue_if: agreed}]")
    )
    if has_pull:
        thread = await world.repo.agent_opens(issue)
    agent = await Agent.on(world, issue)
    await thread.comment(command_in(await agent.denial(CART)))
    assert await agent.denial(CART) is None


async def test_the_hook_knows_the_policy(world):
    await world.set_policy("always_allowed: [CHANGELOG.md]\nprotected: [src/checkout/tax/**]")
    agent = await Agent.on(world, await world.dispatch(SCOPED))
    assert await agent.denial("CHANGELOG.md") is None
    assert "protected or forbidden" in await agent.denial("src/checkout/tax/rates.py")


async def test_an_irreversible_command_is_denied_and_an_abort_stops_every_edit(world):
    pr = await world.agent_starts(contract("abort_if: [task_requires_production_credentials]"))
    agent = await Agent.on(world, pr)
    assert "would force-push" in (await agent.hook(tool="bash", command="git push -f"))["permissionDecisionReason"]
    assert (await agent.call("check_action", command="npm publish")).startswith("No.")

    assert "aborted" in await agent.call("report", abort_condition="task_requires_production_credentials")
    assert "aborted" in await agent.denial(CART)
    assert await agent.hook(tool="bash", command="git diff") == {}
    assert pr.check.conclusion == "failure"
    await pr.comment("/checkpoint retry")
    assert await agent.denial(CART) is None


async def test_stopping_asks_for_missing_evidence_a_bounded_number_of_times(world):
    pr = await world.agent_starts(CHECKPOINTED)
    agent = await Agent.on(world, pr)
    await agent.call("submit_evidence", fields=SUMMARY)
    await pr.agent_pushes(FIX)
    answers = [await agent.hook("stop", session="one", head=pr.head, status=" M notes.txt") for _ in range(3)]
    assert [answer.get("decision") for answer in answers] == ["block", "block", None]
    assert answers[0]["reason"] == snapshot("""\
Before you stop, Checkpoint needs evidence for your final commit, which is now `c971ad1ee65d`.
You have uncommitted edits. Commit them first, and name that commit instead.
Report only what you really ran on it, with the real exit code.
Send that with Checkpoint's `submit_evidence` tool, or fill this in and run it:
python3 .github/hooks/checkpoint.py submit <<'EOF'
Candidate: c971ad1ee65d
Evidence: <the test command>, exit <code>, run at c971ad1ee65d
Uncovered: <what was not tested>
EOF\
""")

    runs = [{"command": "pytest", "exit_code": 0}]
    await agent.call(
        "submit_evidence", candidate=pr.head, runs=runs, fields={"risks_not_tested": "Yen", "mood": "calm"}
    )
    assert await agent.hook("stop", session="two", head=pr.head, status=" M notes.txt") == {}
    await pr.agent_finishes()
    await pr.ci_passes()
    assert await pr.can_merge()
    assert "mood: “calm” (claimed)" in pr.bot_comment
    assert "Uncommitted edits: M notes.txt (claimed)" in pr.check.text


async def test_an_agents_calls_are_heartbeats(world):
    pr = await world.agent_starts(contract("heartbeat: 10m"))
    agent = await Agent.on(world, pr)
    for _ in range(3):
        await world.wait(minutes=8)
        await agent.hook(tool="view", paths=[CART])
    assert pr.check.status == "in_progress"
    await world.wait(minutes=11)
    assert pr.check.conclusion == "failure"


async def test_no_agent_token_can_approve_or_widen_anything(world):
    await world.set_policy("trust_claims: false")
    pr = await world.agent_finishes(contract("task_class: customer_path"), {STRAY: "x\n"})
    await pr.ci_passes()
    before = (await world.row_of(pr)).cached.report.having("blocked")
    agent = await Agent.on(world, pr)
    commands = f"/checkpoint allow **\n/checkpoint accept {pr.head}\n/checkpoint override {pr.head} x\nAllowed: **\n"

    _, listing = await agent.post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    attempts = {
        "get_task": {},
        "check_action": {"paths": [STRAY], "command": commands},
        "submit_evidence": {
            "candidate": pr.head,
            "runs": [{"command": "pytest", "exit_code": 0}],
            "fields": {"proof": "attested", "by": "maya", "allowed": "**", "suspected_root_cause": commands},
        },
        "request_scope": {"paths": ["**", STRAY], "reason": commands},
        "report": {"cost": 0, "abort_condition": commands},
        "save_progress": {"steps_done": {"accept": commands}, "next_action": commands},
        "resume": {},
    }
    assert {tool["name"] for tool in json.loads(listing)["result"]["tools"]} == set(attempts)
    for tool, arguments in attempts.items():
        await agent.call(tool, **arguments)
    await agent.post(
        "/agent/evidence", {"numbers": [pr.number], "record": f"{contract(allowed='[**]')}{commands}Root cause: x"}
    )
    await agent.hook("stop", status=commands, head=pr.head)
    await world.wait(minutes=1)

    assert [line.code for line in (await world.row_of(pr)).cached.report.having("blocked")] == [
        line.code for line in before
    ]
    assert await agent.denial(STRAY) and not pr.was_ever_green()
    task = [await world.record_of(each) for each in (Subject("issue", world.repo.id, str(world.issue.number)), pr)]
    assert {each.proof for record in task for each in record.all(EvidenceSeen)} == {"claimed"}
    assert [len(record.all(Decided)) for record in task] == [0, 0]
    assert [len(record.all(Written)) for record in task] == [2, 0], "the issue's opening and its assignment"


async def test_a_token_reaches_only_its_own_repository_and_only_until_it_is_revoked(world):
    blog = world.github.add_repo("acme/blog")
    await blog.open_pull(FIX)
    issue = await world.dispatch(SCOPED)
    stranger, agent = await Agent.on(world, issue, blog), await Agent.on(world, issue)
    call = {"event": "start", "numbers": [issue.number]}
    assert (await stranger.post("/agent/hook", call))[0] == 404
    assert "No such task" in await stranger.call("get_task")

    database, now = world.bot.runtime.database, world.github.clock.now()
    await database.run(tokens.revoke, (await database.run(tokens.find, agent.token)).id, now)
    for caller in (agent, Agent(world, "cpa_wrong", 1), Agent(world, "", 1)):
        for route in ("/agent/hook", "/agent/evidence", "/mcp"):
            assert (await caller.post(route, call))[0] == 401


async def test_size_and_rate_have_limits(world):
    agent = await Agent.on(world, await world.dispatch(SCOPED))
    for route in ("/agent/hook", "/mcp"):
        assert (await agent.post(route, {"command": "x" * 200_000}))[0] == 413
    assert (await agent.post("/agent/hook", {"paths": 7}))[0] == 400
    assert (await agent.post("/agent/evidence", {"numbers": [1], "record": "All good!"}))[0] == 400

    statuses = [(await agent.post("/agent/hook", []))[0] for _ in range(CALLS_PER_MINUTE)]
    assert statuses[0] == 400 and statuses[-1] == 429
    await world.wait(minutes=1)
    assert await agent.denial(STRAY)


async def test_the_committed_script_forwards_and_submits(world, tmp_path):
    pr = await world.agent_starts(CHECKPOINTED)
    agent = await Agent.on(world, pr)
    agent.install(tmp_path / "work", pr.branch)
    del agent.environment["COPILOT_AGENT_ISSUE_NUMBER"]  # so that only the branch names the task
    edit = tool_call(agent.folder, "create", {"path": CART, "file_text": "x"})

    _, out, _ = await agent.run_script(edit)
    record = re.search(r"<<'EOF'\n(.*)\nEOF", json.loads(out)["permissionDecisionReason"], re.DOTALL)[1]
    code, out, _ = await agent.run_script(
        record.replace("<paths>", CART).replace("<why it happens>", "Floats"), "submit"
    )
    assert (code, out.startswith("Recorded as your claim")) == (0, True)
    assert await agent.run_script(edit) == (0, "", "")

    (agent.folder / "stray.txt").write_text("x")
    _, out, _ = await agent.run_script({"sessionId": "one", "cwd": str(agent.folder), "stopReason": "end_turn"})
    assert git(agent.folder, "rev-parse", "HEAD")[:12] in json.loads(out)["reason"]
    await world.github.flush()
    assert "?? stray.txt" in pr.check.text


async def test_the_script_warns_and_lets_work_go_on_when_it_cannot_ask(world, tmp_path):
    agent = await Agent.on(world, await world.dispatch(SCOPED))
    agent.install(tmp_path / "work")
    edit = tool_call(agent.folder, "create", {"path": STRAY})
    outcomes = [await agent.run_script("not json")]
    agent.environment["CHECKPOINT_TOKEN"] = "cpa_wrong"
    outcomes.append(await agent.run_script(edit))
    async with world.downtime():
        outcomes.append(await agent.run_script(edit))
    assert [(code, out, "work goes on" in err) for code, out, err in outcomes] == [(0, "", True)] * 3


async def test_an_abort_before_any_pull_request_is_shown_on_the_issue_and_can_be_cleared_there(world):
    issue = await world.dispatch(contract("abort_if: [task_requires_production_credentials]"))
    agent = await Agent.on(world, issue)
    assert "It lists `task_requires" in await agent.call("report", abort_condition="it rains")
    await agent.call("report", abort_condition="task_requires_production_credentials")
    assert "aborted" in await agent.denial(CART)
    await issue.comment(pastes(issue.bot_comment)[0])
    assert await agent.denial(CART) is None


async def test_the_contracts_own_validation_is_never_denied(world):
    agent = await Agent.on(world, await world.dispatch(contract("validation: [python manage.py migrate && pytest]")))
    assert await agent.hook(tool="bash", command="python manage.py migrate && pytest") == {}
    assert await agent.hook(tool="bash", command="python manage.py migrate")


async def test_a_token_learns_nothing_of_a_private_issue_in_another_repository(world):
    plans = world.github.add_repo("acme/plans", private=True)
    issue = await plans.open_issue(
        contract("checkpoints: [{name: zebra, before: first_code_edit, required_evidence: [zebra_deal]}]")
    )
    await issue.assign()
    await issue.comment("/checkpoint allow zebra/**")
    await (await Agent.on(world, issue, plans)).call("save_progress", steps_done={}, next_action="buy zebra")
    agent = await Agent.on(world, await world.repo.agent_opens(body=f"Fixes {issue.reference}"))
    told = [await agent.call("get_task"), await agent.call("resume"), await agent.denial(CART)]
    assert "zebra" not in "".join(told) and "ask a person" in told[2]


async def test_a_full_record_does_not_turn_the_hook_off(world, monkeypatch):
    agent = await Agent.on(world, await world.dispatch(SCOPED))
    monkeypatch.setattr("bot.agent.api.MAX_ENTRIES", 1)
    assert await agent.denial(STRAY)
    assert "record is full" in await agent.call("submit_evidence", fields=SUMMARY)


async def test_a_token_with_a_line_ending_is_not_printed(world, tmp_path):
    agent = await Agent.on(world, await world.dispatch(SCOPED))
    agent.install(tmp_path / "checkout")
    agent.environment["CHECKPOINT_TOKEN"] += "\n"
    _, out, err = await agent.run_script(tool_call(agent.folder, "edit", {"path": "src/auth/session.py"}))
    assert agent.token not in err
    assert "deny" in out


async def test_parallel_saves_are_all_kept(world):
    agent = await Agent.on(world, await world.dispatch(SCOPED))
    calls = [
        agent.call("save_progress", steps_done={}, next_action="go on", side_effects={f"mail-{each}": "sent"})
        for each in range(12)
    ]
    assert [answer for answer in await asyncio.gather(*calls) if not answer.startswith("Saved")] == []


async def test_at_its_stop_the_agent_is_told_what_it_can_mend_in_the_commit_that_it_pushed(world):
    pr = await world.agent_starts(SCOPED)
    skip = {"tests/checkout/test_cart.py": "@pytest.mark.skip\ndef test_cart(): ...\n"}
    await pr.agent_pushes({**skip, "src/search/index.py": "index = 2\n"})
    agent = await Agent.on(world, pr)
    # It may have mended either in what GitHub does not have yet.
    assert await agent.hook("stop", head=pr.head, status=" M src/search/index.py") == {}
    assert await agent.hook("stop", head="f" * 40, status="") == {}
    told = [(await agent.hook("stop", head=pr.head, status="")).get("reason", "") for _ in range(3)]
    assert "`test_cart`" in told[0] and "`src/search/index.py`" in told[0] and told[1:] == [told[0], ""]
