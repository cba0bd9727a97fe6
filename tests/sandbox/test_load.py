import asyncio
from datetime import timedelta


async def test_repositories_and_pull_requests_come_in_bulk_without_webhooks(github, api_for, tmp_path):
    busy, *_ = github.add_repos(3)
    older, newer = busy.add_pulls(2, age=timedelta(days=1)), busy.add_pulls(1, by="lee")
    assert (github.hooks.emitted, list(tmp_path.iterdir())) == ([], [])

    api = await api_for(busy)
    listed = (await api.get(f"{github.api_url}/installation/repositories")).json()["repositories"]
    assert [each["open_issues_count"] for each in listed] == [3, 0, 0]
    pulls = (await api.get("pulls")).json()
    assert [each["head"]["sha"] for each in pulls] == [each.head for each in reversed(older + newer)]
    await older[0].push({"bulk.py": "1"})
    assert len((await api.get(f"pulls/{older[0].number}/files")).json()) == 2


async def test_a_meter_counts_what_is_charged_and_what_is_written(github, pr, api, publish):
    first = await api.get("pulls")
    meter = github.meter()
    await api.get("pulls", headers={"if-none-match": first.headers["etag"]})
    await api.get(f"pulls/{pr.number}")
    await publish(pr.head)
    assert (len(meter.calls), meter.charged, meter.writes) == (3, 2, 1)
    assert "'GET /*/pulls/*': 1" in repr(meter)


async def test_a_slow_request_is_answered_later(github, api):
    fault = github.faults.slow(0.05, "GET", "/pulls$")
    slow = asyncio.create_task(api.get("pulls"))
    await fault.reached.wait()
    assert github.requests[-1].status == 0
    assert (await slow).status_code == 200
