from datetime import timedelta

import pytest

from bot.sandbox import MergeRefused


@pytest.mark.parametrize(
    ("conclusion", "opens"),
    [("success", True), ("neutral", True), ("skipped", True), ("failure", False), ("action_required", False)],
)
async def test_which_conclusions_satisfy_a_required_check(pr, publish, conclusion, opens):
    await publish(pr.head, conclusion=conclusion)
    assert await pr.can_merge() is opens


async def test_only_the_app_can_satisfy_its_check_and_only_on_the_head(pr, publish):
    await publish(pr.head, conclusion="success")
    await pr.push({"a.py": "1"})
    await pr.post_check("checkpoint", "success")
    await pr.post_status("checkpoint", "success")

    with pytest.raises(MergeRefused, match='"checkpoint" is expected'):
        await pr.merge()
    await pr.merge(by="adam", bypass=True)
    assert pr.merged


async def test_a_merge_moves_the_target_and_closes_the_issue(repo, publish, get, sent):
    issue = await repo.open_issue()
    pr = await repo.agent_opens(issue)
    await pr.agent_pushes({"a.py": "1"})
    await publish(pr.head, conclusion="success")

    assert await pr.merge() == repo.tip()
    assert (repo.read("a.py"), issue.is_open) == ("1", False)
    assert sent("pull_request.closed")[0]["pull_request"]["merged"]
    assert (await get(f"pulls/{pr.number}"))["changed_files"] == 1
    assert "merged" in {each["event"] for each in await get(f"issues/{pr.number}/timeline")}


async def test_rulesets_and_classic_protection_each_show_their_own(github, repo, pr, get, publish):
    repo.require_checks("test", classic=True, strict=True)
    [rule] = await get("rules/branches/main")
    assert rule["parameters"]["required_status_checks"] == [{"context": "checkpoint", "integration_id": github.app_id}]
    assert (await get("branches/main"))["protection"]["required_status_checks"]["contexts"] == ["test"]

    await publish(pr.head, conclusion="success")
    assert not await pr.can_merge()
    await pr.ci_passes()
    assert await pr.can_merge()
    await repo.push({"other.py": "x"})
    assert not await pr.can_merge()


async def test_a_merge_group_needs_its_own_check(repo, pr, get, publish, sent):
    repo.enable_merge_queue()
    assert "merge_queue" in {rule["type"] for rule in await get("rules/branches/main")}
    second = await repo.open_pull({"b.py": "1"})
    with pytest.raises(MergeRefused):
        await repo.enqueue(pr)
    for each in (pr, second):
        await publish(each.head, conclusion="success")
    await (await repo.enqueue(second)).dequeue()

    group = await repo.enqueue(pr, second)
    await group.ci_passes()
    announced = sent("merge_group.checks_requested")[-1]["merge_group"]
    assert announced["head_ref"].startswith("refs/heads/gh-readonly-queue/main/pr-2-")
    assert not await group.can_merge()

    await publish(group.head, conclusion="success")
    await group.merge()
    assert (pr.merged, second.merged, repo.tip()) == (True, True, group.head)


async def test_a_stack_is_judged_by_its_base_and_merges_from_the_bottom(repo, pr, get, publish):
    middle = await repo.open_pull({"b.py": "1"}, base=pr.branch)
    top = await repo.open_pull({"c.py": "1"}, base=middle.branch)
    assert await middle.can_merge()
    await repo.stack(pr, middle, top)
    stack = (await get(f"pulls/{middle.number}"))["stack"]
    assert (stack["base"]["ref"], stack["position"], await middle.can_merge()) == ("main", 2, False)

    await publish(middle.head, conclusion="success")
    with pytest.raises(MergeRefused):
        await middle.merge()
    await publish(pr.head, conclusion="success")
    await middle.merge()
    assert (pr.merged, repo.read("b.py"), repo.read("c.py"), top.state.base_ref) == (True, "1", None, "main")


@pytest.mark.parametrize("queued", [False, True])
@pytest.mark.parametrize(("method", "parents"), [("merge", [1, 1, 2]), ("squash", [1]), ("rebase", [1, 1])])
async def test_what_a_merge_leaves_leads_back_to_it_a_little_later(
    github, repo, pr, get, publish, method, parents, queued
):
    await pr.push({"b.py": "1"})
    before = await repo.push({"c.py": "1"})
    repo.delay_pull_lookup()
    if queued:
        repo.enable_merge_queue(method=method)
        group = await repo.enqueue(pr, bypass=True)
        await publish(group.head, conclusion="success")
        await group.merge()
    else:
        await pr.merge(bypass=True, method=method)

    commits = (await get(f"compare/{before}...main"))["commits"]
    assert ([len(each["parents"]) for each in commits], repo.read("b.py"), repo.read("c.py")) == (parents, "1", "1")
    moves = [each["activity_type"] for each in await get("activity", ref="main")]
    assert moves == ["merge_queue_merge" if queued else "pr_merge", "push"]
    assert await get(f"commits/{repo.head}/pulls") == []
    await github.advance(timedelta(seconds=15))
    for commit in commits:
        assert [each["number"] for each in await get(f"commits/{commit['sha']}/pulls")] == [pr.number]
