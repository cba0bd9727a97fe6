"""Not every check is a test that the agent can fix."""

import pytest

from tests.world import headline

pytestmark = pytest.mark.long
CI, OTHER = ".github/workflows/ci.yml", ".github/workflows/other.yml"
IGNORING = "ignore_checks: [{}]\nbase_moved: ignore".format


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
