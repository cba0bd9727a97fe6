"""A plan forecasts the work. What lies beyond it is for the reviewer, and blocks nothing."""

import pytest

from tests.agent import Agent
from tests.world import FIX, headline

PLAN = "Totals are off.\n\n## Files to modify\n- `total.py`\n"
STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


async def test_a_bare_word_that_is_a_folder_is_the_limit_for_a_change_wholly_outside_it(world):
    await world.repo.push({"billing/invoice.py": "x = 1\n"})
    pr = await world.agent_starts("Allowed: billing")
    agent = await Agent.on(world, pr)
    assert await agent.denial("billing/tax.py") is None
    assert "billing/" in await agent.denial("src/search/index.py")

    await pr.agent_pushes({**STRAY, "vendor/billing/a.py": "x = 1\n"})
    await pr.agent_finishes()
    await pr.ci_passes()
    await pr.review("approved", by="lee")
    assert "2 files outside scope" in headline(pr)
    assert not await pr.can_merge()


@pytest.mark.long
async def test_a_change_on_the_target_inside_such_a_folder_is_an_overlap(world):
    await world.set_policy("base_moved: overlap")
    await world.repo.push({"billing/invoice.py": "x = 1\n"})
    pr = await world.green("Allowed: billing", {"billing/tax.py": "x = 1\n"})
    await world.repo.push({"billing/invoice.py": "x = 2\n"})
    assert "billing/invoice.py" in pr.bot_comment
    assert not await pr.can_merge()


@pytest.mark.long
async def test_the_hook_and_the_tools_let_an_edit_beyond_a_plan_through(world):
    agent = await Agent.on(world, await world.agent_starts(PLAN + "\nDo not touch: src/auth/\n"))
    assert "total.py" in await agent.call("get_task")
    assert await agent.denial(*STRAY) is None
    assert (await agent.call("check_action", paths=[*STRAY])).startswith("Nothing")
    assert "already in scope" in await agent.call("request_scope", paths=[*STRAY], reason="It rounds too")
    assert await agent.denial("src/auth/session.py")
    assert (await agent.call("check_action", paths=[*WORKFLOW])).startswith("Nothing")  # it is only a review item
    assert (await agent.call("check_action", paths=[".github/checkpoint.yml"])).startswith("No.")


async def test_the_hook_and_the_tools_keep_to_a_plan_that_policy_makes_a_limit(world):
    await world.set_policy("plans: limit\n")
    agent = await Agent.on(world, await world.agent_starts(PLAN))
    assert await agent.denial(*FIX) is None
    assert await agent.denial(*STRAY)
    assert (await agent.call("check_action", paths=[*STRAY])).startswith("No.")
