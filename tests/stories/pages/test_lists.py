"""The list of all tasks, the insights, and their downloads."""

import html
import re
from statistics import median
from urllib.parse import urlencode

import pytest

from bot.cli.demo.weeks import live_through_weeks
from bot.store.sql import tables
from bot.store.summaries.writing import fill_in
from tests.summaries import store_invented
from tests.visitors import Visitor, listed, spreadsheet, words
from tests.world import FILES, FIX, SCOPED

STRAY = "src/search/index.py"
PAGES = ("/tasks", "/insights", "/tasks.csv", "/insights.csv")
on_both = pytest.mark.parametrize("database_kind", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])


async def found(visitor, query=""):
    return [int(name.partition("#")[2]) for name in listed(await visitor.get(f"/tasks?{query}"))]


async def row_of(visitor, item):
    (row,) = [row for row in spreadsheet(await visitor.get("/tasks.csv")) if row["number"] == str(item.number)]
    return row


async def with_many_tasks(world, tasks):
    await world.dispatch()
    await world.bot.runtime.database.run(store_invented, [world.repo.id], tasks, world.github.clock.now(), 40)


@pytest.mark.long
async def test_a_task_is_listed_once_from_its_dispatch_to_its_merge_under_its_latest_title(world, maya):
    issue = await world.dispatch(SCOPED)
    assert (await found(maya), (await row_of(maya, issue))["state"]) == ([issue.number], "working")
    pull = await world.repo.agent_opens(issue)
    assert await found(maya) == [pull.number]
    await pull.agent_pushes(FIX)
    await pull.agent_finishes()
    await pull.ci_passes()
    assert await found(maya, "state=ready") == [pull.number]
    await pull.merge("lee")
    await issue.retitle("Große Beträge: 100% off")
    await pull.retitle("Use half-even rounding")
    row = await row_of(maya, pull)
    assert (row["title"], row["agent"], row["people"]) == ("Große Beträge: 100% off", "Copilot", "maya lee")
    assert (row["state"], row["no_extra_action"], row["seconds_waiting"]) == ("accepted", "yes", "0")
    assert "Große Beträge" in words(await maya.get(f"/tasks/acme/shop/{pull.number}"))
    hits = ("q=GROSSE+BETRÄGE", "q=half-even", f"q=%23{issue.number}", f"q=Acme/shop%23{pull.number}", "q=100%25")
    for query in (*hits, "person=@Lee", "agent=copilot", "repository=ACME/shop", "from=2026-03-02&to=2026-03-02"):
        assert await found(maya, query) == [pull.number], query
    for query in ("q=bug", "q=_", "q=%23100", "person=le", "agent=Claude", "state=open", "to=2026-03-01", "q=%00"):
        assert await found(maya, query) == [], query


@pytest.mark.long
async def test_what_happens_on_its_issue_later_changes_no_finished_task(world, maya):
    pull = await world.green(SCOPED)
    await pull.merge()
    before = await row_of(maya, pull)
    await world.wait(minutes=1)
    await world.issue.reopen()
    await world.issue.assign("claude[bot]", by="lee")
    await world.issue.comment(f"/checkpoint allow {STRAY}", by="lee")
    assert (await row_of(maya, pull), before["no_extra_action"]) == (before, "yes")


@pytest.mark.long
@pytest.mark.parametrize("ending", ["unassign", "close"])
async def test_a_task_that_is_called_off_does_not_count_against_its_agent(world, maya, ending):
    issue = await world.dispatch()
    await getattr(issue, ending)()
    await world.wait(hours=3)
    assert await found(maya, "state=cancelled") == await found(maya, "state=unmerged") == [issue.number]
    assert "0 of 0 finished" in words(await maya.get("/insights"))


@pytest.mark.long
async def test_an_agent_that_works_in_a_persons_name_is_told_by_its_branch_or_trailer(world, maya):
    await world.set_policy("agent_branches: ['*codex/*']\nagent_co_authors: true\n")
    await world.repo.open_pull(FIX, branch="x1y2-codex/round")
    await world.repo.open_pull(FIX, branch="plain", labels=["agent-task"])
    pull = await world.repo.open_pull(FIX, branch="helped")
    await pull.push({STRAY: "x"}, message="Index\n\nCo-authored-by: Claude <noreply@anthropic.com>")
    assert sorted(row["agent"] for row in spreadsheet(await maya.get("/tasks.csv"))) == ["Claude", "Codex", "Unknown"]


@pytest.mark.long
async def test_retitling_what_is_no_task_costs_no_call(world):
    issue, pull = await world.repo.open_issue("A question"), await world.repo.open_pull(FIX)
    await world.wait(minutes=1)
    meter = world.github.meter()
    await issue.retitle("Another")
    await pull.retitle("Another")
    assert not meter.calls, meter


@pytest.mark.long
async def test_what_came_of_each_finding_and_how_long_people_took(world, maya):
    async def strays(name):
        pull = await world.agent_finishes(SCOPED, {f"src/checkout/{name}.py": "x = 1\n", STRAY: name})
        await pull.ci_passes()
        return pull

    mended = await strays("mended")
    assert (await row_of(maya, mended))["findings"] == "scope:open"
    await world.another_run(mended, {STRAY: FILES[STRAY]})
    await mended.ci_passes()
    await mended.merge()
    allowed = await strays("allowed")
    await world.wait(hours=2)
    assert await found(maya, "wait=day") == [allowed.number]
    await allowed.comment(f"/checkpoint allow {STRAY} -- It belongs")
    await world.wait(hours=2)
    await allowed.merge()
    widened = await strays("widened")
    await world.issue.edit("Allowed: src/**")
    closed = await strays("closed")
    await closed.close()
    rows = [await row_of(maya, pull) for pull in (mended, allowed, widened, closed)]
    assert [row["findings"] for row in rows] == ["scope:changed", "scope:waved", "scope:waved", "scope:closed"]
    assert {row["no_extra_action"] for row in rows} == {"no"}
    assert 7200 <= int(rows[1]["seconds_waiting"]) < 7260
    page = await maya.get("/insights")
    assert "problem in 4 of 4 tasks. Agents fixed 1, people closed 1 and waved 2 through." in words(page)
    assert "scope 4 tasks 50% noise" in words(page, "rules")

    def stored(connection):
        return connection.execute(tables.summaries.select().order_by("subject")).all()

    def rebuilt(connection):
        connection.execute(tables.summaries.delete())
        fill_in(connection)
        return stored(connection)

    assert await world.bot.runtime.database.run(stored) == await world.bot.runtime.database.run(rebuilt)


@pytest.mark.long
async def test_observed_findings_count_under_their_rule_and_agent_by_what_came_of_them(world, maya):
    await world.set_policy("mode: observe\n")
    await (await world.green(SCOPED)).merge()
    mended = await world.green(SCOPED, {STRAY: "x", "src/checkout/a.py": "a = 1\n"})
    await world.another_run(mended, {STRAY: FILES[STRAY]})
    await mended.ci_passes()
    await mended.merge()
    await (await world.green(SCOPED, {STRAY: "y"})).close()
    skipping = await world.green(SCOPED, {"tests/checkout/test_cart.py": "@pytest.mark.skip\ndef test_cart(): ...\n"})
    await world.wait(hours=1)
    await skipping.merge()

    page = await maya.get("/insights")
    assert "problem in 3 of 4 tasks" in words(page, "answer") and "No task waited" in words(page)
    assert re.search("scope 2 tasks 0% noise .*1 fixed by the agent 1 closed unmerged", words(page, "rules"))
    assert re.search("hygiene 1 task 100% noise .*1 merged anyway", words(page, "rules"))
    assert "A problem in 3: scope 2, hygiene 1. Fixed: 1. Closed: 1. Merged anyway: 1." in words(page, "agents")
    assert "approval" not in words(page)
    assert await found(maya, "blocked_by=hygiene") == await found(maya, "result=merged") == [skipping.number]


@pytest.mark.long
async def test_a_noisy_rule_comes_with_the_line_that_quiets_it(world, maya):
    async def logs_a_change(name):
        pull = await world.agent_finishes(SCOPED, {f"src/checkout/{name}.py": "x = 1\n", "CHANGELOG.md": name})
        await pull.ci_passes()
        return pull

    for name in ("first", "second"):
        pull = await logs_a_change(name)
        await pull.comment("/checkpoint allow CHANGELOG.md")
        await pull.merge()
    page = await maya.get("/insights")
    assert re.search(r"scope in acme/shop .* CHANGELOG.md \(2\).* spared 2 tasks", words(page, "suggestions"))
    await world.set_policy(html.unescape(re.search("<pre>(.*?)</pre>", page.text)[1]))
    assert await (await logs_a_change("third")).can_merge()


@pytest.mark.long
@on_both
async def test_search_takes_accents_phrases_and_links(world, maya):
    pull = await world.agent_starts()
    await world.issue.retitle("Round the  Café total")
    await (await world.dispatch()).retitle("The total of a round trip")
    links = [f"https://github.com/acme/shop/{path}" for path in (f"pull/{pull.number}/files#diff-1", "issues/1")]
    links += [f"{world.url}/tasks/acme/shop/{pull.number}?commit=1234567"]
    for search in ("cafe", "CAFÉ", "cafe\u0301", '"round the cafe"', "“cafe total” round", '"cafe', *links):
        assert await found(maya, urlencode({"q": search})) == [pull.number], search
    for search in ('"total round"', f"https://github.com/acme/other/pull/{pull.number}"):
        assert await found(maya, urlencode({"q": search})) == [], search


@pytest.mark.long
@on_both
async def test_the_day_of_a_merge_is_shown_and_can_be_filtered(world, maya):
    pull, closed = await world.green(), await world.agent_starts()
    await world.wait(days=2)
    await pull.merge()
    await closed.close()
    assert "Merged green on 2026-03-04" in words(await maya.sign_in("maya", "/tasks"))
    assert (await row_of(maya, pull))["merged_at"].startswith("2026-03-04T")
    assert (await row_of(maya, closed))["merged_at"] == ""
    assert await found(maya, "merged_from=2026-03-04&merged_to=2026-03-04") == [pull.number]
    assert await found(maya, "merged_to=2026-03-03") == await found(maya, "merged_from=2026-03-05") == []
    for path in ("/tasks", "/insights"):
        assert "accepted" not in words(await maya.get(path)).lower()


@pytest.mark.long
async def test_a_dispatch_that_expires_is_closed_or_loses_its_pull_request_stays_listed(world, maya):
    expired = await world.dispatch()
    await world.wait(hours=3)
    assert await found(maya, "state=expired") == [expired.number]
    pull = await world.agent_starts()
    first, second = world.issue, await world.dispatch()
    await pull.comment(f"/checkpoint link #{second.number}")
    assert set(await found(maya, "state=open")) == {pull.number, first.number}


@pytest.mark.long
@on_both
async def test_every_number_leads_to_exactly_its_tasks(world, maya):
    await with_many_tasks(world, 150)
    page = await maya.get("/insights?agent=claude")
    links = set(re.findall(r'<a href="\./(.*?)" data-tasks="(\d+)"', page.text))
    assert sum(tasks != "0" for _, tasks in links) > 40
    for link, tasks in links:
        answer = await maya.get(html.unescape(link))
        assert (len(listed(answer)), "alert" in answer.text) == (int(tasks), False), link

    rows = spreadsheet(await maya.get("/tasks.csv"))
    waits = sorted(seconds for row in rows if (seconds := int(row["seconds_waiting"])))
    figures = {
        (row["group"], row["measure"]): int(row["value"]) for row in spreadsheet(await maya.get("/insights.csv?from="))
    }
    assert figures["all", "Tasks"] == len(rows) == 151
    assert figures["waiting", "Median seconds"] == pytest.approx(median(waits), abs=1)
    assert figures["waiting", "Total seconds"] == pytest.approx(sum(waits), abs=len(waits))


@pytest.mark.long
@on_both
async def test_pages_keep_the_filters_and_a_wrong_filter_keeps_the_rest(world, maya):
    await with_many_tasks(world, 150)
    page, seen = await maya.get("/tasks?state=merged"), []
    while older := re.search(r'rel="next" href="\./(.*?)"', page.text):
        seen += listed(page)
        page = await maya.get(html.unescape(older[1]))
    merged = spreadsheet(await maya.get("/tasks.csv?state=merged"))
    assert len(seen) >= 50 and [*seen, *listed(page)] == [f"acme/shop#{row['number']}" for row in merged]

    claudes = await found(maya, "agent=Claude")
    for wrong, message in {
        "from=2026-02-30": "It is not a date",
        "to=0001-01-01": "Give a year from 2000",
        "from=2000-01-02&to=2000-01-01": "before the first day",
        "state=<b>": "state=<b>. Choose from open,",
        "person=a b": "one GitHub login",
        "repository=acme/none": "No repository of that name",
        "page=0": "page's number",
        "page=7": "The last page is 1",
        "colour=red": "no such filter",
        "q=" + "x" * 301: "longer than 300",
    }.items():
        assert message in words(await maya.get(f"/tasks?agent=Claude&{wrong}")), wrong
        assert await found(maya, f"agent=Claude&{wrong}") == claudes, wrong
    page = await maya.get("/insights?agent=Claude&from=soon")
    assert "It is not a date" in words(page) and f"of {len(claudes)} tasks" in words(page)
    assert (await maya.get("/insights?from=2000-01-01&to=2999-12-31")).status_code == 200
    refused = await maya.get("/tasks.csv?from=soon")
    assert (refused.status_code, "It is not a date" in words(refused)) == (400, True)


async def test_a_title_stays_text_in_a_spreadsheet(world, maya):
    issue = await world.dispatch()
    for title in ("=1+1", " @SUM(A1)", "-2", "007", "\uff1d1+1"):
        await issue.retitle(title)
        assert (await row_of(maya, issue))["title"] == f"'{title}"
    await issue.retitle('Say "é",=1+1 <b>')
    assert (await row_of(maya, issue))["title"] == 'Say "é",=1+1 <b>'
    assert "<b>" not in (await maya.get("/tasks")).text


async def test_nothing_shows_of_a_repository_that_the_visitor_cannot_read(world, maya):
    vault = world.github.add_repo("acme/vault", files=FILES, private=True)
    issue = await vault.open_issue(SCOPED, title="The hush title")
    await issue.assign(by="lee")
    await vault.open_pull(FIX, by="cursor[bot]", title="A hush change")
    pull = await world.repo.open_pull(FIX, body=f"Fixes {issue.reference}", labels=["agent-task"])
    assert "hush change" in words(await maya.get("/tasks"))

    await maya.sign_in("otto")
    for path in PAGES:
        text = (await maya.get(path)).text
        assert not [secret for secret in ("hush", "vault", "Cursor", "Copilot", "lee") if secret in text], path
    assert await found(maya) == [pull.number] and "none of 1 task" in words(await maya.get("/insights"))
    for query in ("q=hush", "person=lee", "agent=Cursor", f"q=acme/vault%23{issue.number}"):
        assert await found(maya, query) == []
    hidden, absent = [(await maya.get(f"/tasks?repository=acme/{name}")).text for name in ("vault", "absent")]
    assert hidden.replace("vault", "absent") == absent
    async with Visitor(world.url) as stranger:
        assert {(await stranger.get(path, follow_redirects=False)).status_code for path in PAGES} == {303}


@pytest.mark.slow
async def test_the_demos_weeks_hold_every_kind_of_ending(world, maya):
    await live_through_weeks(world.github)
    await maya.sign_in("maya")
    rows = spreadsheet(await maya.get("/tasks.csv"))
    assert {row["state"] for row in rows} == {"accepted", "overridden", "bypassed", "observed", "rejected"}
    assert {row["agent"] for row in rows} == {"Copilot", "Claude", "Cursor"}
    findings = {finding for row in rows for finding in row["findings"].split()}
    assert findings >= {"scope:changed", "scope:waved", "ci:changed", "ci:waved", "protected:closed"}
    assert findings >= {"scope:merged", "hygiene:merged"}
    assert 'always_allowed: ["CHANGELOG.md"]' in words(await maya.get("/insights"), "suggestions")
    assert "to production" in words(await maya.get("/"), "group-1")
