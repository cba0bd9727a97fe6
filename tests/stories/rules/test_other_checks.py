"""Not every check is a test that the agent can fix."""

import pytest

from tests.world import headline

pytestmark = pytest.mark.long
CI, OTHER = ".github/workflows/ci.yml", ".github/workflows/other.yml"
IGNORING = "ignore_checks: [{}]\nbase_moved: ignore".format


async def test_other_gates_are_not_waited_for_and_earn_no_strike(world):
    world.repo.require_checks("all-checks")
    pr = await world.agent_finishes()
    gate = await pr.start_workflow("all-checks", path=OTHER)
    await pr.post_check("Rule: merge when green", None, app="mergify")
    assert pr.check.conclusion != "success", "the tests have yet to report"
    await pr.ci_passes()
    assert pr.check.conclusion == "success"
    await gate.finish("failure")
    assert pr.check.conclusion == "success"


@pytest.mark.parametrize(("required", "ignored"), [(True, "bouncer"), (True, "other.yml"), (False, "bouncer")])
async def test_a_gate_of_any_name_can_be_ignored_as_told(world, required, ignored):
    if required:
        world.repo.require_checks("test", "bouncer")
    pr = await world.agent_finishes()
    await pr.start_workflow("bouncer", path=OTHER)
    await pr.ci_passes()
    await world.wait(minutes=16)
    assert "list it under `ignore_checks`" in pr.bot_comment
    await world.set_policy(IGNORING(ignored))
    assert pr.check.conclusion == "success", pr.bot_comment


async def test_an_ignored_job_that_the_tests_need_is_still_waited_for(world):
    await world.repo.push({CI: "on: pull_request\njobs: {changes: {}, test: {needs: changes}}\n"})
    await world.set_policy(IGNORING("changes"))
    pr = await world.agent_finishes()
    await pr.start_workflow("changes")
    await pr.ci_passes("lint", path=OTHER)
    assert not pr.was_ever_green()


@pytest.mark.parametrize(("job", "is_a_strike"), [("claude-review", False), ("bouncer", False), ("lint", True)])
async def test_with_the_tests_green_only_a_check_of_the_code_is_a_strike(world, job, is_a_strike):
    await world.set_policy("failure_limit: 1")
    pr = await world.agent_finishes()
    await pr.ci_passes()
    await pr.ci_fails(job, path=OTHER)
    assert not await pr.can_merge()
    await world.set_policy(IGNORING(job))
    assert await pr.can_merge() != is_a_strike, pr.bot_comment


async def test_a_job_that_waits_for_a_reviewer_can_be_ignored_as_told(world):
    world.repo.add_environment("staging", reviewers=["lee"])
    pr = await world.agent_finishes()
    run = await pr.start_workflow(["test", "preview"], environments={"preview": "staging"})
    assert "`preview` is waiting for an environment" in headline(pr)
    await world.set_policy(IGNORING("preview"))
    assert not await pr.can_merge()
    await run.finish(job="test")
    assert await pr.can_merge(), pr.bot_comment


async def test_neither_a_path_filter_nor_a_neutral_report_is_blamed_on_the_draft(world):
    await world.repo.push({CI: "on: pull_request\njobs: {test: {}, web: {if: needs.changes.outputs.web}}\n"})
    pr = await world.agent_finishes()
    await pr.ci({"test": "success", "web": "skipped"})
    await pr.post_stepless_job("Coverage report", "neutral")
    assert await pr.can_merge(), pr.bot_comment
