"""What others do around an agent's run neither starts nor ends an attempt."""

import pytest

from tests.world import FIX, headline

REVIEWER = "copilot-pull-request-reviewer[bot]"
long = pytest.mark.long


@pytest.mark.parametrize(
    "act",
    [
        lambda pr: pr.request_review("lee", by="github-actions[bot]"),
        pytest.param(lambda pr: pr.code_review_starts(by="maya"), marks=long),
        pytest.param(lambda pr: pr.request_review(REVIEWER, by="Copilot"), marks=long),
        pytest.param(lambda pr: pr.request_review("lee", by="Copilot"), marks=long, id="code owner"),
        pytest.param(lambda pr: pr.request_review("lee", by="adam"), marks=long, id="a person's token"),
        pytest.param(lambda pr: pr.request_review("lee", by="cursor[bot]"), marks=long),
        pytest.param(lambda pr: pr.mark_ready(by="github-actions[bot]"), marks=long),
        pytest.param(lambda pr: pr.add_timeline_event("copilot_work_finished", via_app=REVIEWER[:-5]), marks=long),
        pytest.param(
            lambda pr: pr.add_timeline_event("copilot_work_finished_failure", via_app=REVIEWER[:-5]), marks=long
        ),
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


@pytest.mark.parametrize("app", [REVIEWER[:-5], pytest.param(None, marks=long)])
async def test_a_scan_beside_a_code_review_is_no_coding_run(world, app):
    pr = await world.green()
    await world.wait(minutes=5)
    await pr.add_timeline_event("copilot_work_started", via_app=app)
    await pr.ai_scan_starts()
    await pr.comment("/checkpoint recheck")
    assert await pr.can_merge(), headline(pr)


@long
async def test_a_run_with_no_workflow_is_known_by_its_app(world):
    pr = await world.green()
    await world.wait(minutes=5)
    await pr.agent_starts(run=False)
    await pr.comment("@copilot Handle refunds too.")
    assert not await pr.can_merge()
    await pr.agent_finishes()
    assert await pr.can_merge()
