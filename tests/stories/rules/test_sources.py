"""Where a task came from."""

import pytest

from tests.world import FIX, pastes

pytestmark = pytest.mark.long


async def finished(pr, files=FIX):
    await pr.agent_pushes(files)
    await pr.agent_finishes()
    await pr.ci_passes()
    return pr


async def test_a_task_from_linear_keeps_the_contract_in_its_prompt(world):
    await world.set_policy("sources: [linear_issue]")
    pr = await world.repo.agent_opens(prompt="Round it.\n\nAllowed: src/checkout/\\*\\*")
    assert "may not start" not in (pr.bot_comment or "")
    await pr.linear_links("ENG-7", "Round it.")
    await finished(pr)
    assert await pr.can_merge() and "Allowed" not in pr.body
    assert "[ENG-7](https://linear.app/acme/issue/ENG-7)" in pr.check.summary
    await world.another_run(pr, {"src/search/index.py": "x = 1\n"})
    await pr.ci_passes()
    assert not await pr.can_merge() and "src/search/index.py" in pr.bot_comment


async def test_an_automation_is_known_by_its_app(world):
    await world.set_policy("sources: [automation]")
    assert await (await finished(await world.repo.automation_opens())).can_merge()
    assert not await (await finished(await world.repo.agent_opens(prompt="Go."), {"a.py": "a = 1\n"})).can_merge()


async def test_two_pull_requests_for_one_linear_issue_are_duplicates(world):
    first = await finished(await world.repo.agent_opens(prompt="Round it."))
    second = await finished(await world.repo.agent_opens(prompt="Round it."), {"a.py": "a = 1\n"})
    for pr in (second, first):
        await pr.linear_links("ENG-7")
    assert await first.can_merge() and not await second.can_merge()
    await second.comment(pastes(second.bot_comment)[0])
    assert await second.can_merge(), second.bot_comment
