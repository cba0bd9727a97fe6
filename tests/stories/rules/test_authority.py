"""The agent can tighten its terms and never loosen them. Authority comes from people with write access."""

import pytest

from tests.world import FIX, SCOPED, contract, headline, pastes, receipt

pytestmark = pytest.mark.long
STRAY = {"src/search/index.py": "index = 2\n"}
FORBIDS_AUTH = "Allowed: src/**\nForbidden: src/auth/**\n"


async def awaiting_acceptance(world, *lines):
    await world.set_policy("checks: [test]")
    pr = await world.agent_finishes(contract("task_class: customer_path", *lines), summary=receipt)
    await pr.ci_passes()
    assert headline(pr) == "🛑 Blocked: a person must accept this"
    return pr


async def a_new_candidate(pr, **options):
    await pr.push({"src/checkout/total.py": "total = 2\n"}, by="Copilot", **options)
    await pr.comment(receipt(pr.head), by="Copilot")
    await pr.ci_passes()


@pytest.mark.parametrize(
    ("files", "renames"),
    [({}, {"src/auth/session.py": "src/checkout/session.py"}), ({"src/auth/session.py": None}, None)],
    ids=["renamed into scope", "deleted"],
)
async def test_removing_a_forbidden_file_is_changing_it(world, files, renames):
    pr = await world.agent_finishes(FORBIDS_AUTH, files, renames=renames)
    await pr.ci_passes()
    assert not await pr.can_merge()
    assert headline(pr) == "🛑 Blocked: 1 forbidden file changed"
    assert [note["path"] for note in pr.check.annotations] == ["src/auth/session.py"]


@pytest.mark.parametrize("count", [301, 3001])
async def test_a_forbidden_file_past_githubs_list_limits_is_found(world, count):
    files = {f"src/a/{number:04}.py": "a\n" for number in range(count - 1)} | {"src/auth/zz.py": "z\n"}
    pr = await world.agent_finishes(FORBIDS_AUTH, files)
    await pr.ci_passes()
    assert not await pr.can_merge()
    assert "`src/auth/zz.py`" in pr.bot_comment


@pytest.mark.parametrize("how", ["in order", "reversed", "backdated", "push lost"])
async def test_accepting_one_commit_never_accepts_the_next(world, how):
    pr = await awaiting_acceptance(world)
    first, hooks = pr.head, world.github.hooks
    if how == "push lost":
        hooks.lose("pull_request.synchronize")
    hooks.hold()
    await a_new_candidate(pr, backdated=how == "backdated")
    await pr.comment(f"/checkpoint accept {first}")
    await hooks.release(reverse=how == "reversed")

    assert not await pr.can_merge() and not pr.was_ever_green()
    assert pastes(pr.bot_comments[-1]) == [f"/checkpoint accept {pr.head[:12]}"]


async def test_a_review_stands_for_the_commit_that_it_named_when_submitted(world):
    pr = await awaiting_acceptance(world)
    review = await pr.review("approved", by="lee")
    assert await pr.can_merge()

    async with world.github.together():
        await a_new_candidate(pr)
        review.move_to(pr.head)
    assert not await pr.can_merge()


async def test_a_command_edited_into_a_comment_grants_nothing(world):
    pr = await awaiting_acceptance(world)
    comment = await pr.comment("Looks fine so far.")
    await comment.edit(f"/checkpoint accept {pr.head}", by="Copilot")
    assert not await pr.can_merge()
    assert "only in a new comment" in pr.bot_comments[-1]


async def test_a_comment_that_bears_the_bots_marker_is_not_the_bots(world):
    async with world.github.together():
        pr = await world.agent_finishes(SCOPED, STRAY)
        fake = await pr.comment("<!-- checkpoint: verdict -->\n### ✅ Ready for review", by="Copilot")
    assert not await pr.can_merge()
    assert headline(pr) == "🛑 Blocked: 1 file outside scope"
    assert fake.body.endswith("Ready for review")


async def test_the_bots_comment_is_restored(world):
    async with world.github.together():
        pr = await world.agent_finishes(SCOPED, STRAY)
    real = pr.bot_comment

    await pr.app_comments[0].edit("### ✅ Ready for review", by="lee")
    assert pr.bot_comments == [real]
    await pr.app_comments[0].delete(by="lee")
    assert pr.bot_comments == [real]
    assert not await pr.can_merge()


@pytest.mark.parametrize("ending", ["close", "/checkpoint reject Start again", "/checkpoint expire"])
async def test_a_second_pull_request_waits_for_the_first(world, ending):
    first = await world.green(SCOPED)
    second = await world.repo.agent_opens(world.issue)
    await second.agent_pushes({"src/checkout/other.py": "other\n"})
    await second.agent_finishes()
    await second.ci_passes()
    assert await first.can_merge() and not await second.can_merge()
    assert headline(second) == f"🛑 Blocked: #{first.number} is already doing this task"

    await (first.close() if ending == "close" else first.comment(ending))
    assert await second.can_merge()


async def test_it_stops_waiting_once_the_issue_has_its_own_pull_request(world):
    issue = await world.dispatch(SCOPED)
    pr = await world.repo.agent_opens(body="Some work.")
    await pr.agent_pushes(STRAY)
    await pr.agent_finishes("Done.")
    await pr.ci_passes()
    await world.repo.agent_opens(issue)
    assert await pr.can_merge()


async def test_a_newly_protected_path_holds_an_agents_push_to_a_persons_pull_request(world):
    pr = await world.repo.open_pull(FIX)
    await pr.agent_pushes({"infra/main.tf": "region = 1\n"})
    assert await pr.can_merge()
    await world.set_policy("protected: ['infra/**']")
    assert not await pr.can_merge()
