"""The same story gives the same record, however it is delivered and whatever our clock says."""

import json
import random
import re
from base64 import b64decode
from contextlib import nullcontext
from datetime import timedelta

import pytest

from bot.gate.entries import Closed, Decided
from bot.sandbox import Sandbox
from bot.sandbox.clock import SandboxClock
from bot.store import receipts
from tests.world import FIX, SCOPED, World, contract

SIGN_OFF = contract("checkpoints: [{name: sign-off, before: merge, continue_if: agreed}]")
AMENDED = {"src/checkout/total.py": "total = 2\n"}


async def receipt_of(world, pr):
    envelope = await world.bot.runtime.database.run(receipts.find, world.subject_of(pr))
    return envelope and json.loads(b64decode(json.loads(envelope)["payload"]))["predicate"]


async def outcome_of(world, pr):
    return (await world.record_of(pr)).closed.outcome


async def test_close_with_comment_keeps_the_rejection(world):
    pr = await world.green()
    async with world.github.together():
        await pr.comment("/checkpoint reject It rounds twice", by="lee")
        await pr.close()
    [rejection] = (await world.record_of(pr)).all(Decided)
    assert (rejection.verb, rejection.reason) == ("reject", "It rounds twice")


@pytest.mark.parametrize("is_delivered", [True, pytest.param(False, marks=pytest.mark.long)])
async def test_an_approval_heard_with_the_merge_is_in_the_receipt(world, is_delivered):
    pr = await world.green()
    if not is_delivered:
        world.github.hooks.hold("pull_request_review")
    async with world.github.together():
        await pr.review(by="lee")
        await pr.merge()
    assert [(given["verb"], given["by"]) for given in (await receipt_of(world, pr))["decisions"]] == [("accept", "lee")]


@pytest.mark.long
async def test_rework_heard_with_a_later_push_is_about_the_commit_before_it(world):
    pr = await world.green()
    sent_back = pr.head
    async with world.github.together():
        await pr.comment("/checkpoint rework It rounds twice", by="lee")
        await pr.push(AMENDED, force=True)
    await pr.ci_passes()
    assert (await world.record_of(pr)).last(Decided).sha == sent_back
    assert await pr.can_merge()


async def test_rework_after_a_push_whose_delivery_is_lost_still_holds(world):
    pr = await world.green()
    world.github.hooks.lose("pull_request")
    await pr.push(AMENDED)
    await pr.comment("/checkpoint rework It rounds twice", by="lee")
    await pr.ci_passes()
    await world.wait(seconds=5)
    assert pr.check.conclusion == "action_required"
    assert not await pr.can_merge()


@pytest.mark.parametrize("trouble", ["CI fails", pytest.param("it is rejected", marks=pytest.mark.long)])
async def test_a_merge_on_a_stale_green_is_a_bypass(world, trouble):
    pr = await world.green()
    async with world.downtime():
        await (pr.ci_fails() if trouble == "CI fails" else pr.comment("/checkpoint reject No", by="lee"))
        await pr.merge()
    await world.wait(seconds=15)
    assert await outcome_of(world, pr) == "bypassed"
    assert (await receipt_of(world, pr))["bypass"]["unmet"]


@pytest.mark.long
async def test_what_follows_a_merge_does_not_make_it_a_bypass(world):
    pr = await world.green(SCOPED)
    async with world.downtime():
        await pr.review(by="lee")
        await pr.merge()
        await pr.ci_fails()
        await pr.comment("/checkpoint reject Too late", by="lee")
        await world.issue.edit("Allowed: docs/**\n")
        await world.set_policy("checks: [another]\n")
    await world.wait(seconds=15)
    assert await outcome_of(world, pr) == "accepted"


@pytest.mark.long
async def test_ci_that_passes_after_a_bypass_does_not_excuse_it(world):
    pr = await world.agent_finishes()
    run = await pr.start_workflow()
    async with world.downtime():
        await pr.review(by="lee")
        await pr.merge("adam", bypass=True)
        await run.finish()
    await world.wait(seconds=15)
    assert await outcome_of(world, pr) == "bypassed"


@pytest.mark.parametrize("seconds", [3, pytest.param(30, marks=pytest.mark.long)])
async def test_a_bypass_just_after_a_rejection_is_one_though_our_clock_is_ahead(world, seconds):
    world.clock_error = timedelta(seconds=seconds)
    pr = await world.green()
    await world.wait(minutes=1)
    await pr.comment("/checkpoint reject No", by="lee")
    await pr.merge("adam", bypass=True)
    assert await outcome_of(world, pr) == "bypassed"


@pytest.mark.long
async def test_an_auto_merge_is_no_bypass_though_our_clock_is_ahead(world):
    world.clock_error = timedelta(seconds=3)
    pr = await world.green()
    await pr.merge()
    assert await outcome_of(world, pr) == "accepted"


@pytest.mark.long
async def test_the_receipt_shows_that_a_new_contract_voided_an_acceptance(world):
    pr = await world.green(SCOPED)
    async with world.github.together():
        await pr.review(by="lee")
        await world.issue.edit("Allowed: src/**\n")
    await pr.review(by="maya")
    await pr.merge()
    receipt = await receipt_of(world, pr)
    shown = [(given["by"], given["contract"] == receipt["contract"], given["void"]) for given in receipt["decisions"]]
    assert shown == [("lee", False, True), ("maya", True, False)]


ACTS = {
    "approve": lambda pr: pr.review(by="lee"),
    "request changes": lambda pr: pr.review("changes_requested", by="lee"),
    "accept": lambda pr: pr.comment(f"/checkpoint accept {pr.head}", by="lee"),
    "sign off": lambda pr: pr.comment(f"/checkpoint approve sign-off {pr.head}", by="lee"),
    "reject": lambda pr: pr.comment("/checkpoint reject No", by="lee"),
    "rework": lambda pr: pr.comment("/checkpoint rework Again", by="lee"),
    "retry": lambda pr: pr.comment("/checkpoint retry", by="lee"),
    "override": lambda pr: pr.comment(f"/checkpoint override {pr.head} Urgent", by="adam"),
    "a stranger rejects": lambda pr: pr.comment("/checkpoint reject No", by="otto"),
    "CI fails": lambda pr: pr.ci_fails(),
    "CI passes": lambda pr: pr.ci_passes(),
    "push": lambda pr: pr.push({"src/checkout/total.py": f"total = '{pr.head}'\n"}),
    "force-push": lambda pr: pr.push({"src/checkout/total.py": f"total = '{pr.head}'\n"}, force=True),
    "close": lambda pr: pr.close(),
    "merge": lambda pr: pr.merge("adam", bypass=True),
}
ENDINGS = ("close", "merge", "merge")


def story_for(rng):
    """Acts in batches. A push ends its batch, since a commit that was never given a check cannot have passed one."""
    batches = [[]]
    for act in [*rng.choices([name for name in ACTS if name not in ENDINGS], k=rng.randint(3, 7)), rng.choice(ENDINGS)]:
        batches[-1].append(act)
        if "push" in act or rng.random() < 0.25:
            batches.append([])
    return [batch for batch in batches if batch]


async def play(folder, story, has_checkpoint, delivery, clock_error):
    """What the story leaves: its decisions, its outcome and its receipt."""
    async with Sandbox(folder / "github", SandboxClock()) as github:
        world = World(github, folder / "data")
        world.clock_error = clock_error
        github.hooks.send_singly(enabled=delivery == "singly")
        await world.start()
        await world.bot.worker.idle()
        pr = await world.agent_finishes(SIGN_OFF if has_checkpoint else SCOPED, FIX)
        await pr.ci_passes()
        for batch in story:
            async with {"batches": github.together, "restarts": world.downtime}.get(delivery, nullcontext)():
                for act in batch:
                    await ACTS[act](pr)
            await world.wait(seconds=15)
        record, receipt = await world.record_of(pr), await receipt_of(world, pr)
        await world.stop()
    # The hash of a ledger depends on how many verdicts it holds, and a job's link on how many checks we wrote.
    receipt = json.loads(re.sub(r"/job/\d+", "", json.dumps(receipt or {}))) | {"ledgers": None}
    decisions = [(d.verb, d.by.login, d.at, d.sha, d.change, d.contract) for d in record.all(Decided)]
    return receipt | {"decided": decisions, "closed": record.all(Closed)}


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=pytest.mark.long if n < 3 else pytest.mark.slow) for n in range(12)]
)
async def test_a_story_gives_one_record(tmp_path, seed):
    rng = random.Random(seed)
    story, has_checkpoint = story_for(rng), rng.random() < 0.5
    expected = await play(tmp_path / "singly", story, has_checkpoint, "singly", timedelta())
    for delivery in ("batches", "restarts", "as they come"):
        error = timedelta(seconds=rng.choice([-30, -3, 3, 30]))
        assert await play(tmp_path / delivery, story, has_checkpoint, delivery, error) == expected, (
            story,
            delivery,
            error,
        )
