"""No way past one block sheds the rest of a contract."""

import pytest

from tests.world import FIX, SCOPED, contract, headline, pastes, receipt

pytestmark = pytest.mark.long
STRAY = {**FIX, "src/search/index.py": "index = 2\n"}


def prompted(*lines):
    quoted = "".join(f"> {line}\n" for line in ("Round the totals.", *lines))
    marker = "<!-- START COPILOT ORIGINAL PROMPT -->"
    return f"Working on it.\n\n{marker}\n\n<details>\n\n<summary>Original prompt</summary>\n\n{quoted}\n</details>\n"


@pytest.mark.parametrize("source", ["prompt", "lost_assignment"])
async def test_setting_aside_the_agents_broken_block_keeps_the_tasks_scope(world, source):
    if source == "prompt":
        pr = await world.repo.agent_opens(body=prompted("Allowed: src/checkout/**"))
    else:
        world.github.hooks.lose("issues")
        pr = await world.agent_starts(SCOPED)
    await pr.agent_pushes(STRAY)
    await pr.agent_finishes(contract("no_such_key: 1"))
    await pr.ci_passes()
    assert "set that text aside" in pr.bot_comment and "outside scope" in pr.bot_comment
    await pr.comment(pastes(pr.bot_comment)[0])
    assert headline(pr).endswith("Blocked: 1 file outside scope")
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge(), pr.bot_comment


@pytest.mark.parametrize("term", ["Base: 0123456789", "Target branch: release", "Repository: acme/other"])
async def test_dropping_one_term_keeps_the_others(world, term):
    pr = await world.repo.agent_opens(body=prompted(term, "Allowed: src/checkout/**"))
    await pr.agent_pushes(STRAY)
    await pr.agent_finishes()
    await pr.ci_passes()
    assert "drop that term" in pr.bot_comment and "outside scope" in pr.bot_comment
    await pr.comment(next(text for text in pastes(pr.bot_comment) if "approve contract" in text))
    assert headline(pr).endswith("Blocked: 1 file outside scope")
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge(), pr.bot_comment


@pytest.mark.parametrize("first_is", ["closed_before", "closed_after", "left_open"])
async def test_a_second_try_that_names_no_issue_keeps_its_contract(world, first_is):
    first = await world.agent_finishes(SCOPED)
    if first_is == "left_open":
        await first.comment("/checkpoint reject wrong approach")
    if first_is == "closed_before":
        await first.close()
    await world.wait(minutes=5)
    await world.issue.unassign()
    await world.issue.assign()
    await world.wait(minutes=1)
    second = await world.repo.agent_opens()
    if first_is == "closed_after":
        await first.close()
    await second.agent_pushes(STRAY)
    await second.agent_finishes()
    await second.ci_passes()
    assert "which task is this?" in headline(second)


async def test_an_edit_that_drops_the_contract_is_shown(world):
    pr = await world.agent_finishes(SCOPED, STRAY)
    await pr.ci_passes()
    await world.issue.edit("Totals are off by a cent, in euros too.")
    assert "changed the contract" in pr.bot_comment


async def test_a_receiver_who_may_not_accept_has_a_way_forward(world):
    await world.set_policy("self_accept: false")
    pr = await world.agent_finishes(SCOPED + "Task class: customer_path\nReceiver: @maya\n", summary=receipt)
    await pr.ci_passes()
    assert "that must be an admin" in pr.bot_comment
    await pr.comment(pastes(pr.bot_comment)[0], by="adam")
    assert await pr.can_merge()
