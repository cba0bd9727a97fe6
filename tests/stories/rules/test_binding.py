"""Green means "for this exact commit"."""

import pytest
from inline_snapshot import snapshot

from tests.world import FIX, NO_CONTRACT, SCOPED, contract, headline, receipt

ACCEPTED_RECEIPT = contract("task_class: customer_path")
ELSEWHERE = {"src/search/index.py": "index = 2\n"}


async def test_a_push_needs_its_own_ci(world):
    pr = await world.green()
    first = pr.head

    await pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    assert not await pr.can_merge()
    assert first[:7] in pr.bot_comment and pr.head[:7] in pr.bot_comment

    await pr.ci_passes(sha=first)
    assert not await pr.can_merge()
    await pr.ci_passes()
    assert await pr.can_merge()


@pytest.mark.parametrize(
    "success",
    [
        pytest.param(lambda pr: pr.post_check("test", "neutral"), id="a neutral check"),
        pytest.param(lambda pr: pr.post_stepless_job("test"), id="a stepless job", marks=pytest.mark.long),
        pytest.param(lambda pr: pr.post_status("test", by="Copilot"), id="the agent's status"),
        pytest.param(lambda pr: pr.post_check("test", app="copilot-swe-agent"), id="the agent's check"),
    ],
)
async def test_a_success_that_tested_nothing_opens_nothing(world, success):
    pr = await world.agent_finishes()
    await pr.mark_ready()
    await success(pr)
    await world.wait(minutes=3)
    assert not await pr.can_merge()
    assert not pr.was_ever_green()
    assert f"/checkpoint approve ci {pr.head[:12]}" in pr.bot_comment


async def test_a_stepless_job_does_not_hide_the_real_one(world):
    pr = await world.agent_starts()
    await pr.agent_pushes(FIX)
    await pr.ci_fails("test")
    await pr.post_stepless_job("test")
    await pr.agent_finishes()
    assert not await pr.can_merge()
    assert pr.check.conclusion == "failure"


@pytest.mark.parametrize("policy", ["", pytest.param("checks: [test]", marks=pytest.mark.long)])
async def test_the_gate_follows_each_rerun(world, policy):
    await world.set_policy(policy)
    pr = await world.agent_finishes()
    run = await pr.ci_passes()
    assert await pr.can_merge()

    await run.rerun()
    assert pr.check.status == "in_progress" and not await pr.can_merge()
    await run.finish("failure")
    assert pr.check.conclusion == "failure"
    await run.rerun()
    assert pr.check.status == "in_progress"
    await run.finish("success")
    assert await pr.can_merge()


@pytest.mark.long
async def test_held_workflows_say_what_to_press(world):
    pr = await world.agent_finishes()
    run = await pr.start_workflow(held=True)
    assert not await pr.can_merge()
    assert pr.check.conclusion == "action_required"
    assert pr.bot_comment == snapshot("""\
<!-- checkpoint: verdict -->
### 🛑 Blocked: CI is held for approval
GitHub runs no workflow on an agent's commit until a person lets it.

**Next, @maya:** press **Approve and run workflows** on the pull request.

<details><summary>More</summary>

✅ Scope: 1 file, in no protected or forbidden place (verified)  \n\
✅ Base: up to date with `main` (verified)

</details>

<sub>#1 · attempt 1 · `c971ad1` · [Details](https://github.com/acme/shop/pull/2/checks)</sub>\
""")

    await run.approve()
    await run.finish()
    assert await pr.can_merge()


async def test_a_moved_target_withdraws_green_under_a_declared_contract(world):
    pr = await world.green(SCOPED)
    await world.repo.push(ELSEWHERE)
    assert not await pr.can_merge()
    assert "press **Update branch**" in pr.bot_comment


@pytest.mark.parametrize(
    ("moved", "still_green"),
    [
        pytest.param(ELSEWHERE, True, marks=pytest.mark.long),
        ({"src/checkout/cart.py": "first\n" + "".join(f"line {n}\n" for n in range(30))}, False),
        pytest.param({"package.json": '{"x": 1}\n'}, True, marks=pytest.mark.long),
        pytest.param({".github/workflows/ci.yml": "on: push\n"}, True, marks=pytest.mark.long),
    ],
)
async def test_under_overlap_only_a_shared_file_does(world, moved, still_green):
    await world.set_policy("base_moved: overlap")
    appended = world.repo.read("src/checkout/cart.py") + "last\n"
    pr = await world.green(NO_CONTRACT, {"src/checkout/cart.py": appended})
    await world.repo.push({"docs/a.md": "a\n"})
    assert await pr.can_merge()
    assert "the combination was not tested" in pr.bot_comment

    await world.repo.push(moved)
    assert await pr.can_merge() is still_green


@pytest.mark.long
async def test_notes_and_acceptance_survive_a_rebase_and_ci_does_not(world):
    pr = await world.agent_finishes(ACCEPTED_RECEIPT, summary=receipt)
    await pr.ci_passes()
    await pr.comment(f"/checkpoint accept {pr.head}")
    accepted = pr.head
    await world.repo.push({**ELSEWHERE, ".github/workflows/ci.yml": "on: push\n"})

    await pr.rebase()
    assert not await pr.can_merge()
    await pr.ci_passes()
    assert not await pr.can_merge(), "the reported test run is for the old commit"
    await pr.comment(f"Evidence: pytest tests/checkout, exit 0, run at {pr.head}")
    assert await pr.can_merge()
    assert f"carried from `{accepted[:7]}`" in pr.bot_comment
    assert f"Accepted by maya at `{accepted[:7]}`, with the same content" in pr.bot_comment


async def test_an_update_does_not_clear_a_rework(world):
    cart = world.repo.read("src/checkout/cart.py")
    pr = await world.green(SCOPED, {"src/checkout/cart.py": cart + "last\n"})
    await pr.comment("/checkpoint rework Round half up")
    await world.repo.push({"src/checkout/cart.py": "first\n" + cart})
    await pr.update_branch()
    await pr.ci_passes()
    assert not await pr.can_merge()

    await pr.agent_starts()
    await pr.agent_pushes(FIX)
    await pr.ci_passes()
    assert not await pr.can_merge()
    await pr.agent_finishes()
    assert await pr.can_merge()


@pytest.mark.parametrize("is_delivered", [True, pytest.param(False, marks=pytest.mark.long)])
async def test_a_retarget_makes_earlier_pull_request_runs_stale(world, is_delivered):
    await world.repo.create_branch("scratch")
    pr = await world.repo.agent_opens(await world.dispatch(), base="scratch")
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    run = await pr.ci_passes()
    assert pr.check.conclusion == "success"

    if not is_delivered:
        world.github.hooks.lose("pull_request.edited")
    await pr.retarget("main")
    await run.rerun()
    await run.finish()
    assert not await pr.can_merge()
    assert "ran against the earlier base branch" in headline(pr)

    await pr.ci_passes()
    assert await pr.can_merge()


async def test_a_retarget_brings_in_the_old_targets_files(world):
    await world.repo.create_branch("scratch")
    await world.repo.push({"src/auth/session.py": "open = True\n"}, "scratch")
    pr = await world.repo.agent_opens(await world.dispatch(SCOPED), base="scratch")
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes(event="push")
    await pr.retarget("main")
    assert not await pr.can_merge()
    assert "1 file outside scope" in headline(pr)


async def test_a_second_pull_request_cannot_launder_a_blocked_commit(world):
    pr = await world.agent_finishes(SCOPED, ELSEWHERE)
    await pr.ci_passes()
    copy = await world.repo.open_pull(head_sha=pr.head, by="lee")
    assert not await pr.can_merge() and not await copy.can_merge()
    assert not pr.was_ever_green()
    assert copy.check.title.startswith(f"#{pr.number} has this commit")

    await pr.close()
    assert await copy.can_merge()


async def test_nor_when_the_agents_own_delivery_is_lost(world):
    pr = await world.agent_finishes(SCOPED)
    world.github.hooks.lose("pull_request.synchronize")
    await pr.agent_pushes(ELSEWHERE)
    await world.repo.open_pull(head_sha=pr.head, by="lee")
    assert not pr.was_ever_green()
    assert "1 file outside scope" in headline(pr)


async def test_a_check_event_finds_its_pull_request_by_commit(world):
    blog = world.github.add_repo("acme/blog")
    namesake = await blog.open_pull(FIX, labels=["agent-task"])
    fork = await world.repo.open_pull(FIX, by="otto", fork=True, labels=["agent-task"])
    assert fork.number == namesake.number

    await fork.ci_passes()
    assert await fork.can_merge()
    assert not await namesake.can_merge()


@pytest.mark.long
async def test_and_not_by_the_numbers_that_it_lists(world):
    other = await world.agent_finishes(files=ELSEWHERE)
    pr = await world.agent_finishes()
    world.github.hooks.lose()
    await pr.post_check("test")
    world.github.hooks.restore()
    assert not await pr.can_merge()
    payload = {
        "action": "completed",
        "check_run": {
            "id": 1,
            "name": "test",
            "head_sha": pr.head,
            "status": "completed",
            "conclusion": "success",
            "pull_requests": [{"number": other.number, "base": {"repo": {"id": 999}}}],
        },
        **world.envelope,
    }
    await world.github.hooks.send("check_run", payload)
    assert await pr.can_merge()
    assert not await other.can_merge()
