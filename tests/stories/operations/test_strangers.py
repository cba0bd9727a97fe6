"""Anyone can comment. That costs little, fills nothing, and takes nothing from those with access."""

from datetime import timedelta

import pytest

from bot.gate.entries import Decided, Refused
from bot.gate.events import strangers
from bot.gate.record import Subject
from bot.service.reconcile import issue as issue_job
from tests.world import FIX, SCOPED

pytestmark = pytest.mark.long
FLOOD = "/checkpoint help\n" * 3800


def calls_since(world, start):
    return [f"{each.method} {each.path}" for each in world.github.requests[start:]]


async def mute_otto(world, pr):
    await pr.comment("/checkpoint help\n" * 5, by="otto")
    assert strangers.is_muted(await world.record_of(pr), world.github.account("otto"))


async def test_a_flood_of_commands_leaves_a_few_entries_and_one_reply(world):
    pr = await world.green(SCOPED)
    for subject, on in ((world.subject_of(pr), pr), (Subject("issue", world.repo.id, "1"), world.issue)):
        replies = len(on.bot_comments)
        for _ in range(6):
            await on.comment(FLOOD, by="otto")
        assert len((await world.record_of(subject)).all(Refused)) == 6
        assert len(on.bot_comments) == replies + 1
    assert await pr.can_merge()


async def test_many_strangers_cannot_fill_a_record_either(world, monkeypatch):
    monkeypatch.setattr(strangers, "MAX_REFUSALS", 3)
    pr = await world.green()
    async with world.github.together():
        for number in range(6):
            await pr.comment("/checkpoint help", by=world.github.add_account(f"guest{number}").login)
    assert len((await world.record_of(pr)).all(Refused)) == 4

    world.github.hooks.lose(times=1)
    await pr.comment("/checkpoint reject No")
    await world.wait(minutes=10)
    assert pr.check.conclusion == "failure"
    await pr.comment("/checkpoint retry")
    assert await pr.can_merge()


async def test_past_twenty_commands_only_a_refusal_counts_and_the_reply_says_so(world):
    pr = await world.green(SCOPED)
    await pr.comment("".join(f"/checkpoint allow docs/{number}.md\n" for number in range(30)) + "/checkpoint reject No")
    assert [each.verb for each in (await world.record_of(pr)).all(Decided)] == ["allow"] * 20 + ["reject"]
    assert pr.check.conclusion == "failure"
    assert any("after the first 20" in comment for comment in pr.bot_comments)


async def test_idle_talk_costs_no_call_and_hides_no_lost_rejection(world):
    pr = await world.green()
    await world.wait(minutes=1)
    world.github.hooks.lose(times=1)
    await pr.comment("/checkpoint reject No")
    before = len(world.github.requests)
    for number in range(20):
        comment = await pr.comment(f"Any news? {number}", by="otto" if number % 4 else "lee")
        if number % 2:
            await comment.delete()
    assert calls_since(world, before) == []
    await world.wait(minutes=10)
    assert pr.check.conclusion == "failure"


async def test_a_muted_strangers_commands_cost_no_quota_and_never_shut_the_check(world):
    pr = await world.green()
    await mute_otto(world, pr)
    await world.wait(minutes=1)
    before, writes = len(world.github.requests), len(pr.check_history())
    for number in range(20):
        await pr.comment("/checkpoint recheck" if number % 2 else "/checkpoint reject No", by="otto")
    assert sum(each.charged for each in world.github.requests[before:]) <= 1
    assert len(pr.check_history()) == writes and await pr.can_merge()


async def test_a_strangers_edits_and_reviews_cost_no_quota_although_they_never_lead_to_muting(world):
    pr = await world.green()
    comment = await pr.comment("/checkpoint recheck", by="otto")
    await world.wait(minutes=1)
    meter = world.github.meter()
    for number in range(3):
        await comment.edit(f"/checkpoint recheck\n\nAny news? {number}", by="otto")
        await pr.review("changes_requested", by="otto")
    assert (meter.charged, meter.writes) == (0, 0), meter
    assert await pr.can_merge()


async def test_a_muted_account_that_is_given_access_is_heard_but_its_old_grants_are_not(world):
    pr = await world.agent_finishes(SCOPED, {"src/search/index.py": "index = 2\n"})
    await pr.ci_passes()
    await mute_otto(world, pr)
    await pr.comment("/checkpoint allow src/search/**", by="otto")
    world.repo.set_role("otto", "write")
    await pr.comment("/checkpoint recheck")
    assert not await pr.can_merge()
    await pr.comment("/checkpoint allow src/search/**", by="otto")
    assert await pr.can_merge()


async def test_with_little_quota_a_stranger_is_ignored_and_a_private_member_is_obeyed(world):
    pr = await world.green()
    world.github.faults.primary_limit(remaining=130)
    await pr.comment("/checkpoint help", by="otto")
    await pr.comment("/checkpoint reject No", by="otto")
    assert await pr.can_merge()

    world.github.hooks.lose(times=1)
    await pr.comment("/checkpoint reject No", by="lee")
    payload = next(each.payload for each in reversed(world.github.hooks.emitted) if each.event == "issue_comment")
    payload["comment"]["author_association"] = "NONE"
    await world.github.hooks.send("issue_comment", payload)
    assert not await pr.can_merge()


async def test_the_reserve_is_spent_on_nothing_but_withdrawals(world):
    pr = await world.green()
    world.github.faults.primary_limit(remaining=100, resets_in=timedelta(minutes=27))
    await world.repo.open_pull(FIX, by="otto", fork=True)
    before = len(world.github.requests)
    await world.repo.open_pull({"a.md": "text\n"}, by="otto", fork=True)
    await world.repo.open_issue(SCOPED, by="otto")
    assert calls_since(world, before) == []

    await pr.comment("/checkpoint reject No")
    assert calls_since(world, before) == ["POST /repos/acme/shop/check-runs"]
    assert not await pr.can_merge()
    await world.wait(minutes=27)
    assert pr.check.conclusion == "failure"


async def test_a_strangers_long_issue_is_not_parsed_until_it_becomes_a_task(world, monkeypatch):
    await world.repo.open_pull(FIX)
    with monkeypatch.context() as unparsed:
        unparsed.setattr(issue_job, "may_matter", None)
        issue = await world.repo.open_issue(SCOPED + "\nIt happens on Fridays.\n" * 500, by="otto")
    await issue.assign()
    assert "src/checkout/" in issue.bot_comment
