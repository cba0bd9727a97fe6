"""Attempts, strikes, budgets and deadlines."""

import pytest

from tests.world import FIX, SCOPED, contract, headline

pytestmark = pytest.mark.long


async def test_green_waits_for_the_attempt_to_end(world):
    pr = await world.agent_starts()
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    assert (pr.check.status, headline(pr)) == ("in_progress", "⏳ Waiting: the agent is working")

    world.github.hooks.lose()
    await pr.agent_finishes(request_review=False)
    await world.wait(minutes=2)
    assert await pr.can_merge(), "no webhook reports the end of a run"


@pytest.mark.parametrize(
    ("terms", "minutes"),
    [("", 75), ("deadline: 45 minutes", 45), ("heartbeat: 10m", 10), ("deadline: 2026-03-02T09:30Z", 29)],
)
async def test_a_deadline_fires_across_a_restart(world, terms, minutes):
    pr = await world.agent_starts(contract(terms))
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    await world.wait(minutes=minutes - 1)
    assert pr.check.status == "in_progress"
    async with world.downtime():
        await world.wait(minutes=2)
    assert (pr.check.conclusion, headline(pr)) == ("failure", "❌ Blocked: the attempt expired")


async def test_an_attempt_that_finished_in_time_during_an_outage_does_not_expire(world):
    pr = await world.agent_starts()
    async with world.downtime():
        await pr.agent_pushes(FIX)
        await pr.agent_finishes()
        await pr.ci_passes()
        await world.wait(hours=5)
    assert await pr.can_merge()


async def test_a_late_finish_sign_dated_before_the_deadline_undoes_the_expiry(world):
    pr = await world.agent_starts()
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    lagging = world.github.faults.stale("/timeline", times=None)
    world.github.hooks.hold()
    await pr.agent_finishes()
    await world.wait(minutes=76)
    assert pr.check.conclusion == "failure"

    lagging.clear()
    await world.github.hooks.release()
    assert await pr.can_merge()


async def test_a_dispatch_that_opens_no_pull_request_expires(world):
    issue = await world.dispatch(SCOPED)
    await world.wait(minutes=76)
    assert "Expired: no pull request within 75 minutes" in issue.bot_comment

    late = await world.repo.open_pull(FIX, by="Copilot", body=f"Fixes #{issue.number}")
    await late.ci_passes()
    assert headline(late) == "❌ Blocked: the attempt expired"


async def test_a_dispatch_whose_pull_request_was_missed_does_not(world):
    issue = await world.dispatch(SCOPED)
    world.github.hooks.lose()
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes()
    await world.wait(minutes=76)
    await world.wait(minutes=2)
    assert await pr.can_merge()
    assert "Expired" not in issue.bot_comment


async def test_a_late_pull_request_revives_nothing_though_the_bot_was_down(world):
    issue = await world.dispatch(SCOPED)
    async with world.downtime():
        await world.wait(hours=3)
        late = await world.repo.open_pull(FIX, by="Copilot", body=f"Fixes #{issue.number}")
        await late.ci_passes()
    await world.wait(minutes=1)
    assert headline(late) == "❌ Blocked: the attempt expired"


async def test_an_expiry_is_taken_back_when_the_pull_request_that_came_in_time_is_linked(world):
    issue = await world.dispatch(SCOPED)
    pr = await world.repo.open_pull(FIX, by="Copilot", body="Rounds the total.")
    await pr.ci_passes()
    await world.wait(minutes=76)
    await world.wait(minutes=11)
    assert "Expired: no pull request within 75 minutes" in issue.bot_comment

    await pr.comment(f"/checkpoint link #{issue.number}")
    assert await pr.can_merge()
    assert "Expired" not in issue.bot_comment


async def test_in_mid_run_ci_costs_no_call_until_it_fails(world):
    pr = await world.agent_starts()
    await pr.agent_pushes(FIX)
    calls = len(world.github.requests)
    await pr.ci_passes("lint", path=".github/workflows/lint.yml")
    assert len(world.github.requests) == calls

    await pr.ci_fails()
    await pr.comment(f"/checkpoint approve ci {pr.head}")
    assert "never for one that failed" in pr.bot_comments[-1]
    await pr.comment(f"/checkpoint override {pr.head} Urgent", by="adam")
    assert "Waived: `test` failed" in pr.bot_comment


async def test_a_deadline_that_is_shortened_afterwards_makes_no_pull_request_late(world):
    issue = await world.dispatch()
    await world.wait(minutes=40)
    pr = await world.repo.open_pull(FIX, by="Copilot", body=f"Fixes #{issue.number}")
    await pr.ci_passes()
    await world.set_policy("deadline: 30 minutes")
    await issue.comment("Any news?")
    await world.wait(minutes=11)
    assert await pr.can_merge()


async def test_the_start_sign_of_a_late_first_run_clears_no_expiry(world):
    issue = await world.dispatch(SCOPED)
    await world.wait(hours=3)
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes()
    assert headline(pr) == "❌ Blocked: the attempt expired"
    await pr.mark_ready()
    assert await pr.can_merge()
