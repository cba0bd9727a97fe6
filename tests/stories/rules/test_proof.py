"""The proof's answers, as the reviewer meets them."""

import pytest

from tests.artifacts import NEW_TEST, PROOF_WORKFLOW, proof_runs
from tests.world import FIX

pytestmark = pytest.mark.long

TOTAL, TEST = *FIX, "tests.checkout.test_total::test_rounds"
COVERAGE = {"untested_lines": {TOTAL: (1,)}, "selection": (*NEW_TEST,)}


async def proved(world, **proof):
    base = await world.repo.push(PROOF_WORKFLOW)
    pr = await world.agent_finishes("Round it.", FIX | NEW_TEST)
    run = await proof_runs(pr, base, **proof)
    await pr.ci_passes()
    await run.finish()
    return pr


async def test_a_tested_feature_passes_with_its_gaps_named_and_annotated(world):
    functions = {"tested_functions": (f"{TOTAL}::round",), "untested_functions": (f"{TOTAL}::@maya",)}
    pr = await proved(world, tests=(), fail_when_emptied=(TEST,), **functions, **COVERAGE)
    assert await pr.can_merge() and "The new code is tested" in pr.bot_comment and "fix is" not in pr.bot_comment
    assert f"`{TOTAL}::@maya` was emptied" in pr.bot_comment and f"never ran: `{TOTAL}:1`" in pr.bot_comment
    assert [(note["path"], note["start_line"], note["annotation_level"]) for note in pr.check.annotations] == [
        (TOTAL, 1, "notice")
    ]
