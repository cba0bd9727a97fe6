"""Submodules, stacks, partner agents and other things that only some repositories have."""

import pytest

from bot.sandbox import Submodule
from tests.world import FIX, contract, headline, pastes

pytestmark = pytest.mark.long


async def moves_the_submodule(world, body, more=None):
    await world.repo.push({"vendor/lib": Submodule("a" * 40)})
    pr = await world.agent_finishes(body, {**(more or {}), "vendor/lib": Submodule("b" * 40)})
    await pr.ci_passes()
    return pr


@pytest.mark.parametrize("others", [0, 300])
async def test_moving_a_submodule_changes_what_is_forbidden_inside_it(world, others):
    pr = await moves_the_submodule(world, "Forbidden: vendor/lib/crypto/**", {f"a/{n}.py": "" for n in range(others)})
    assert not await pr.can_merge()
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge(), pr.bot_comment


@pytest.mark.parametrize(("allowed", "passes"), [("vendor/lib/**", True), ("vendor/lib/src/**", False)])
async def test_a_submodule_may_move_if_all_of_it_is_allowed(world, allowed, passes):
    pr = await moves_the_submodule(world, f"Allowed: {allowed}")
    assert await pr.can_merge() == passes, pr.bot_comment


async def test_a_stacked_pull_request_is_judged_by_the_rules_of_its_stacks_base(world):
    world.repo.require_checks("lint")
    bottom = await world.repo.open_pull({"docs/a.md": "a\n"})
    top = await world.repo.agent_opens(await world.dispatch(contract("target: main")), base=bottom.branch)
    await top.agent_pushes(FIX)
    await top.agent_finishes()
    await top.ci_passes()
    await world.repo.stack(bottom, top)
    await world.wait(minutes=20)
    assert "lint" in top.bot_comment and top.check.conclusion != "success"
    await top.ci_passes("lint")
    assert await top.can_merge(), top.bot_comment


async def test_a_repository_without_pull_requests_is_still_swept(world):
    world.repo.turn_off_pull_requests()
    world.github.hooks.lose()
    issue = await world.dispatch("Allowed: src/**")
    await world.wait(minutes=15)
    assert "src/**" in issue.bot_comment


async def test_a_review_with_no_time_counts(world):
    pr = await world.agent_finishes("Files to modify: src/checkout/cart.py")
    await pr.ci_passes()
    await world.wait(minutes=1)
    assert not await pr.can_merge()
    await pr.review(dated=False)
    assert await pr.can_merge(), headline(pr)


@pytest.mark.parametrize("status", [0, 302, 502])
async def test_a_delivery_is_asked_for_again_however_it_failed(world, status):
    pr = await world.agent_finishes("Files to modify: src/checkout/cart.py")
    await pr.ci_passes()
    world.github.hooks.drop("pull_request_review", status=status)
    await pr.review()
    world.github.hooks.restore()
    assert not await pr.can_merge()
    await world.wait(minutes=11)
    assert await pr.can_merge(), headline(pr)
