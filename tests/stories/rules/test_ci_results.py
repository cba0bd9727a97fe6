"""Skipped, cancelled, held and ignored runs neither open the gate nor leave it stuck."""

import pytest

from tests.world import headline

pytestmark = pytest.mark.long
OTHER = ".github/workflows/other.yml"
EXPANDED = pytest.mark.parametrize("name", ["test (3.12)", "test / unit"], ids=["a matrix", "a called workflow"])


@pytest.mark.parametrize("policy", ["", "checks: [test]"], ids=["none named", "named"])
@pytest.mark.parametrize("second_try", ["a re-run", "a new run"])
async def test_cancelling_a_second_try_does_not_erase_a_failure_that_the_push_run_escaped(world, policy, second_try):
    await world.set_policy(policy)
    pr = await world.agent_finishes()
    await pr.ci_passes(event="push")
    run = await pr.ci_fails()
    if second_try == "a re-run":
        await run.rerun()
    else:
        run = await pr.start_workflow()
    await run.cancel()
    assert not await pr.can_merge()
    assert "`test` was cancelled" in headline(pr) and "**Re-run**" in pr.bot_comment

    await run.rerun()
    await run.finish()
    assert await pr.can_merge()


@pytest.mark.parametrize("ending", ["cancelled", "cancelled before it lists a job", "skipped"])
async def test_nor_does_a_re_run_erase_the_failure_of_a_job_that_the_tests_need(world, ending):
    await world.set_policy("checks: [test]")
    pr = await world.agent_finishes()
    await pr.mark_ready()
    await pr.ci_passes("changes", "build", "test", event="push")
    run = await pr.ci({"changes": "success", "build": "failure", "test": "skipped"})
    async with world.github.together():
        await run.rerun()
        await run.finish(
            {"changes": "success", "build": ending, "test": ending} if ending == "skipped" else "cancelled"
        )
        if "before" in ending:
            run.state.latest.jobs.clear()
    assert not await pr.can_merge()

    await run.rerun()
    await run.finish()
    assert await pr.can_merge()


async def test_a_flake_that_passes_again_leaves_a_job_for_pushes_alone(world):
    await world.set_policy("checks: [test, image]")
    pr = await world.agent_finishes()
    await pr.ci_passes("test", "image", event="push")
    run = await pr.ci({"test": "failure", "image": "skipped"})
    await run.rerun()
    await run.finish({"test": "success", "image": "skipped"})
    assert await pr.can_merge(), headline(pr)


@EXPANDED
async def test_a_re_run_cancelled_before_the_tests_expand_does_not_erase_their_failure(world, name):
    await world.set_policy(f"checks: ['{name}']")
    pr = await world.agent_finishes()
    await pr.ci_passes("build", name, event="push")
    run = await pr.ci({"build": "success", name: "failure"})
    async with world.github.together():
        await run.rerun()
        run.state.latest.jobs[1].name = "test"
        await run.cancel()
    assert not await pr.can_merge()
    assert f"`{name}` was cancelled" in headline(pr)


@pytest.mark.parametrize("news", ["check", "agent"])
async def test_a_running_check_that_holds_nothing_does_not_deafen_a_green_gate(world, news):
    await world.set_policy("ignore_checks: [preview]")
    pr = await world.agent_finishes()
    await pr.post_status("preview", "pending")
    await pr.ci_passes()
    await world.wait(minutes=1)
    assert await pr.can_merge()
    if news == "check":
        await pr.post_check("e2e", None)
    else:
        await pr.agent_starts()
    await world.wait(minutes=1)
    assert not await pr.can_merge()


async def test_closing_and_reopening_does_not_make_a_held_run_a_strike(world):
    pr = await world.agent_finishes()
    await pr.start_workflow(held=True, event="push")
    await pr.close()
    await pr.reopen()
    await pr.ci_passes()
    assert "failed before any job began" in headline(pr)
    assert "ended with CI failing" not in pr.bot_comment


async def test_a_job_for_dependabot_only_costs_a_small_fix_no_click(world):
    await world.repo.push({OTHER: "on: pull_request\njobs: {automerge: {if: github.actor == 'dependabot[bot]'}}\n"})
    pr = await world.agent_finishes()
    await pr.ci_passes()
    await pr.ci({"automerge": "skipped"}, path=OTHER)
    await world.wait(minutes=1)
    await pr.mark_ready()
    await world.wait(minutes=10)
    assert await pr.can_merge(), pr.bot_comment
