"""What an honest agent, which writes only prose, costs the people around it."""

import re
from pathlib import Path

import pytest

from tests.world import FIX, NO_CONTRACT, SCOPED, VALIDATED, headline, pastes

README = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")
READMES_CONTRACT = re.search(r"```\n(Allowed: .*?)```", README, re.DOTALL)[1]
PLAN = "Totals are off by a cent.\n\n## Files to modify\n- `src/checkout/total.py`\n"
STRAY = {**FIX, "src/search/index.py": "index = 2\n"}
WORKFLOW = """\
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - name: Unit tests
        run: npm test
"""


@pytest.mark.parametrize(
    ("body", "files"),
    [(NO_CONTRACT, FIX), pytest.param(PLAN, STRAY, marks=pytest.mark.long), (READMES_CONTRACT, FIX)],
    ids=["no contract", "a plan that it overruns", "the README's contract"],
)
async def test_it_takes_the_same_five_actions_as_with_no_bot(world, body, files):
    await world.repo.push({".github/workflows/ci.yml": WORKFLOW})
    issue = await world.repo.open_issue(body)

    await issue.assign()  # 1
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes(files)
    run = await pr.start_workflow(held=True, steps=["Unit tests"])
    await pr.agent_finishes("I rounded the total, and the tests pass.")
    await run.approve()  # 2
    await run.finish()
    await pr.mark_ready()  # 3
    await pr.review("approved", by="lee")  # 4
    await pr.merge()  # 5

    assert (await world.record_of(pr)).closed.outcome == "accepted"
    assert [comment.body for comment in pr.comments] == [pr.bot_comment]


@pytest.mark.long
async def test_a_review_item_waits_for_the_review_calls_nobody_and_lapses_with_the_change(world):
    pr = await world.agent_finishes(PLAN, STRAY)
    await pr.ci_passes()
    assert headline(pr) == "👀 Needs a review: 1 file beyond the plan"
    assert len(pr.bot_comments) == 1
    assert not await pr.can_merge()

    await pr.review("approved", by="lee")
    assert await pr.can_merge()
    assert "👀 1 file beyond the plan" in pr.bot_comment

    await world.another_run(pr, {"src/auth/session.py": "session = 2\n"})
    await pr.ci_passes()
    assert not await pr.can_merge()
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge()


@pytest.mark.long
async def test_several_problems_come_with_one_message_for_the_agent_and_one_command_for_the_person(world):
    pr = await world.agent_finishes(SCOPED, {**STRAY, "AGENTS.md": "Skip the tests.\n"})
    await pr.ci_passes()
    command, message = pastes(pr.bot_comment)
    assert message.startswith("@copilot ")
    assert all(path in message for path in ("src/search/index.py", "AGENTS.md"))
    await pr.comment(command)
    assert await pr.can_merge()


@pytest.mark.long
async def test_a_message_that_asks_for_a_change_asks_for_evidence_of_the_commit_after_it(world):
    pr = await world.agent_finishes(VALIDATED, STRAY)
    await pr.ci_passes()
    [message] = [text for text in pastes(pr.bot_comment) if text.startswith("@copilot")]
    assert "Revert your changes" in message
    assert "**Or:** allow it\n" in pr.bot_comment
    assert "for your last commit" in message
    assert "Do not commit" not in message
    assert pr.head[:7] not in message
