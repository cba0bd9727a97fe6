"""A plan forecasts the work. What lies beyond it is for the reviewer, and blocks nothing."""

from tests.world import FIX, headline

PLAN = "Totals are off.\n\n## Files to modify\n- `total.py`\n"
STRAY = {"src/search/index.py": "index = 2\n"}
WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


async def finished(world, body, files):
    pr = await world.agent_finishes(body, files)
    await pr.ci_passes()
    return pr


async def test_a_plan_alone_changes_no_default(world):
    pr = await world.green(PLAN)
    assert "**Planned:** `total.py`" in world.issue.bot_comment
    assert "only an overlap blocks" in world.issue.bot_comment
    assert "plan" not in pr.check.summary


async def test_a_file_beyond_the_plan_takes_only_the_review(world):
    pr = await finished(world, PLAN, {**FIX, **STRAY})
    assert "1 file beyond the plan" in headline(pr)
    assert not await pr.can_merge()
    await pr.review("approved", by="lee")
    assert await pr.can_merge()


async def test_policy_makes_a_plan_a_limit(world):
    await world.set_policy("plans: limit\n")
    pr = await finished(world, PLAN, {**FIX, **STRAY})
    assert "1 file outside scope" in headline(pr)


async def test_a_ban_beside_a_plan_binds(world):
    pr = await finished(world, PLAN + "\nDo not touch: src/search/\n", {**FIX, **STRAY})
    assert "1 forbidden file changed" in headline(pr)


async def test_a_protected_file_that_the_plan_names_is_pointed_out(world):
    pr = await finished(world, PLAN + "- .github/workflows/ci.yml\n", {**FIX, **WORKFLOW})
    assert "1 protected file changed, as the plan asks" in headline(pr)
    assert not await pr.can_merge()


async def test_a_plan_is_not_the_contract_that_policy_requires(world):
    await world.set_policy("require_contract: true\n")
    assert "requires a contract" in headline(await finished(world, PLAN, FIX))


async def test_a_bare_word_is_a_limit_once_the_change_shows_it_to_be_a_folder(world):
    pr = await finished(world, "Allowed: billing", {"billing/invoice.py": "x = 1\n", **STRAY})
    assert "1 file outside scope" in headline(pr)
    await pr.comment(f"/checkpoint allow {pr.head} src/search/index.py")
    assert await pr.can_merge()


async def test_a_change_that_misses_the_bare_word_altogether_is_pointed_out(world):
    pr = await finished(world, "Allowed: billing", STRAY)
    assert "1 file may be outside what is allowed" in headline(pr)
    assert not await pr.can_merge()
