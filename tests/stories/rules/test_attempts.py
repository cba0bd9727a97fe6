"""When an attempt begins and ends, from signs that are late, unpaired or a code review's."""

import pytest

from tests.world import FIX, headline, pastes

pytestmark = pytest.mark.long


async def code_review_starts(pr):
    await pr.add_timeline_event("copilot_work_started")
    return await pr.start_workflow("Agent", event="dynamic", path="dynamic/agents/copilot-pull-request-reviewer")


@pytest.mark.parametrize("ending", ["failed", "expired"])
async def test_a_code_reviews_own_run_clears_no_ending(world, ending):
    pr = await world.agent_starts()
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    await (pr.agent_fails() if ending == "failed" else world.wait(minutes=80))
    await world.wait(minutes=5)
    assert pr.check.conclusion == "failure"
    review = await code_review_starts(pr)
    await review.finish()
    await pr.request_review("lee")
    assert not await pr.can_merge(), headline(pr)


@pytest.mark.parametrize("draft", [True, False])
async def test_a_code_reviews_own_run_starts_no_attempt(world, draft):
    pr = await world.green()
    if not draft:
        await pr.mark_ready()
    await world.wait(minutes=5)
    await (await code_review_starts(pr)).finish()
    await world.wait(minutes=80 if draft else 30)
    assert await pr.can_merge(), pr.bot_comment


async def test_a_code_review_in_mid_run_does_not_hide_the_runs_failure(world):
    pr = await world.green()
    await pr.mark_ready()
    await pr.comment("@copilot Handle refunds too.")
    await pr.agent_starts()
    await pr.agent_pushes({"src/checkout/total.py": "half = 'done'\n"})
    await pr.ci_passes()
    await world.wait(minutes=1)
    await pr.add_timeline_event("copilot_work_started")  # automatic review of the new push
    await world.wait(minutes=3)
    await pr.agent_fails()
    await world.wait(minutes=80)
    assert not await pr.can_merge(), headline(pr)


async def test_retry_does_not_finish_a_run_that_is_under_way(world):
    pr = await world.green()
    await pr.comment("/checkpoint reject Wrong approach")
    await pr.comment("@copilot On second thought, use Decimal.")
    await pr.agent_starts()
    await world.wait(minutes=1)
    assert "/checkpoint retry" in pastes(pr.bot_comment)
    await pr.comment("/checkpoint retry")
    await pr.agent_pushes({"src/checkout/total.py": "half = 'done'\n"})
    await pr.ci_passes()
    assert not await pr.can_merge(), headline(pr)
    await pr.agent_finishes()
    assert await pr.can_merge()


async def test_converting_to_draft_does_not_expire_an_attempt_that_has_ended(world):
    pr = await world.green()
    await pr.mark_ready()
    await pr.agent_starts()
    await world.wait(minutes=5)
    await pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    await pr.ci_passes()
    await pr.agent_finishes(sign=False, request_review=False)
    await world.wait(hours=2)
    assert await pr.can_merge()
    await pr.convert_to_draft()
    assert await pr.can_merge(), headline(pr)


async def test_a_ready_pull_request_is_not_told_to_press_ready(world):
    pr = await world.green()
    await pr.mark_ready()
    await pr.agent_starts()
    await pr.agent_finishes(sign=False, request_review=False)
    await world.wait(minutes=10)
    assert "If it has already stopped, request a review yourself." in pr.bot_comment
    await pr.request_review("lee")
    assert await pr.can_merge()


async def test_a_shorter_deadline_does_not_expire_an_attempt_that_has_ended(world):
    pr = await world.agent_starts()
    await world.wait(minutes=30)
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes()
    await world.set_policy("deadline: 10 minutes\nbase_moved: ignore")
    assert await pr.can_merge(), headline(pr)


async def test_an_attempt_that_overran_and_ended_during_an_outage_expires(world):
    pr = await world.agent_starts()
    async with world.downtime():
        await pr.agent_pushes(FIX)
        await world.wait(minutes=80)
        await pr.agent_finishes()
        await pr.ci_passes()
    assert pr.check.conclusion == "failure"
