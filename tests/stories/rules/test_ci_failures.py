"""A failure is never hidden or forgotten."""

import pytest

from tests.world import SKIPS_DRAFTS, headline

pytestmark = pytest.mark.long
LINT = ".github/workflows/lint.yml"


@pytest.mark.parametrize("policy", ["", "checks: [test]", "checks: [JUnit report]"])
async def test_a_reporters_failure_counts_though_its_job_passed(world, policy):
    await world.set_policy(policy)
    pr = await world.agent_finishes()
    await pr.ci_passes()
    await pr.post_stepless_job("JUnit report", "failure")
    await pr.comment(f"/checkpoint approve ci {pr.head}")
    assert "`JUnit report` failed" in headline(pr) and not await pr.can_merge()

    await pr.post_stepless_job("JUnit report")
    assert await pr.can_merge(), pr.bot_comment


@pytest.mark.parametrize(("job", "opens"), [("success", True), ("failure", False)])
async def test_a_required_reporters_pass_is_as_good_as_the_job_behind_it(world, job, opens):
    world.repo.require_checks("JEST Tests")
    pr = await world.agent_finishes()
    await pr.ci({"test": job})
    await pr.post_stepless_job("JEST Tests")
    assert await pr.can_merge() == opens, pr.bot_comment


async def test_a_job_that_billing_stopped_is_not_absent_and_is_no_strike(world):
    await world.set_policy("checks: [test]")
    pr = await world.agent_finishes()
    run = await pr.ci_stopped_by_billing("test")
    await world.wait(minutes=3)
    await pr.comment(f"/checkpoint approve ci {pr.head}")
    assert "`test` failed before any job began" in headline(pr)
    assert "billing" in pr.bot_comment and "ended with CI failing" not in pr.bot_comment

    await run.rerun()
    await run.finish()
    assert await pr.can_merge()


async def test_a_run_that_the_search_omits_still_counts(world):
    pr = await world.agent_finishes()
    run = await pr.ci_fails()
    await pr.ci_passes("lint", path=LINT)
    run.omit_from_search()
    await pr.comment("/checkpoint recheck")
    assert "`test` failed" in headline(pr) and not pr.was_ever_green()

    await run.rerun()
    await run.finish()
    assert await pr.can_merge()


async def test_a_named_report_does_not_hide_the_failure_of_the_job_that_wrote_it(world):
    await world.set_policy("checks: [lint, JUnit report]")
    pr = await world.agent_finishes()
    await pr.ci_passes("lint", path=LINT)
    run = await pr.ci_fails()
    await pr.post_stepless_job("JUnit report")
    assert "`test` failed" in headline(pr) and not pr.was_ever_green()

    await run.rerun()
    await run.finish()
    assert await pr.can_merge(), pr.bot_comment


async def test_a_drafts_skipped_tests_are_seen_even_if_no_link_tells_a_job_from_a_report(world, monkeypatch):
    monkeypatch.setattr("bot.github.ci._run_of", lambda check: None)
    await world.repo.push(SKIPS_DRAFTS)
    pr = await world.agent_finishes()
    await pr.ci({"lint": "success", "test": "skipped"})
    assert "skipped while this is a draft" in headline(pr) and not pr.was_ever_green()

    await pr.mark_ready()
    await pr.ci_passes("lint", "test")
    assert await pr.can_merge(), pr.bot_comment


async def test_a_failure_that_is_heard_with_the_next_push_must_still_pass_again(world):
    pr = await world.agent_finishes()
    run = await pr.start_workflow(["unit", "lint"])
    world.github.hooks.hold("pull_request")
    await pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    await run.finish("failure", job="lint")
    await world.github.hooks.release()
    await pr.ci_passes("unit")
    assert "`lint`" in pr.bot_comment and not await pr.can_merge()
