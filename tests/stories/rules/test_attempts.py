"""When an attempt begins and ends, as read from a timeline on which others act too."""

import pytest

from tests.world import FIX, headline

pytestmark = pytest.mark.long
REVIEW_APP = "copilot-pull-request-reviewer"


@pytest.mark.parametrize(
    "act",
    [
        pytest.param(lambda pr: pr.code_review_starts(by="maya"), id="who is asked for a review"),
        pytest.param(lambda pr: pr.request_review("lee", by="adam"), id="who asks"),
        pytest.param(lambda pr: pr.add_timeline_event("copilot_work_finished", via_app=REVIEW_APP), id="which App"),
    ],
)
async def test_a_bystander_does_not_end_a_run_and_the_agent_still_does(world, act):
    pr = await world.agent_starts()
    await world.wait(minutes=1)
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    await act(pr)
    await world.wait(minutes=3)
    assert pr.check.status == "in_progress", headline(pr)
    await pr.agent_finishes(sign=False)
    assert await pr.can_merge(), headline(pr)


async def test_a_run_with_no_workflow_is_known_by_its_app(world):
    pr = await world.green()
    await world.wait(minutes=5)
    await pr.agent_starts(run=False)
    await pr.comment("@copilot Handle refunds too.")
    assert not await pr.can_merge()
    await pr.agent_finishes()
    assert await pr.can_merge()


async def test_an_attempt_that_overran_and_ended_during_an_outage_expires(world):
    pr = await world.agent_starts()
    async with world.downtime():
        await pr.agent_pushes(FIX)
        await world.wait(minutes=80)
        await pr.agent_finishes()
        await pr.ci_passes()
    assert pr.check.conclusion == "failure"
