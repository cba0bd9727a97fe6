"""A job that was running each time the server died. `tests/chaos` has the same with real deaths."""

import pytest

from bot.gate.entries import Decided
from bot.service.queue.crashes import DEATHS_BEFORE_SETTING_ASIDE
from tests.world import FIX


@pytest.mark.long
async def test_a_job_that_only_died_with_others_goes_on(world):
    pr = await world.green()
    await world.crash_on(pr, DEATHS_BEFORE_SETTING_ASIDE - 1)
    assert await pr.can_merge()


async def test_it_is_held_and_named_and_only_a_writer_brings_it_back_early(world, caplog):
    pr = await world.green()
    await world.crash_on(pr, DEATHS_BEFORE_SETTING_ASIDE)
    assert f"the job for pull {pr.number} of acme/shop" in caplog.text
    assert "could not judge" in pr.bot_comment and not await pr.can_merge()

    calls = len(world.github.requests)
    await pr.comment("/checkpoint recheck", by="otto")
    await pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    await pr.ci_passes()
    await world.wait(minutes=30)
    assert "could not judge" in pr.check.title
    assert not [request for request in world.github.requests[calls:] if "/compare/" in request.path]

    await pr.comment("/checkpoint recheck")
    assert await pr.can_merge()


@pytest.mark.long
async def test_it_is_tried_again_later_and_has_lost_nothing(world):
    pr = await world.green()
    await world.crash_on(pr, DEATHS_BEFORE_SETTING_ASIDE)
    await (await pr.comment("/checkpoint reject Not this way")).delete()
    assert not (await world.record_of(pr)).all(Decided)
    await world.wait(minutes=61)
    assert "rejected by maya" in pr.check.title


async def test_a_contract_still_reaches_the_pull_request_while_its_issue_is_set_aside(world):
    issue = await world.dispatch()
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes()
    await world.crash_on(issue, DEATHS_BEFORE_SETTING_ASIDE, kind="issue")
    assert await pr.can_merge()
    await issue.edit("Do not touch: src/checkout/**")
    assert not await pr.can_merge()
