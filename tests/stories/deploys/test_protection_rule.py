"""GitHub asks whether a job may deploy, and the bot answers."""

import logging

import pytest

from bot.admin.exports import Wanted, export_record
from bot.audit.verification import verify_file
from bot.gate.events import strangers
from bot.service.receipts import signing_key
from tests.deploys import NO_DEPLOY, PLAN, approval, calls, guard, needing_approval
from tests.stories.journeys.test_articles import FULL_YAML
from tests.visitors import Visitor, allow_sign_in, words
from tests.world import FIX, SCOPED, contract, pastes, receipt

README = {"README.md": "# Our shop\n"}
MORE = {"src/checkout/tax.py": "tax = 1\n"}


async def test_the_articles_contract_goes_from_assignment_to_a_held_deploy_and_its_approval(world, production):
    await allow_sign_in(world)
    failure = await world.repo.ci_fails()
    pr = await world.agent_starts(FULL_YAML)
    found = f"failing_check_url: {failure.url}\nRoot cause: floats\nfiles_expected_to_change: src/checkout/total.py"
    await pr.edit(found, by="Copilot")
    await pr.agent_pushes(FIX)
    await pr.agent_finishes(receipt(pr.head) + PLAN)
    await pr.ci_passes()
    await pr.review("approved", by="lee")
    sha = await pr.merge()

    run = await production.deploy()
    assert run.is_waiting, "the review that let it merge does not let it deploy"
    (status,), (call,) = run.reports, calls(pr)
    async with Visitor(world.url) as visitor:
        page = words(await visitor.sign_in("rita", "/deploys/acme/shop"))
    for said in (status, call, page):
        assert f"#{pr.number} has a contract that forbids" in said
        assert "revert the commit and run migrate down" in said and approval(sha) in said
    assert "@lee" in call
    await world.wait(minutes=30)
    assert (len(run.reports), len(calls(pr))) == (1, 1)

    await pr.comment(pastes(call)[0] + " -- the plan is sound", by="lee")
    assert run.decisions == ["approved"] and not run.is_waiting
    assert pr.comments[-1].reactions == ["+1"]

    database = world.bot.runtime.database
    exported = await database.run(export_record, Wanted("acme/shop", pr.number), world.github.clock.now())
    assert verify_file(exported, [(await database.run(signing_key)).public_key()]).merges
    assert b"deploy_decided" in exported and b"the plan is sound" in exported

    await run.finish()
    await world.repo.push(README)
    assert (await production.deploy()).decisions == ["approved"], "the range now starts after that merge"


@pytest.mark.long
async def test_peoples_changes_and_an_ordinary_task_deploy_at_once(world, production):
    task = await world.green(SCOPED)
    await task.merge()
    await (await world.repo.open_pull(README)).merge(method="squash")
    await world.repo.push(MORE)
    assert (await production.deploy()).decisions == ["approved"]
    assert calls(task) == []


@pytest.mark.parametrize("method", ["merge", "squash", "rebase", "queue"])
@pytest.mark.long
async def test_a_merge_is_found_however_it_was_made_though_githubs_lookup_lags(world, production, method):
    pr = await world.agent_starts(NO_DEPLOY)
    await pr.agent_pushes(FIX)
    await pr.agent_pushes(MORE)
    await pr.agent_finishes()
    await pr.ci_passes()
    world.repo.delay_pull_lookup()
    if method == "queue":
        theirs = await world.repo.open_pull(README)
        world.repo.enable_merge_queue(method="squash")
        group = await world.repo.enqueue(pr, theirs)
        await group.ci_passes()
        await group.merge()
    else:
        await pr.merge(method=method)
    run = await production.deploy()
    assert run.decisions == []
    await world.wait(seconds=20)
    assert run.is_waiting and "No rollback plan" in run.reports[-1] and len(calls(pr)) == 1


async def test_an_empty_lookup_is_waited_out_and_is_never_taken_for_a_push(world, production):
    world.repo.delay_pull_lookup()
    await (await world.repo.open_pull(README)).merge(method="squash")
    run = await production.deploy()
    assert run.is_waiting and "not yet known" in run.reports[0]
    await world.wait(seconds=20)
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_a_merge_whose_delivery_was_lost_is_recorded_first(world, production):
    pr = await world.green(NO_DEPLOY)
    world.github.hooks.lose("pull_request", "push")
    await pr.merge(method="squash")
    run = await production.deploy()
    await world.wait(seconds=10)
    assert run.is_waiting and "forbids `production_deploy`" in run.reports[-1]


@pytest.mark.parametrize(("how", "said"), [("bypass", "not green"), ("override", "by an override")])
@pytest.mark.long
async def test_a_merge_past_the_gate_needs_a_person(world, production, how, said):
    pr = await world.agent_finishes(SCOPED)
    await pr.ci_fails()
    if how == "override":
        await pr.comment(f"/checkpoint override {pr.head} CI is down", by="adam")
    await pr.merge(bypass=True)
    run = await production.deploy()
    assert run.is_waiting and said in run.reports[0]


@pytest.mark.long
async def test_an_irreversible_task_needs_a_person_though_its_merge_was_approved(world, production):
    pr = await world.agent_finishes(contract("task_class: irreversible"), FIX, lambda sha: receipt(sha) + PLAN)
    await pr.ci_passes()
    await pr.comment(f"/checkpoint accept {pr.head}\n/checkpoint approve irreversible_action {pr.head}", by="lee")
    await pr.merge()
    await world.issue.edit(SCOPED)
    run = await production.deploy()
    assert run.is_waiting and "is of class `irreversible`. Rollback plan" in run.reports[0]


@pytest.mark.long
async def test_a_persons_squash_does_not_hide_the_task_that_was_merged_into_it(world, production):
    outer = await world.repo.open_pull(README)
    inner = await world.repo.agent_opens(await world.dispatch(NO_DEPLOY), base=outer.branch)
    await inner.agent_pushes(FIX)
    await inner.agent_finishes()
    await inner.ci_passes()
    await inner.merge()
    await outer.merge(method="squash")
    run = await production.deploy()
    assert run.is_waiting and f"#{inner.number} has a contract" in run.reports[0]


@pytest.mark.long
async def test_an_agents_work_that_no_pull_request_merged_needs_a_person(world, production):
    pr = await world.green(SCOPED)
    unmerged = await production.deploy(branch=pr.branch)
    await world.repo.push(README, by="Copilot")
    for run in (unmerged, await production.deploy()):
        assert run.is_waiting and "is an agent's work" in run.reports[0]
    assert calls(pr) == [], "an approval would not work on an open pull request"


async def test_only_a_new_command_by_an_approver_for_the_waiting_commit_counts(world, production):
    pr = await needing_approval(world)
    stale, old = world.repo.tip(), await production.deploy()
    await old.cancel()
    await world.repo.push(README)
    sha, run = world.repo.tip(), await production.deploy()
    for text, by, reply in [
        (approval(sha), "Copilot", "is not a person"),
        (approval(sha), "rita", "is not a person"),
        (approval(sha), "maya", "only `lee` or an admin"),
        (approval(stale), "lee", approval(sha)),
        (approval(sha, "staging"), "lee", "no environment called `staging`"),
        (f"/checkpoint approve deploy {sha}", "lee", "names its environment"),
    ]:
        await pr.comment(text, by=by)
        assert reply in pr.bot_comments[-1]
    await pr.comment(f"/checkpoint accept {sha}\n\n> {approval(sha)}", by="lee")
    assert run.is_waiting and run.decisions == []
    await world.issue.comment(approval(sha, "Production"), by="lee")
    assert run.decisions == ["approved"] and old.decisions == []
    assert not any("Nothing was done" in comment for comment in world.issue.bot_comments)


@pytest.mark.long
async def test_an_approval_ahead_of_the_request_grants_nothing(world, production):
    pr = await needing_approval(world)
    await pr.comment(approval(world.repo.tip()), by="lee")
    assert "does not name a commit that is waiting" in pr.bot_comments[-1]
    assert (await production.deploy()).is_waiting


@pytest.mark.long
async def test_strangers_cannot_drown_out_the_approver(world, production, monkeypatch):
    monkeypatch.setattr(strangers, "MAX_REFUSALS", 2)
    pr = await needing_approval(world)
    run = await production.deploy()
    for by in ("otto", "otto", "otto", "lee"):
        assert run.is_waiting
        await pr.comment(approval(world.repo.tip()), by=by)
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_an_approval_is_for_one_commit_and_one_environment(world, production):
    await world.set_policy(f"environments:\n  production: {{since: {world.repo.tip()}}}\n  staging:\n")
    staging = world.repo.add_environment("staging", apps=["checkpoint"])
    pr = await needing_approval(world)
    sha, runs = world.repo.tip(), [await production.deploy(), await staging.deploy()]
    await world.repo.push(README)
    runs.append(await production.deploy())
    await pr.comment(approval(sha), by="lee")
    assert [run.decisions for run in runs] == [["approved"], [], []]


@pytest.mark.long
async def test_a_refusal_fails_the_job_and_its_reruns_until_it_is_taken_back(world, production):
    pr = await needing_approval(world)
    sha, run = world.repo.tip(), await production.deploy()
    await pr.comment(f"/checkpoint reject deploy production {sha[:7]} not on a Friday", by="lee")
    await run.rerun()
    assert run.decisions == ["rejected", "rejected"] and "Refused by lee" in run.reports[-1]
    await pr.comment(approval(sha), by="lee")
    await run.rerun()
    assert run.decisions[2:] == ["approved"] and len(calls(pr)) == 1


@pytest.mark.long
async def test_a_failed_deploy_starts_no_range_whatever_status_is_forged_and_its_rerun_needs_nobody(world, production):
    pr = await needing_approval(world)
    run = await production.deploy()
    await pr.comment(approval(world.repo.tip()), by="lee")
    await run.finish("failure")
    run.post_deployment_status("success")
    production.post_deployment()
    await world.repo.push(README)
    assert (await production.deploy()).is_waiting
    await run.rerun()
    assert run.decisions == ["approved", "approved"]


@pytest.mark.long
async def test_a_rollback_goes_at_once_and_rolling_forward_is_asked_again(world, production):
    before = world.repo.tip()
    pr = await needing_approval(world)
    run = await production.deploy()
    await pr.comment(approval(world.repo.tip()), by="lee")
    await run.finish()
    back = await production.deploy(before)
    assert back.decisions == ["approved"] and "a rollback" in back.reports[0]
    await back.finish()
    await world.repo.push(README)
    assert (await production.deploy()).is_waiting


@pytest.mark.long
async def test_a_run_left_waiting_is_not_let_go_as_a_rollback_once_a_newer_one_is_live(world, production):
    pr = await needing_approval(world)
    older, left = world.repo.tip(), await production.deploy()
    await world.repo.push(README)
    newer = await production.deploy()
    await pr.comment(approval(world.repo.tip()), by="lee")
    await newer.finish()
    await world.wait(minutes=21)
    assert left.decisions == [] and "went live while this one was held" in left.reports[-1]
    assert len(calls(pr)) == 2
    await pr.comment(approval(older), by="lee")
    assert left.decisions == ["approved"]


@pytest.mark.long
async def test_the_first_deploy_needs_a_start_or_a_person(world):
    await world.github.allow_deployments()
    await world.set_policy("environments: [production]")
    production = world.repo.add_environment("production", apps=["checkpoint"])
    run = await production.deploy()
    assert run.is_waiting and "set `since`" in run.reports[0] and "on any issue" in run.reports[0]
    await (await world.repo.open_issue("Release")).comment(pastes(run.reports[0])[0])
    await run.finish()
    await world.repo.push(README)
    assert (await production.deploy()).decisions == ["approved"]


@pytest.mark.long
async def test_a_lost_request_and_a_lost_approval_are_both_found(world, production):
    pr = await needing_approval(world)
    world.github.hooks.lose("deployment_protection_rule", "issue_comment")
    run = await production.deploy()
    assert run.reports == []
    await world.wait(minutes=11)
    assert len(calls(pr)) == 1
    await pr.comment(approval(world.repo.tip()), by="lee")
    await world.wait(minutes=11)
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_a_status_that_keeps_changing_leaves_room_for_the_answer(world, production):
    policy, pr = world.repo.read(".github/checkpoint.yml"), await needing_approval(world)
    sha, run = world.repo.tip(), await production.deploy()
    for _ in range(5):
        await world.set_policy("environments: [staging]")
        await world.set_policy(policy)
    assert len(run.reports) == 8 and len(calls(pr)) == 2, "one call for the hold, and one for the policy"
    await pr.comment(approval(sha), by="lee")
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_observing_it_approves_and_says_what_it_would_have_held(world):
    production = await guard(world, "mode: observe")
    pr = await needing_approval(world)
    run = await production.deploy()
    assert run.decisions == ["approved"] and pr.bot_comments == []
    assert "it would have said: Held" in run.reports[0] and f"#{pr.number} has a contract" in run.reports[0]


@pytest.mark.long
async def test_a_broken_policy_neither_lets_a_deploy_go_nor_changes_who_approves(world, production):
    pr = await needing_approval(world)
    await world.set_policy("environments: [")
    run = await production.deploy()
    await pr.comment(approval(world.repo.tip()), by="maya")
    assert run.is_waiting
    await pr.comment(approval(world.repo.tip()), by="lee")
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_while_github_fails_nothing_is_approved(world, production):
    await world.repo.push(README)
    fault = world.github.faults.fail("GET", "/compare/", times=None)
    run = await production.deploy()
    assert run.decisions == []
    fault.clear()
    await world.wait(minutes=1)
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_a_request_with_no_deployment_is_judged_by_its_run(world, production, caplog):
    await needing_approval(world)
    run = await production.deploy(deployment=False)
    assert run.is_waiting and "forbids" in run.reports[0] and "has no deployment" in caplog.text


@pytest.mark.long
async def test_an_environment_that_the_policy_does_not_name_waits_until_it_does(world, production, caplog):
    run = await world.repo.add_environment("staging", apps=["checkpoint"]).deploy()
    assert run.is_waiting and "does not name `staging`" in run.reports[0]
    assert any(
        record.levelno == logging.WARNING and "does not name" in record.getMessage() for record in caplog.records
    )
    await world.set_policy(f"environments:\n  staging: {{since: {world.repo.tip()}}}")
    assert run.decisions == ["approved"]


@pytest.mark.long
async def test_a_foreign_callback_is_never_called_and_the_run_is_answered_on_our_own_host(world, production, caplog):
    world.github.hooks.lose("deployment_protection_rule")
    run = await production.deploy()
    world.github.hooks.restore()
    asked = [hook for hook in world.github.hooks.emitted if "deployment_callback_url" in hook.payload][-1].payload
    foreign = asked["deployment_callback_url"].replace(world.github.api_url, f"{world.url}/elsewhere")
    await world.github.hooks.send("deployment_protection_rule", asked | {"deployment_callback_url": foreign})
    assert "foreign callback address" in caplog.text and run.decisions == ["approved"]


@pytest.mark.parametrize("name", ["deploy", "deploy production"])
@pytest.mark.long
async def test_a_checkpoint_called_deploy_is_still_approved_by_its_name(world, production, name):
    listed = f"checkpoints:\n  - name: {name}\n    before: irreversible_action"
    pr = await world.agent_finishes(contract(listed))
    await pr.ci_passes()
    if name == "deploy":
        await pr.comment(approval(pr.head), by="lee")
        assert "Decide a deploy on a merged pull request" in pr.bot_comments[-1]
    assert not await pr.can_merge()
    await pr.comment(f"/checkpoint approve {name} {pr.head}")
    assert await pr.can_merge(), pr.bot_comment
