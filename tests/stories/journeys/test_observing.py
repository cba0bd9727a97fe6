"""`mode: observe`: everything is judged and recorded, and nobody is held or disturbed."""

import json
from base64 import b64decode

import pytest

from bot.cli.audit import audit
from bot.cli.export import export
from bot.gate.entries import Judged
from tests.agent import CHECKPOINTED, Agent
from tests.commands import call, call_beside
from tests.world import FIX, SCOPED

STRAY = {**FIX, "src/search/index.py": "index = 2\n"}


async def breach(world):
    await world.set_policy("mode: observe")
    pr = await world.agent_finishes(SCOPED, STRAY)
    await pr.ci_passes()
    return pr


async def test_a_breach_is_named_in_a_neutral_check_and_nobody_is_told(world):
    pr = await breach(world)
    assert (pr.check.conclusion, pr.check.title) == ("neutral", "Would block: 1 file outside scope")
    assert {write.conclusion for write in pr.check_history()} == {"neutral"}
    assert pr.bot_comments == world.issue.bot_comments == []
    assert (await world.record_of(pr)).last(Judged).outcome == "blocked"
    assert await pr.can_merge()


@pytest.mark.long
async def test_an_observed_merge_is_no_acceptance_and_audit_passes_it_only_when_asked(world, tmp_path):
    pr = await breach(world)
    await pr.merge()
    assert pr.bot_comments == []

    receipt = (await call_beside(world, export, f"acme/shop#{pr.number}", "--receipt")).stdout_bytes
    predicate = json.loads(b64decode(json.loads(receipt)["payload"]))["predicate"]
    assert (predicate["outcome"], predicate["bypass"]) == ("observed", None)
    (key := tmp_path / "key.pem").write_bytes((await call_beside(world, export, "--public-key")).stdout_bytes)
    asked = [[], ["--allow-bypass"], ["--allow-observed"]]
    assert [call(audit, "-", "--key", str(key), *options, stdin=receipt).exit_code for options in asked] == [1, 1, 0]


async def test_the_hook_denies_nothing(world):
    await world.set_policy("mode: observe")
    agent = await Agent.on(world, await world.agent_starts(CHECKPOINTED))
    assert await agent.denial("src/search/index.py", ".github/workflows/ci.yml") is None
    assert await agent.hook("stop") == {}


async def test_turning_to_enforce_shuts_the_open_pull_requests_that_would_have_been_blocked(world):
    pr = await breach(world)
    await world.set_policy("mode: enforce")
    assert not await pr.can_merge()
    assert "1 file outside scope" in pr.bot_comment


async def test_a_pull_request_cannot_turn_observing_on_for_itself(world):
    pr = await world.agent_finishes(files={".github/checkpoint.yml": "mode: observe"})
    await pr.ci_passes()
    assert not await pr.can_merge()


@pytest.mark.long
async def test_an_outage_holds_nothing(world):
    pr = await breach(world)
    world.github.faults.fail("GET", "/compare/", times=50)
    await pr.push({"src/checkout/more.py": "more = 1\n"})
    await world.wait(minutes=2)
    assert pr.check.conclusion == "neutral"
    assert "could not" in pr.check.title
    assert pr.bot_comments == []
