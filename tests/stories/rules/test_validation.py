"""A validation command, between what CI shows and what is reported of it."""

import re
from pathlib import Path

import pytest

from tests.world import VALIDATED, pastes

pytestmark = pytest.mark.long
CI = ".github/workflows/ci.yml"


async def test_correcting_an_attested_pass_to_a_failure_shuts_the_gate(world):
    pr = await world.agent_finishes(VALIDATED)
    await pr.ci_passes()
    record = pastes(pr.bot_comment)[-1]
    posted = await pr.comment(record)
    assert await pr.can_merge()
    await world.wait(minutes=1)
    await posted.edit(record.replace("exit 0", "exit 1"))
    assert not await pr.can_merge(), pr.bot_comment
    await world.wait(minutes=1)
    await pr.comment(record)
    assert await pr.can_merge()


READMES = re.search(r"^```\n(Allowed:.*?)\n```$", Path("README.md").read_text(), re.DOTALL | re.MULTILINE)[1]


def workflow(step="run: npm test"):
    return f"on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - {{name: Unit, {step}}}\n"


@pytest.mark.parametrize("policy", ["", "checks: [test]\ncommands: {'npm test*': test}"])
async def test_the_workflow_is_read_once(world, policy):
    """Even for a listed check, whose tests may be allowed to fail."""
    step = "Unit"
    await world.set_policy(policy)
    await world.repo.push({CI: workflow()})
    pr = await world.agent_finishes(READMES)
    await pr.ci_passes(steps=[step])
    await world.another_run(pr, {"src/checkout/tax.py": "tax = 1\n"})
    await pr.ci_passes(steps=[step])
    assert await pr.can_merge(), pr.bot_comment
    assert sum(request.path.endswith(CI) for request in world.github.requests) == 1
