"""Progress outlives the worker."""

import asyncio
import json
import subprocess
import sys

import pytest

from bot.gate.record import Subject
from tests import scripted_worker
from tests.agent import Agent, plain_environment
from tests.world import FIX, SCOPED

pytestmark = pytest.mark.long


async def run_to_the_end(agent, outbox, capsys):
    await scripted_worker.work(agent.world.url, agent.token, agent.number, outbox)
    return json.loads(capsys.readouterr().out)


async def kill_after(step, agent, outbox):
    arguments = [scripted_worker.__file__, agent.world.url, agent.token, str(agent.number), str(outbox), step]
    # `-P` keeps the folder of tests off the path, where its modules would shadow others.
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-P", *arguments, stdout=subprocess.PIPE, env=plain_environment()
    )
    line = await worker.stdout.readline()
    worker.kill()
    await worker.wait()
    assert line == b"paused\n"


async def test_a_killed_worker_ends_as_an_uninterrupted_one_does(world, tmp_path, capsys):
    steady = await run_to_the_end(await Agent.on(world, await world.dispatch(SCOPED)), tmp_path / "steady", capsys)

    agent = await Agent.on(world, await world.dispatch(SCOPED))
    await kill_after("notify", agent, tmp_path / "killed")
    async with world.downtime():
        pass
    resumed = await run_to_the_end(agent, tmp_path / "killed", capsys)
    assert resumed == {**steady, "from": 2}
    assert (tmp_path / "killed").read_text() == (tmp_path / "steady").read_text()


async def test_with_the_newest_snapshot_damaged_it_resumes_from_the_one_before(world, tmp_path, capsys):
    steady = await run_to_the_end(await Agent.on(world, await world.dispatch(SCOPED)), tmp_path / "steady", capsys)

    agent = await Agent.on(world, await world.dispatch(SCOPED))
    await kill_after("migrate", agent, tmp_path / "killed")
    await world.damage_last_entry(Subject("issue", world.repo.id, str(agent.number)))
    resumed = await run_to_the_end(agent, tmp_path / "killed", capsys)
    assert (resumed["from"], resumed["steps"]) == (2, steady["steps"])
    assert "may have been lost" in resumed["warnings"][0]
    assert (tmp_path / "killed").read_text().count("ticket") == 1
    assert json.loads(await agent.call("resume"))["warnings"] == []


async def test_resume_says_what_has_moved_and_a_snapshot_outlives_its_pull_request(world):
    pr = await world.agent_starts(SCOPED)
    agent = await Agent.on(world, world.issue)
    await agent.call("save_progress", steps_done={"read": "found it"}, next_action="fix the rounding")
    await pr.agent_pushes(FIX)
    await world.repo.push({"docs/a.md": "a\n"})
    warnings = json.loads(await agent.call("resume"))["warnings"]
    assert [each.partition(" from ")[0] for each in warnings] == ["The base has moved", "The candidate has moved"]

    await pr.close()
    await world.repo.agent_opens(world.issue)
    assert "snapshot 1, whose next action is: fix the rounding" in (await agent.hook("start"))["additionalContext"]
