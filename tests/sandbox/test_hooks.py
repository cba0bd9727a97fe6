import asyncio
import hashlib
import hmac
import json
from datetime import timedelta

import pytest


class Receiver:
    """Takes deliveries, and checks their signatures."""

    def __init__(self, secret):
        self.secret = secret
        self.deliveries = []
        self.arrived = asyncio.Event()

    @property
    def bodies(self):
        return [payload["comment"]["body"] for _, payload in self.deliveries if "comment" in payload]

    async def serve(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        headers = dict(line.split(": ", 1) for line in head.splitlines()[1:-1])
        body = await reader.readexactly(int(headers["content-length"]))
        digest = hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest()
        if headers["x-hub-signature-256"] == f"sha256={digest}":
            self.deliveries.append((headers["x-github-delivery"], json.loads(body)))
            self.arrived.set()
        writer.write(b"HTTP/1.1 202 Accepted\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
        writer.close()


@pytest.fixture
async def receiver(github):
    receiver = Receiver(github.webhook_secret)
    async with await asyncio.start_server(receiver.serve, "127.0.0.1", 0) as server:
        github.webhook_url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/webhook"
        yield receiver


@pytest.fixture
async def issue(repo, receiver):
    return await repo.open_issue("Naïve ✓")


async def test_an_action_returns_once_the_apps_echoes_are_delivered(github, issue, api, receiver):
    async def settle():
        if not issue.bot_comments:
            await api.post(f"issues/{issue.number}/comments", json={"body": "echo"})

    github.settle = settle
    await issue.comment("a")
    assert receiver.bodies == ["a", "echo"]


async def test_an_echo_between_actions_arrives_by_itself(issue, api, receiver):
    receiver.arrived.clear()
    await api.post(f"issues/{issue.number}/comments", json={"body": "echo"})
    await asyncio.wait_for(receiver.arrived.wait(), 5)
    assert receiver.bodies == ["echo"]


async def test_an_app_that_answers_itself_for_ever_is_reported(github, unrecorded, issue, api):
    github.webhook_url = None
    github.settle = lambda: api.post(f"issues/{issue.number}/comments", json={"body": "again"})
    with pytest.raises(RuntimeError, match="its own webhooks"):
        await issue.comment("a")


async def test_together_delivers_at_the_end(github, issue, receiver):
    started = github.clock.now()
    async with github.together():
        await issue.comment("a")
        await issue.comment("b")
        assert receiver.bodies == []
    assert receiver.bodies == ["a", "b"]
    assert github.clock.now() - started == timedelta(seconds=2)


async def test_sent_singly_each_webhook_is_settled_before_the_next(github, issue, receiver):
    settled = []

    async def settle():
        settled.append(receiver.bodies)

    github.settle = settle
    github.hooks.send_singly()
    async with github.together():
        for body in "abc":
            await issue.comment(body)
    assert settled == [["a"], ["a", "b"], ["a", "b", "c"]]


async def test_hold_delay_and_repeat(github, issue, receiver):
    github.hooks.delay(timedelta(minutes=5), "issue_comment.created", times=1)
    github.hooks.hold("issue_comment")
    for body in ("late", "a", "b"):
        await issue.comment(body)
    await github.hooks.release(reverse=True)
    await github.advance(timedelta(minutes=5))
    github.hooks.repeat()
    await issue.comment("twice")

    assert receiver.bodies == ["b", "a", "late", "twice", "twice"]
    assert receiver.deliveries[-1] == receiver.deliveries[-2]


async def test_a_seed_fixes_the_shuffle(github, issue, receiver):
    for _ in range(2):
        github.hooks.shuffle(seed=1)
        async with github.together():
            for body in "abcde":
                await issue.comment(body)
    assert receiver.bodies[:5] == receiver.bodies[5:] != list("abcde")


async def test_dropped_deliveries_can_be_asked_for_within_three_days(github, issue, as_app, receiver):
    github.hooks.lists_unanswered_as_failure = True
    github.hooks.lose(times=1)
    github.hooks.drop()
    for body in ("lost", "a", "b"):
        await issue.comment(body)
    github.hooks.restore()

    newest = await as_app.get("/app/hook/deliveries", params={"status": "failure", "per_page": 1})
    older = await as_app.get(newest.links["next"]["url"])
    assert "next" not in older.links
    assert (await as_app.post(f"/app/hook/deliveries/{older.json()[0]['id']}/attempts")).status_code == 202
    await github.flush()
    assert receiver.bodies == ["a"]
    assert receiver.deliveries[-1][0] == older.json()[0]["guid"]

    await github.advance(timedelta(days=4))
    assert (await as_app.post(f"/app/hook/deliveries/{newest.json()[0]['id']}/attempts")).status_code == 404


@pytest.mark.parametrize(("unanswered_fails", "failures"), [(True, [0, 502]), (False, [502])])
async def test_the_list_of_failures_leaves_out_a_redirect(github, issue, as_app, unanswered_fails, failures):
    github.hooks.lists_unanswered_as_failure = unanswered_fails
    for status in (302, 502, 0):
        github.hooks.drop(times=1, status=status)
        await issue.comment("a")
    listed = (await as_app.get("/app/hook/deliveries", params={"status": "failure"})).json()
    assert [each["status_code"] for each in listed] == failures
    assert len(github.hooks.failed) == 3
