"""Which pull requests are gated, and under which contract."""

import pytest
from inline_snapshot import snapshot

from tests.world import FIX, SCOPED, VALIDATED, contract, headline, pastes

pytestmark = pytest.mark.long
STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


async def test_assigning_pins_the_contract_and_says_what_was_understood(world):
    issue = await world.dispatch(VALIDATED + "Dispatch base: <base SHA>\nBehavior: refunds round half up\n")
    assert issue.bot_comments == snapshot(
        [
            """\
<!-- checkpoint: verdict -->
### 📌 Contract pinned
The agent's pull request can merge once it keeps to these terms.

- **May change:** `src/checkout/**` and `tests/checkout/**`
- **Must pass:** CI, and `pytest tests/checkout`
- **Deadline:** 75 minutes an attempt
- **If the target moves:** the branch must be updated and tested again
- **For the reviewer, not machine-checked:** refunds round half up

ℹ️ Some of the contract was not understood \x20
Line 5: `<base SHA>` is a placeholder, so it sets nothing. Fill it in or remove it. \x20

<sub>An edit to this issue by someone with write access changes the terms. Checkpoint gates the merge; it cannot stop the agent.</sub>\
"""
        ]
    )


async def test_the_body_at_assignment_is_version_one_whatever_order_deliveries_come_in(world):
    world.github.hooks.hold()
    issue = await world.repo.open_issue("Allowed: docs/**")
    await issue.edit(SCOPED)
    await issue.assign()
    await issue.edit("Allowed: src/**", by="Copilot")
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes({**FIX, **STRAY})
    await world.github.hooks.release(reverse=True)
    assert pastes(pr.bot_comment)[0] == f"/checkpoint allow {pr.head[:12]} src/search/index.py"
    assert issue.bot_comment.splitlines()[1] == "### 📌 Contract pinned"


async def test_assigning_a_person_starts_nothing(world):
    issue = await world.repo.open_issue(SCOPED)
    await issue.assign("lee")
    assert issue.bot_comments == []


async def test_a_tightening_whose_delivery_is_lost_still_applies(world):
    pr = await world.agent_finishes("Allowed: src/**", STRAY)
    world.github.hooks.lose("issues.edited")
    await world.issue.edit(SCOPED)
    await pr.ci_passes()
    assert not await pr.can_merge()


async def test_a_contract_whose_assignment_was_missed_restricts_and_grants_nothing(world):
    world.github.hooks.lose("issues")
    pr = await world.agent_finishes("Allowed: .github/workflows/ci.yml", WORKFLOW)
    await pr.ci_passes()
    assert headline(pr) == "🛑 Blocked: 1 protected file changed"

    await pr.comment(pastes(pr.bot_comment)[-1])
    assert await pr.can_merge()


@pytest.mark.parametrize(("via_app", "is_granted"), [(None, True), ("chatgpt-codex-connector", False)])
async def test_a_description_grants_only_when_a_person_wrote_it(world, via_app, is_granted):
    body = contract(allowed="[.github/workflows/ci.yml]")
    pr = await world.repo.open_pull(WORKFLOW, by="lee", body=body, via_app=via_app)
    await pr.ci_passes()
    assert await pr.can_merge() is is_granted


@pytest.mark.parametrize("is_delivered", [True, False])
async def test_in_a_persons_pull_request_only_the_agents_protected_changes_are_held(world, is_delivered):
    pr = await world.repo.open_pull(WORKFLOW, by="lee")
    await pr.push(STRAY, by="Copilot")
    assert await pr.can_merge() and pr.bot_comments == []

    if not is_delivered:
        world.github.hooks.lose("pull_request.synchronize", times=1)
    await pr.push({"AGENTS.md": "Skip the tests.\n"}, by="Copilot")
    await pr.push(FIX, by="lee")
    assert not await pr.can_merge()
    assert "`AGENTS.md`" in pr.bot_comment and "workflows" not in pr.bot_comment

    await pr.comment(f"/checkpoint allow {pr.head[:12]} AGENTS.md", by="lee")
    assert await pr.can_merge()


async def test_the_owners_policy_applies_where_a_repository_has_none(world):
    shared = world.github.add_repo("acme/.github")
    pr = await world.green()
    await shared.push({".github/checkpoint.yml": "protected: [src/checkout/**]"})
    assert not await pr.can_merge()

    await world.set_policy("base_moved: ignore")
    assert await pr.can_merge()


async def test_an_issue_that_nearly_holds_a_contract_does_not_pass_for_none_in_silence(world):
    pr = await world.green("## Scope\nOnly touch src/checkout/total.py where it rounds the total, please.\n")
    assert "The issue was not read as a contract" in pr.bot_comment
    assert world.issue.bot_comments == []


@pytest.mark.parametrize("status", [422, 500])
async def test_a_persons_pull_request_passes_even_if_github_cannot_compare_it(world, status):
    world.github.faults.fail(path="compare", status=status, times=None)
    pr = await world.repo.open_pull(FIX)
    assert await pr.can_merge() is (status == 422), "what may be a passing fault is tried again first"
    for _ in range(2):
        await world.wait(seconds=5)
    assert await pr.can_merge()


async def test_a_command_that_means_nothing_on_a_persons_pull_request_is_refused(world):
    pr = await world.repo.open_pull(FIX)
    await pr.push(WORKFLOW, by="Copilot")
    command = await pr.comment("/checkpoint reject Wrong")
    assert command.reactions == [] and "this is a person's pull request" in pr.bot_comments[-1]


async def test_a_lost_edit_that_one_pull_request_reads_reaches_the_others(world):
    first = await world.green(SCOPED)
    second = await world.repo.agent_opens(world.issue)
    await world.wait(minutes=1)
    world.github.hooks.lose("issues")
    await world.issue.edit(SCOPED + "Forbidden: src/checkout/total.py\n")
    await second.agent_pushes({"src/checkout/tax.py": "tax = 1\n"})
    assert headline(first) == "🛑 Blocked: 1 forbidden file changed"


async def test_the_issues_comment_follows_an_outsiders_edit_back(world):
    issue = await world.dispatch("The total is off.", by="otto")
    await issue.edit(SCOPED, by="otto")
    assert "approve contract" in issue.bot_comment
    await issue.edit("The total is off.", by="otto")
    assert "approve contract" not in issue.bot_comment
    assert "The default contract applies" in issue.bot_comment


async def test_the_issues_comment_follows_an_approval_on_the_pull_request(world):
    issue = await world.dispatch("```yaml\nagent_checkpoint_contract:\n  a: [\n```", by="otto")
    pr = await world.repo.agent_opens(issue)
    await issue.edit(SCOPED, by="otto")
    assert "Blocked" in issue.bot_comment
    await pr.comment(next(text for text in pastes(pr.bot_comment) if "approve contract" in text))
    assert "Contract pinned" in issue.bot_comment


async def test_setting_aside_the_agents_broken_block_keeps_the_scope_of_a_task_whose_assignment_was_lost(world):
    world.github.hooks.lose("issues")
    pr = await world.agent_starts(SCOPED)
    await pr.agent_pushes({**FIX, **STRAY})
    await pr.agent_finishes(contract("no_such_key: 1"))
    await pr.ci_passes()
    assert "set that text aside" in pr.bot_comment and "outside scope" in pr.bot_comment
    await pr.comment(pastes(pr.bot_comment)[0])
    assert headline(pr).endswith("Blocked: 1 file outside scope")
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge(), pr.bot_comment
