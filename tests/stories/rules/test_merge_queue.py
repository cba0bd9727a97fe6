"""A branch with a merge queue: skipped checks in its groups, and pull requests that may lag behind it."""

import pytest

from tests.world import FIX, SCOPED, headline, pastes

pytestmark = pytest.mark.long


async def test_a_group_has_a_way_past_a_required_check_that_is_for_pull_requests_only(world):
    world.repo.enable_merge_queue()
    world.repo.require_checks("test", "title")
    pr = await world.agent_finishes()
    await pr.ci_passes("test", "title")
    group = await world.repo.enqueue(pr)
    await group.ci({"test": "success", "title": "skipped"})
    await world.wait(minutes=3)
    assert not await group.can_merge()
    assert "list just the tests under `checks`" in group.check.summary

    await world.set_policy("checks: [test]")
    group = await world.repo.enqueue(pr)
    await group.ci({"test": "success", "title": "skipped"})
    assert await group.can_merge()


@pytest.mark.parametrize(
    ("results", "passes"),
    [
        ({"lint": "success", "test": "skipped"}, True),
        ({"lint": "skipped", "test": "success"}, False),
        ({"lint": "success", "test": "failure"}, False),
    ],
)
async def test_approve_ci_excuses_a_group_only_what_did_not_run_before(world, results, passes):
    world.repo.enable_merge_queue()
    world.repo.require_checks("lint", "test")
    pr = await world.agent_finishes(files={"README.md": "# The shop\n"})
    await pr.mark_ready()
    await pr.ci({"lint": "success", "test": "skipped"})
    await world.wait(minutes=3)
    await pr.comment(pastes(pr.bot_comment)[0])
    group = await world.repo.enqueue(pr)
    await group.ci(results)
    await world.wait(minutes=3)
    assert (group.check.conclusion == "success") == passes


async def test_green_that_rested_on_the_queue_goes_with_it(world):
    world.repo.enable_merge_queue()
    pr = await world.green(SCOPED)
    await world.repo.push({"docs/a.md": "a\n"})
    await world.wait(minutes=1)
    world.repo.state.protection["main"].merge_queue = False
    await world.wait(minutes=10)
    assert not await pr.can_merge()


async def test_a_stacked_pull_request_follows_the_merge_of_its_parent(world):
    world.repo.enable_merge_queue()
    parent = await world.repo.open_pull({"src/search/index.py": "index = 2\n"})
    pr = await world.repo.agent_opens(await world.dispatch(SCOPED), start=parent.head)
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes()
    await world.repo.push({"docs/a.md": "a\n"})
    await world.wait(minutes=1)
    assert "outside scope" in headline(pr)
    await (await world.repo.enqueue(parent)).merge()
    assert await pr.can_merge()
