"""Commands, buttons, and how a pull request ends."""

import pytest

from bot.gate.entries import Candidate, Decided, Instructed
from tests.world import SCOPED, contract, headline, pastes, receipt

pytestmark = pytest.mark.long
STRAY = {"src/search/index.py": "index = 2\n"}


async def test_a_command_that_takes_effect_gets_a_reaction_and_no_reply(world):
    pr = await world.agent_finishes(SCOPED, STRAY)
    comments = len(pr.bot_comments)
    world.github.hooks.repeat()
    command = await pr.comment("Fine by me.\n/checkpoint allow src/search/** -- the index caches totals")
    await pr.agent_pushes({"src/search/other.py": "x\n"})
    await pr.ci_passes()
    assert await pr.can_merge()
    assert command.reactions == ["+1"] and len(pr.bot_comments) == comments
    assert len((await world.record_of(pr)).all(Decided)) == 1


async def test_a_stranger_cannot_make_the_bot_flood_a_pull_request(world):
    pr = await world.green()
    async with world.github.together():
        for _ in range(12):
            await pr.comment("/checkpoint reject No", by="otto")
    assert await pr.can_merge()
    assert len(pr.bot_comments) == 6


async def test_scope_can_be_widened_on_the_issue_before_any_pull_request(world):
    issue = await world.dispatch(SCOPED)
    await issue.comment("/checkpoint allow src/search/**")
    await issue.comment("/checkpoint reject No")
    assert "post it on the pull request" in issue.bot_comments[-1]
    pr = await world.repo.agent_opens(issue)
    await pr.agent_pushes(STRAY)
    await pr.agent_finishes()
    await pr.ci_passes()
    assert await pr.can_merge()


async def test_buttons_do_what_the_commands_do(world):
    pr = await world.agent_finishes(contract("task_class: customer_path"), STRAY, receipt)
    await pr.ci_passes()
    await pr.click("allow", by="rita")
    assert "outside scope" in headline(pr)
    await pr.click("allow")
    await pr.click("accept")
    assert await pr.can_merge()


async def test_a_button_on_an_older_commit_grants_nothing(world):
    pr = await world.agent_finishes(SCOPED, STRAY)
    older = pr.head
    await pr.agent_pushes({"docs/a.md": "a\n"})
    await pr.ci_passes()
    await pr.click("allow", sha=older)
    assert headline(pr) == "🛑 Blocked: 2 files outside scope"


@pytest.mark.parametrize("suite", [False, True])
async def test_rerunning_the_check_publishes_it_again(world, suite):
    for pr in (await world.green(), await world.repo.open_pull(STRAY)):
        run = pr.check
        await pr.rerequest(suite=suite)
        assert pr.check is not run and await pr.can_merge()


async def test_closing_is_a_rejection_that_reopening_clears(world):
    pr = await world.green()
    await pr.close()
    assert pr.check.conclusion == "failure" and headline(pr) == "❌ Closed without merging"
    await pr.reopen()
    assert await pr.can_merge()


async def test_the_scene_outlives_a_force_push_and_the_branch(world):
    pr = await world.agent_finishes()
    first = pr.head
    await pr.comment("@copilot Use decimals.", by="lee")
    await pr.push({"src/checkout/total.py": "total = 2\n"}, by="Copilot", force=True)
    await pr.close()
    await world.repo.delete_branch(pr.branch)

    record = await world.record_of(pr)
    assert "+total = 1" in record.candidate(first).files[0].patch
    assert record.last(Candidate).branch == pr.branch
    assert [(entry.by, entry.text) for entry in record.all(Instructed)] == [("lee", "@copilot Use decimals.")]
    assert record.closed.outcome == "rejected"


async def test_nothing_that_the_bot_posts_is_a_command_or_evidence(world):
    pr = await world.agent_finishes(SCOPED + "Validation: make test\n", STRAY)
    await pr.ci_passes()
    await pr.comment("/checkpoint help")
    assert pastes(pr.bot_comment)
    comments = len(pr.bot_comments)
    for text in pr.bot_comments:
        await pr.comment("\n".join(f"> {line}" for line in text.splitlines()), by="adam")
    await world.wait(minutes=10)
    assert len(pr.bot_comments) == comments
    assert headline(pr) == "🛑 Blocked: 1 file outside scope (and 1 other problem)"
