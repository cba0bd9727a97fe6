"""What is kept, and for how long."""

from datetime import timedelta

import pytest

from bot.service.maintenance.retention import prune
from tests.store.helpers import contents, on_sqlite
from tests.world import FIX, SCOPED


async def after(world, days):
    """Every table, once that many days have passed and `prune` has run."""
    await world.wait(days=days)
    await prune(world.bot.runtime)
    return await world.bot.runtime.database.run(contents)


def mentions(tables, world, *items):
    keys = {f"{kind}:{world.repo.id}:{item.number}" for item in items for kind in ("pull", "issue")}
    return {name for name, rows in tables.items() if any(keys.intersection(row) for row in rows)}


async def closed_task(world):
    pr = await world.green(SCOPED)
    await pr.merge()
    if world.issue.is_open:
        await world.issue.close()
    await world.wait(minutes=1)
    return world.issue, pr


@pytest.mark.slow
async def test_a_closed_task_goes_whole_once_its_retention_is_over(world):
    await world.set_policy("retention: 60 days\n")
    issue, pr = await closed_task(world)
    person = await world.repo.open_pull({"README.md": "# Our shop\n"})
    await person.close()
    await world.wait(minutes=1)
    assert {"ledger", "subjects", "publications", "receipts", "summaries"} <= mentions(
        await after(world, 59), world, issue, pr
    )
    left = await after(world, 2)
    assert mentions(left, world, issue, pr, person) == set()
    assert all(row[0].startswith("commit:") for row in left["publications"]), "GitHub may still show these checks"
    assert (await after(world, 340))["publications"] == []


@on_sqlite
async def test_a_task_with_an_open_pull_request_or_issue_is_kept(world):
    first = await world.green(SCOPED)
    await first.close()
    second, issue = await world.repo.agent_opens(world.issue), world.issue
    await second.agent_finishes()
    await issue.close()
    abandoned = await world.green(SCOPED, {"src/checkout/tax.py": "tax = 1\n"})
    await abandoned.close()
    await world.wait(minutes=1)
    left = await after(world, 1000)
    for kept in (issue, first, second, world.issue, abandoned):
        assert {"ledger", "subjects"} <= mentions(left, world, kept)
    assert any(second.head in row[0] for row in left["publications"])


@on_sqlite
async def test_the_time_counts_from_the_closing(world):
    pr = await world.green(SCOPED)
    await world.wait(days=399)
    await pr.merge()
    await world.wait(minutes=1)
    assert "ledger" in mentions(await after(world, 399), world, pr)
    assert mentions(await after(world, 2), world, pr) == set()


@on_sqlite
async def test_nothing_goes_while_the_policy_cannot_be_read(world):
    issue, pr = await closed_task(world)
    await world.set_policy("retention: 10 years, please\n")
    assert "ledger" in mentions(await after(world, 500), world, issue, pr)
    outage = world.github.faults.fail("GET", "^/repos", status=404, times=None)
    await world.set_policy("retention: 1 day\n")
    assert "ledger" in mentions(await after(world, 1), world, issue, pr)
    outage.clear()


async def test_a_delivery_is_remembered_while_github_could_send_it_again(world):
    await world.repo.open_pull(FIX)
    guids = {hook.guid for hook in world.github.hooks.emitted}

    def remembered(tables):
        return [row for row in tables["inbox"] if guids.intersection(row)]

    assert remembered(await after(world, 7))
    assert not remembered(await after(world, 2))


@on_sqlite
async def test_an_unfinished_delivery_is_never_pruned(world):
    world.github.faults.fail("GET", "/pulls/", times=None)
    await world.repo.open_pull(FIX)
    (opened,) = [hook.guid for hook in world.github.hooks.emitted if hook.name == "pull_request.opened"]
    world.github.clock.advance(timedelta(days=30))
    assert any(opened in row for row in (await after(world, 0))["inbox"])
