from bot.sandbox import Identity

COPILOT_APP = Identity("Copilot App", "223556219+Copilot@users.noreply.github.com")


async def test_a_commits_names_and_its_pusher_are_separate(pr, get, sent):
    await pr.push({"a.py": "1"}, "github-actions[bot]", author="cursor[bot]", committer="lee", co_authors=[COPILOT_APP])
    commit = (await get(f"pulls/{pr.number}/commits"))[-1]
    assert (commit["author"]["id"], commit["committer"]["login"]) == (206951365, "lee")
    assert commit["commit"]["message"].endswith(f"\n\nCo-authored-by: Copilot App <{COPILOT_APP.email}>")
    assert sent("pull_request.synchronize")[-1]["sender"]["login"] == "github-actions[bot]"


async def test_only_the_app_and_the_timeline_give_an_automation_away(repo, get, sent):
    pr = await repo.automation_opens(by="lee")
    await pr.agent_pushes({"a.py": "1"})
    await pr.agent_finishes()
    assert {each["sender"]["login"] for each in sent("push") + sent("pull_request")} == {"lee"}
    assert {each["author"]["login"] for each in await get(f"pulls/{pr.number}/commits")} == {"lee"}
    assert (await get(f"issues/{pr.number}"))["performed_via_github_app"]["slug"] == "copilot-swe-agent"
    assert await signs(get, pr) == [(f"copilot_work_{each}", "copilot-swe-agent") for each in ("started", "finished")]


async def test_an_agents_pull_request_merges_into_a_persons(repo, pr, get, sent):
    inner = await repo.agent_opens(base=pr.branch)
    await inner.agent_pushes({"a.py": "1"})
    await inner.merge()
    assert sent("pull_request.synchronize")[-1]["sender"]["login"] == "maya"
    assert "Copilot" in {each["author"]["login"] for each in await get(f"pulls/{pr.number}/commits")}


async def test_a_scan_and_a_code_review_look_like_an_agents_run(pr, get):
    await (await pr.ai_scan_starts()).finish()
    await (await pr.code_review_starts(by="github-actions[bot]")).finish()
    paths = [each["path"] for each in (await get("actions/runs"))["workflow_runs"]]
    assert paths == ["dynamic/agents/copilot-pull-request-reviewer", "dynamic/agents/github-advanced-security"]
    assert await signs(get, pr) == [("copilot_work_started", "copilot-pull-request-reviewer")]


async def test_a_task_from_linear_has_a_prompt_and_a_linkback(repo, get):
    pr = await repo.agent_opens(prompt="Round it.\nAllowed: src/\\*\\*")
    assert "<summary>Original prompt</summary>\n\n> Round it.\n> Allowed: src/\\*\\*\n" in pr.body
    await pr.linear_links("ENG-7", "Round it.")
    await pr.agent_finishes()
    [linkback] = await get(f"issues/{pr.number}/comments")
    assert (linkback["user"]["login"], "Round it." in pr.body) == ("linear[bot]", False)
    assert linkback["body"].startswith("<!-- linear-linkback -->\n<details>") and "/issue/ENG-7" in linkback["body"]


async def signs(get, pr):
    events = [each for each in await get(f"issues/{pr.number}/timeline") if each["event"].startswith("copilot_work")]
    return [(each["event"], each["performed_via_github_app"]["slug"]) for each in events]
