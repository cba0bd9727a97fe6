"""An approval clears the review items that had been shown when it was given, and no others."""

from tests.artifacts import NEW_TEST, PROOF_WORKFLOW, junit, proof_runs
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


async def test_one_given_before_ci_ends_does_not_clear_a_hidden_failure(world):
    await world.set_policy("reports: [tests]\n")
    pr = await world.agent_finishes(files=FIX | NEW_TEST)
    await pr.review(by="lee")
    await pr.ci_passes(artifacts={"tests": junit(test_rounds="failed")})
    await needs_another_review(pr)


async def test_one_given_before_the_proof_ends_does_not_clear_its_failure(world):
    await world.repo.push(PROOF_WORKFLOW)
    base = world.repo.tip()
    pr = await world.agent_finishes(files=FIX | NEW_TEST)
    await pr.review(by="lee")
    await (await proof_runs(pr, base, reason="failing")).finish()
    await pr.ci_passes()
    await needs_another_review(pr)


async def test_one_given_in_mid_run_does_not_clear_a_weakened_test(world):
    await world.repo.push({TEST: STRICT})
    pr = await world.agent_starts()
    await pr.agent_pushes(FIX | {TEST: LOOSE})
    await pr.review(by="lee")
    await pr.agent_finishes()
    await pr.ci_passes()
    await needs_another_review(pr)


async def test_after_update_branch_only_the_new_failure_needs_a_review(world):
    await world.set_policy("reports: [tests]\n")
    await world.repo.push({TEST: STRICT})
    pr = await world.agent_finishes(files=FIX | {TEST: LOOSE})
    await pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_a="failed")})
    await pr.review(by="lee")

    await world.repo.push({"src/other.py": "1\n"})
    await pr.update_branch()
    await pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_a="failed")})
    assert await pr.can_merge()

    await world.repo.push({"src/other.py": "2\n"})
    await pr.update_branch()
    await pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_b="failed")})
    assert pr.check.title == "Needs a review: 1 test failed in a job that passed"
    await needs_another_review(pr)


async def test_one_given_before_ci_ends_clears_what_was_already_shown(world):
    await world.repo.push({TEST: STRICT})
    pr = await world.agent_finishes(files=FIX | {TEST: LOOSE})
    assert "weakened" in pr.bot_comment
    await pr.review(by="lee")
    await pr.ci_passes()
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
