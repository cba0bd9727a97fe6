import asyncio
from datetime import timedelta


async def test_an_unchanged_answer_costs_no_quota(github, pr, api):
    first = await api.get("pulls")
    again = await api.get("pulls", headers={"if-none-match": first.headers["etag"]})
    assert (again.status_code, again.headers["x-ratelimit-remaining"]) == (304, "4999")
    assert [request.charged for request in github.requests[-2:]] == [True, False]

    await pr.edit("Changed")
    assert (await api.get("pulls", headers={"if-none-match": first.headers["etag"]})).status_code == 200


async def test_the_quota_is_per_installation_and_comes_back(github, repo, api, api_for):
    other = await api_for(github.add_repo("other/app"))
    github.faults.primary_limit(repo.installation, resets_in=timedelta(minutes=5))

    refused = await api.get("pulls")
    assert (refused.status_code, refused.headers["x-ratelimit-remaining"]) == (403, "0")
    assert int(refused.headers["x-ratelimit-reset"]) == github.clock.now().timestamp() + 300
    assert (await other.get("pulls")).status_code == 200
    await github.advance(timedelta(minutes=5))
    assert (await api.get("pulls")).status_code == 200


async def test_a_secondary_limit_may_show_only_in_its_message(github, api):
    github.faults.secondary_limit(retry_after=None)
    refused = await api.get("pulls")
    assert "secondary rate limit" in refused.json()["message"]
    assert "retry-after" not in refused.headers


async def test_a_write_can_fail_before_or_after_it_takes_effect(github, pr, api):
    github.faults.fail("POST", "/comments$")
    github.faults.fail("POST", "/comments$", after=True)
    answers = [await api.post(f"issues/{pr.number}/comments", json={"body": body}) for body in "abc"]
    assert [answer.status_code for answer in answers] == [502, 502, 201]
    assert pr.bot_comments == ["b", "c"]


async def test_a_stale_read(github, pr, get):
    old = (await get(f"pulls/{pr.number}"))["head"]["sha"]
    await pr.push({"a.py": "1"})
    github.faults.stale(r"/pulls/\d+$")
    assert [(await get(f"pulls/{pr.number}"))["head"]["sha"] for _ in range(2)] == [old, pr.head]


async def test_one_installation_hangs(github, repo, api, api_for):
    other = await api_for(github.add_repo("other/app"))
    fault = github.faults.hang(installation=repo.installation)
    waiting = asyncio.create_task(api.get("pulls"))
    await fault.reached.wait()

    assert (await other.get("pulls")).status_code == 200
    assert not waiting.done()
    fault.clear()
    assert (await waiting).status_code == 200


async def test_a_push_can_land_in_the_middle_of_a_request(github, pr, get):
    github.faults.intercept("GET", r"/pulls/\d+$", lambda: pr.push({"a.py": "1"}), after=True)
    assert (await get(f"pulls/{pr.number}"))["head"]["sha"] != pr.head


async def test_expired_tokens(github, repo, api, api_for):
    github.faults.expire_tokens()
    assert (await api.get("pulls")).status_code == 401
    assert (await (await api_for(repo)).get("pulls")).status_code == 200


async def test_malformed_requests(unrecorded, api):
    assert (await api.post("check-runs", content=b"{")).status_code == 400
    assert (await api.post("check-runs", json=[])).status_code == 422
    assert (await api.delete("check-runs/1")).status_code == 501
    assert (await api.get("pulls", headers={"x-github-api-version": "2026-03-10"})).status_code == 400


async def test_a_fault_can_keep_to_one_repository(github, repo, api, api_for):
    neighbour = await api_for(github.add_repo("acme/shop-front"))
    github.faults.fail(path=repo.api_paths, times=None)
    assert [(await each.get("pulls")).status_code for each in (api, neighbour)] == [502, 200]
