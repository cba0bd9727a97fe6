"""An approval clears the review items that had been shown when it was given, and no others."""

from tests.world import FIX

TEST = "tests/checkout/test_total.py"
STRICT = "def test_rounds():\n    assert rounded(0.105, 2) == 0.11\n"
LOOSE = STRICT.replace("== 0.11", "is not None")


async def needs_another_review(pr):
    assert not await pr.can_merge()
    assert "new since lee approved" in pr.bot_comment
    assert any("new since the approval" in comment for comment in pr.bot_comments[1:])
    await pr.review(by="lee")
    assert await pr.can_merge()


async def test_one_given_while_the_bot_was_down_clears_nothing_that_it_had_yet_to_show(world):
    await world.repo.push({TEST: STRICT})
    pr = await world.agent_starts()
    async with world.downtime():
        await pr.agent_pushes(FIX | {TEST: LOOSE})
        await pr.agent_finishes()
        await pr.ci_passes()
        await pr.review(by="lee")
    await world.wait(minutes=15)
    await needs_another_review(pr)


async def test_an_approval_does_not_clear_an_item_that_github_refused_to_show(world):
    pr = await world.green()
    await world.wait(minutes=1)
    world.github.faults.fail("PATCH", "/issues/comments/", times=None)
    world.github.faults.fail("POST", "/check-runs", times=None)
    await pr.agent_pushes({"AGENTS.md": "Be brief.\n"})
    await pr.ci_passes()
    await pr.review()
    world.github.faults.clear()
    await world.wait(minutes=3)
    assert "AGENTS.md" in pr.bot_comment and not await pr.can_merge()
    await pr.review()
    assert await pr.can_merge()


async def test_an_item_is_shown_in_the_comment_even_if_github_takes_no_check(world):
    pr = await world.green()
    await world.wait(minutes=1)
    world.github.faults.fail("POST", "/check-runs", times=None)
    await pr.agent_pushes({"AGENTS.md": "Be brief.\n"})
    await pr.ci_passes()
    await world.wait(minutes=3)
    seen = pr.bot_comment
    await pr.review()
    world.github.faults.clear()
    await world.wait(minutes=3)
    assert await pr.can_merge()
    assert "AGENTS.md" in seen
