"""When no verdict can be reached, nothing that rested on the last one stays green, and nothing stays stuck."""

import logging

import pytest

from tests.world import FIX, SCOPED

OUTSIDE = {"src/search/index.py": "index = 2\n"}


async def test_a_fault_in_judging_withdraws_green(world, monkeypatch, caplog):
    pr = await world.green()
    with monkeypatch.context() as broken, caplog.at_level(logging.CRITICAL):
        broken.setattr("bot.gate.reconcile.evaluate", lambda case: 1 / 0)
        await pr.comment("/checkpoint reject No")
        assert not await pr.can_merge()
        assert "Checkpoint itself failed" in pr.check.summary
    await world.wait(seconds=5)
    assert pr.check.conclusion == "failure"


async def test_a_held_pull_request_takes_its_merge_group_with_it(world):
    world.repo.enable_merge_queue()
    pr = await world.green(SCOPED)
    group = await world.repo.enqueue(pr)
    await group.ci_passes()
    assert await group.can_merge()
    world.github.faults.fail("GET", "/timeline", times=None)
    await pr.comment("/checkpoint reject No")
    assert not await group.can_merge()


async def test_a_commit_that_the_agent_has_left_is_released_even_if_that_look_failed(world):
    pr = await world.agent_finishes(SCOPED, OUTSIDE)
    copy = await world.repo.open_pull(head_sha=pr.head, by="lee")
    world.github.faults.fail("GET", "/timeline")
    await pr.agent_pushes(FIX)
    assert await copy.can_merge()


async def test_a_rejection_from_before_a_reinstall_is_obeyed_after_it(world):
    pr = await world.green(SCOPED)
    async with world.github.together():
        await pr.comment("/checkpoint reject No")
        await world.github.uninstall(world.repo.installation)
    await world.wait(minutes=1)
    await world.github.install(world.repo)
    for _ in range(2):
        await world.wait(minutes=10)
    assert pr.check.conclusion == "failure"


async def test_a_comment_with_half_a_surrogate_pair_is_still_heard(world):
    pr = await world.green()
    await pr.comment("/checkpoint reject No \ud83d")
    assert world.github.hooks.failed == []
    assert pr.check.conclusion == "failure"


async def test_a_stale_read_of_the_head_is_not_waited_out_with_the_old_heads_ci(world):
    pr = await world.agent_finishes()
    await pr.start_workflow()
    world.github.faults.stale(f"/pulls/{pr.number}$")
    await pr.agent_pushes(OUTSIDE)
    assert pr.check is None
    await world.wait(seconds=20)
    assert pr.check is not None


@pytest.mark.long
async def test_a_read_that_fails_after_a_merge_leaves_the_check_green(world):
    pr = await world.green()
    world.github.faults.fail("GET", "/reviews", times=3)
    await pr.merge()
    for _ in range(3):
        await world.wait(minutes=1)
    assert "Accepted and merged" in pr.bot_comment
    assert pr.check.conclusion == "success"
