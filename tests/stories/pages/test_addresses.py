"""Where a task's addresses lead, and what can be downloaded from them."""

import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from bot.cli.audit import audit
from bot.cli.export import export
from tests.agent import Agent
from tests.commands import call, call_beside
from tests.visitors import Visitor, allow_sign_in, listed, page_of, words
from tests.world import FILES, FIX, SCOPED, contract

pytestmark = pytest.mark.long


async def test_an_issue_leads_to_the_pull_request_that_merged(world, maya):
    pull = await world.green()
    duplicate = await world.repo.agent_opens(world.issue)
    await pull.merge()
    assert (await page_of(maya, world.issue)).url.path.endswith(f"/{pull.number}")
    await duplicate.close()
    page = await page_of(maya, world.issue, f"?commit={pull.head}")
    assert page.url.raw_path.decode().endswith(f"/{pull.number}?commit={pull.head}")


async def test_an_unknown_commit_says_so(world, maya):
    pull = await world.green()
    merge = await pull.merge()
    for commit in ("nonsense", "f" * 40, pull.head[:3], "<b>" * 900):
        page = await maya.get(f"/tasks/acme/shop/{pull.number}", params={"commit": commit})
        assert (page.status_code, "Unknown commit" in page.text, "<b>" in page.text) == (404, True, False)
    assert pull.head in words(await page_of(maya, pull, f"?commit={merge}"), "scene")


async def test_titles_follow_edits(world, maya):
    pull = await world.green()
    await world.issue.retitle("Round the totals")
    assert "Round the totals" in words(await maya.get("/"))
    await pull.merge()
    await world.issue.retitle("Round every total")
    assert "<h1>Round every total</h1>" in (await page_of(maya, pull)).text


async def test_links_survive_renames_and_tell_a_stranger_nothing(world, maya):
    world.repo = world.github.add_repo("acme/vault", files=FILES, private=True)
    pull = await world.green()
    for name in ("safe", "strongroom"):
        await world.repo.rename(name)
        await pull.comment("/checkpoint recheck")
    # Another repository may take the name.
    await world.github.add_repo("acme/vault", files=FILES).open_issue(SCOPED)
    for name in ("vault", "Safe"):
        page = await maya.get(f"/tasks/acme/{name}/{pull.number}?commit={pull.head}")
        assert page.url.raw_path.decode() == f"/tasks/acme/strongroom/{pull.number}?commit={pull.head}"
        assert (await call_beside(world, export, f"acme/{name}#{pull.number}")).exit_code == 0
    assert listed(await maya.get("/tasks/acme/Safe")) == [f"acme/strongroom#{pull.number}"]
    assert (await maya.get("/insights.csv?repository=acme/safe")).status_code == 200
    await maya.sign_in("otto")
    assert "strongroom" not in (await maya.get("/tasks?repository=acme/safe")).text
    stranger = await maya.get(f"/tasks/acme/safe/{pull.number}")
    assert (stranger.status_code, "strongroom" in f"{stranger.url}{stranger.text}") == (404, False)


@pytest.mark.parametrize("database_kind", ["sqlite"])
async def test_links_that_the_release_posted_survive_a_rename_that_it_saw(released):
    with closing(sqlite3.connect(released.settings.data_dir / "checkpoint.db")) as database, database:
        database.execute("UPDATE repositories SET name = 'acme/store'")
    await released.repo.rename("store")
    await released.start()
    await allow_sign_in(released)
    async with Visitor(released.url) as maya:
        page = await maya.sign_in("maya", "/tasks/acme/shop/2")
    assert (page.status_code, page.url.path) == (200, "/tasks/acme/store/2")


@pytest.mark.parametrize("bypass", [False, True])
async def test_a_merged_task_is_audited_from_its_page_alone(world, maya, tmp_path, monkeypatch, bypass):
    monkeypatch.chdir(tmp_path)
    pull = await (world.agent_finishes() if bypass else world.green())
    merge = await pull.merge("adam", bypass=bypass)
    page, closed = await page_of(maya, pull), (await world.record_of(pull)).closed
    assert f"Merged {closed.at:%Y-%m-%d %H:%M:%S} UTC by adam" in words(page, "audit")
    assert f"Merge commit {merge}" in words(page, "audit")

    downloads = re.findall(r'<a [^>]*href="([^"]+)" download="([^"]+)"', page.text)
    for address, name in downloads:
        (tmp_path / name).write_bytes((await maya.get(page.url.join(address))).content)
    commands = re.findall(r"<pre>checkpoint audit (.*?)</pre>", page.text)
    assert (len(downloads), len(commands)) == (3, 2)
    for command in commands:
        checked = call(audit, *shlex.split(command))
        assert checked.exit_code == 0 and merge in command, checked.output

    for address in (page.url, f"https://example.com/gate/tasks/acme/shop/{pull.number}?commit=abc#scene"):
        exported = await call_beside(world, export, str(address), "--receipt")
        assert exported.stdout_bytes == (tmp_path / downloads[0][1]).read_bytes()


async def test_only_a_reader_of_every_repository_in_the_record_gets_it(world, maya):
    pull = await world.green()
    await world.github.add_repo("acme/vault", files=FILES, private=True).agent_opens(world.issue)
    await pull.merge()
    path = f"/tasks/acme/shop/{pull.number}"
    for login, status in (("maya", 200), ("otto", 403)):
        await maya.sign_in(login)
        page = await maya.get(path)
        assert ("record.jsonl" in page.text) == (status == 200)
        for name in ("receipt.json", "record.jsonl"):
            answer = await maya.get(f"{path}/{name}")
            assert answer.status_code == status
    assert "vault" not in page.text + answer.text


async def test_an_open_task_has_a_record_and_no_receipt(world, maya):
    pull = await world.agent_finishes(SCOPED, FIX)
    path = f"/tasks/acme/shop/{pull.number}"
    assert (await maya.get(f"{path}/record.jsonl")).headers["content-disposition"].startswith("attachment")
    assert "has no receipt" in words(await maya.get(f"{path}/receipt.json"))
    assert (await maya.get("/tasks/acme/shop/99/record.jsonl")).status_code == 404


async def test_a_private_issue_stays_private_once_the_pull_request_is_linked_to_another(world, maya):
    vault = world.github.add_repo("acme/vault", files=FILES, private=True)
    gate = "checkpoints: [{name: hush_stop, before: merge, required_evidence: [hush_field]}]"
    issue = await vault.open_issue(contract("abort_if: [hush_condition]", gate))
    await issue.assign()
    pull = await world.repo.agent_opens(issue)
    first = await pull.agent_pushes(FIX)
    await (await Agent.on(world, pull)).call("report", abort_condition="hush_condition")
    assert "hush_condition" in words(await page_of(maya, pull), "attempts")
    await maya.sign_in("otto")
    assert "hush" not in (await page_of(maya, pull)).text
    await pull.agent_pushes({"src/checkout/more.py": "x = 1\n"})
    await pull.comment(f"/checkpoint link #{(await world.repo.open_issue(SCOPED)).number}")
    assert "an issue that you cannot read" not in words(await page_of(maya, pull))
    for query in ("", f"?commit={first}", "/record.jsonl"):
        assert "hush" not in (await maya.get(f"/tasks/acme/shop/{pull.number}{query}")).text, query
    assert "hush" not in pull.bot_comment
