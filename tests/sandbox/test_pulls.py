async def test_copilot_opens_works_and_finishes(repo, get, sent):
    issue = await repo.open_issue("Allowed: src/**")
    await issue.assign(by="lee")
    pr = await repo.agent_opens(issue)

    opened = await get(f"pulls/{pr.number}")
    assert (opened["user"]["id"], opened["draft"], opened["changed_files"]) == (198982749, True, 0)
    assert "> <issue_description>Allowed: src/**" in opened["body"]
    assert opened["body"].endswith("- Fixes #1")
    assert (await get(f"issues/{pr.number}"))["performed_via_github_app"]["id"] == 1143301

    await pr.agent_pushes({"src/tax.py": "1"}, body="- [x] Step one")
    await pr.agent_finishes()
    assert "Allowed" not in pr.body
    assert sent("pull_request.review_requested")[0]["pull_request"]["draft"]
    timeline = await get(f"issues/{pr.number}/timeline")
    signs = [(each["event"], each["actor"]["login"]) for each in timeline if each["event"].startswith("copilot")]
    assert signs == [("copilot_work_started", "lee"), ("copilot_work_finished", "lee")]
    [run] = (await get("actions/runs", event="dynamic"))["workflow_runs"]
    assert (run["path"], run["conclusion"]) == ("dynamic/copilot-swe-agent/copilot", "success")


async def test_copilot_fails(repo, get):
    pr = await repo.agent_opens()
    await pr.agent_fails()
    assert (await get(f"issues/{pr.number}/timeline"))[-1]["event"] == "copilot_work_finished_failure"


async def test_the_base_sha_goes_stale_and_the_pull_request_hears_nothing(github, repo, pr, get):
    old, heard = repo.tip(), len(github.hooks.emitted)
    await repo.push({"other.py": "x"})

    assert (await get(f"pulls/{pr.number}"))["base"]["sha"] == old
    assert [hook.name for hook in github.hooks.emitted[heard:]] == ["push", "check_suite.requested"]


async def test_mergeable_is_unknown_at_first(repo, pr, get):
    assert [(await get(f"pulls/{pr.number}"))["mergeable"] for _ in range(2)] == [None, True]
    await repo.push({"src/tax.py": "rate = 2\n"})
    assert [(await get(f"pulls/{pr.number}"))["mergeable"] for _ in range(2)] == [None, False]


async def test_edits_name_what_they_replaced(repo, pr, sent):
    await repo.create_branch("scratch")
    await pr.edit("Now with words")
    await pr.retarget("scratch")
    issue = await repo.open_issue("Before")
    await issue.edit(None, by="otto")

    assert sent("pull_request.opened")[0]["pull_request"]["body"] is None
    body, base = (event["changes"] for event in sent("pull_request.edited"))
    assert (body, base["base"]["ref"]) == ({"body": {"from": ""}}, {"from": "main"})
    assert sent("issues.edited")[0]["changes"] == {"body": {"from": "Before"}}


async def test_reviews_change_case_and_can_move(pr, get, sent):
    reviewed = pr.head
    review = await pr.review("approved", by="lee")
    await pr.push({"a.py": "1"})
    review.move_to()

    announced, [listed] = sent("pull_request_review")[0]["review"], await get(f"pulls/{pr.number}/reviews")
    assert (announced["state"], announced["commit_id"]) == ("approved", reviewed)
    assert (listed["state"], listed["commit_id"]) == ("APPROVED", pr.head)
    await review.dismiss()
    assert (await get(f"pulls/{pr.number}/reviews"))[0]["state"] == "DISMISSED"


async def test_a_fork_is_found_only_by_its_commit(repo, get, sent):
    pr = await repo.open_pull({"a.py": "1"}, by="otto", fork=True)
    await pr.push({"a.py": "2"}, by="otto")
    await pr.ci_passes()

    assert not sent("push")
    assert sent("check_run")[-1]["check_run"]["pull_requests"] == []
    [found] = await get(f"commits/{pr.head}/pulls")
    assert found["head"]["repo"]["full_name"] == "otto/shop"


async def test_listing_filters_and_sorts(repo, pr, get):
    twin = await repo.open_pull(head_sha=pr.head, labels=["agent-task"])
    closed = await repo.open_pull({"b.py": "1"})
    await closed.close()
    await pr.comment("Bump")

    assert twin.head == pr.head
    assert [each["number"] for each in await get("pulls")] == [2, 1]
    assert [each["number"] for each in await get("pulls", state="all", sort="updated", direction="desc")] == [1, 3, 2]


async def test_the_timeline_holds_every_kind_of_entry(repo, pr, get):
    await pr.label("bug")
    await pr.unlabel("bug")
    await pr.assign("lee")
    await pr.unassign("lee")
    await pr.convert_to_draft()
    await pr.mark_ready()
    await pr.request_review()
    await pr.review("commented", body="Hm")
    await pr.comment("Hello")
    await pr.close()
    await pr.reopen()

    assert " ".join(each["event"] for each in await get(f"issues/{pr.number}/timeline")) == (
        "committed labeled unlabeled assigned unassigned convert_to_draft ready_for_review review_requested "
        "reviewed commented closed reopened"
    )


async def test_comments_by_the_app_and_through_other_apps(pr, api, get, sent):
    command = await pr.comment("/checkpoint help", via_app="claude")
    posted = (await api.post(f"issues/{pr.number}/comments", json={"body": "First"})).json()
    await api.patch(f"issues/comments/{posted['id']}", json={"body": "Second"})
    reactions = [await api.post(f"issues/comments/{command.id}/reactions", json={"content": "+1"}) for _ in range(2)]

    assert ([each.status_code for each in reactions], command.reactions) == ([201, 200], ["+1"])
    assert pr.bot_comments == ["Second"]
    assert (await get(f"issues/{pr.number}/comments"))[0]["performed_via_github_app"]["slug"] == "claude"
    assert [each["sender"]["login"] for each in sent("issue_comment")] == ["maya", "checkpoint[bot]", "checkpoint[bot]"]

    await pr.app_comments[0].edit("Forged", by="adam")
    assert (await get(f"issues/comments/{posted['id']}"))["user"]["login"] == "checkpoint[bot]"
    await pr.app_comments[0].delete()
    assert (await api.get(f"issues/comments/{posted['id']}")).status_code == 404


async def test_a_comment_is_limited_in_bytes(pr, api):
    assert (await api.post(f"issues/{pr.number}/comments", json={"body": "é" * 131_073})).status_code == 422


async def test_a_deleted_issue_is_gone(repo, api):
    issue = await repo.open_issue(labels=["bug"])
    await issue.comment("Me too", by="otto")
    await issue.delete()
    assert (await api.get(f"issues/{issue.number}")).status_code == 410


async def test_a_review_can_arrive_without_its_time(pr, sent):
    await pr.review(dated=False)
    assert sent("pull_request_review")[0]["review"]["submitted_at"] is None


async def test_pull_requests_can_be_turned_off(repo, api):
    repo.turn_off_pull_requests()
    assert (await api.get("pulls")).status_code == 404
    assert (await api.get(str(api.base_url).rstrip("/"))).json()["has_pull_requests"] is False


async def test_a_title_changes_and_a_review_request_is_taken_back(pr, get, sent):
    await pr.retitle("Add tax")
    await pr.request_review("lee")
    await pr.request_review("adam")
    await pr.remove_review_request("lee")
    assert sent("pull_request.edited")[0]["changes"] == {"title": {"from": "Update files"}}
    assert sent("pull_request.review_request_removed")[0]["requested_reviewer"]["login"] == "lee"
    assert [each["login"] for each in (await get(f"pulls/{pr.number}"))["requested_reviewers"]] == ["adam"]
