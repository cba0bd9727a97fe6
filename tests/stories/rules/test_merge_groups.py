"""A merge group is a commit of its own, and is held to the terms of every pull request in it."""

import pytest

from tests.world import FIX, SCOPED, contract

ELSEWHERE = {"src/search/index.py": "index = 2\n"}


async def test_a_merge_group_of_peoples_work_passes_at_once(world):
    world.repo.enable_merge_queue()
    group = await world.repo.enqueue(await world.repo.open_pull(FIX))
    assert await group.can_merge()


@pytest.mark.parametrize("agent_is_first", [pytest.param(True, marks=pytest.mark.long), False])
async def test_a_merge_group_with_an_agents_work_needs_its_own_ci(world, agent_is_first):
    world.repo.enable_merge_queue()
    pr, persons = await world.green(SCOPED), await world.repo.open_pull(ELSEWHERE)
    await world.repo.push({"docs/a.md": "a\n"})
    assert await pr.can_merge(), "the queue tests the combination"

    group = await world.repo.enqueue(*([pr, persons] if agent_is_first else [persons, pr]))
    assert not await group.can_merge()
    await group.ci_passes()
    assert await group.can_merge()
    await pr.comment("/checkpoint reject Not this week")
    assert not await group.can_merge()


@pytest.mark.long
async def test_a_merge_group_that_no_workflow_runs_on_says_so(world):
    world.repo.enable_merge_queue()
    group = await world.repo.enqueue(await world.green())
    await world.wait(minutes=3)
    assert not await group.can_merge()
    assert "add `merge_group`" in group.check.summary


async def test_the_agents_own_list_of_checks_does_not_relax_a_merge_group(world):
    world.repo.enable_merge_queue()
    pr = await world.agent_finishes(summary=contract("checks: [lint]"))
    await pr.ci_passes("test", "lint")
    group = await world.repo.enqueue(pr)
    await group.ci({"test": "failure", "lint": "success"})
    assert not await group.can_merge()


async def test_one_members_named_checks_excuse_no_other_member(world):
    world.repo.enable_merge_queue()
    plain = await world.green()
    docs = await world.agent_finishes(contract("checks: [lint]", allowed="[docs/**]"), {"docs/a.md": "a\n"})
    await docs.ci_passes("lint", "test")
    group = await world.repo.enqueue(plain, docs)
    await group.ci({"lint": "success", "test": "failure"})
    assert not await group.can_merge()
    assert "test failed" in group.check.title


async def test_a_group_follows_a_member_that_becomes_gated(world):
    world.repo.enable_merge_queue()
    pr = await world.repo.open_pull(FIX)
    await pr.ci_passes()
    group = await world.repo.enqueue(pr)
    await pr.label("agent-task")
    await group.ci_fails()
    assert not await group.can_merge()
