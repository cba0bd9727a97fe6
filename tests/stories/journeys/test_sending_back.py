"""Findings go back to the agent with nobody pasting, and that is no way round the gate."""

import json
import logging

import pytest

from bot.admin.doctor import examine
from bot.gate.entries import Decided, EvidenceSeen, SentBack
from bot.store.maintenance.copying import row_counts
from bot.store.sql.tables import metadata
from tests.artifacts import junit
from tests.world import FILES, FIX, NO_CONTRACT, SCOPED, SENDER, VALIDATED, contract, headline, pastes, receipt
from tests.world import sent_to_agent as sent

CART, INDEX = "tests/checkout/test_cart.py", "src/search/index.py"
SKIP, STRAY = {CART: "@pytest.mark.skip\ndef test_cart(): ...\n"}, {INDEX: "index = 2\n"}
MENDED = {CART: FILES[CART], INDEX: FILES[INDEX]}
long = pytest.mark.long


@pytest.fixture
async def token(world):
    return await world.let_it_send(rounds=2)


def calls(pr):
    return [body for body in pr.bot_comments if "checkpoint: call:" in body]


async def sent_back(world, files=STRAY, body=SCOPED):
    pr = await world.agent_finishes(body, {**FIX, **files})
    await pr.ci_passes()
    assert len(sent(pr)) == 1
    return pr


async def another_round(pr, files):
    assert await pr.agent_answers()
    await pr.agent_pushes(files)
    await pr.agent_finishes()
    await pr.ci_passes()


async def test_the_agent_mends_its_work_and_the_reviewer_is_called_once(world, token):
    pr = await world.agent_finishes(SCOPED, {**FIX, **SKIP, **STRAY})
    assert not sent(pr), "CI has yet to finish"
    await pr.ci_passes()
    (message,) = sent(pr)
    assert "@copilot" in message and "`test_cart`" in message and f"`{INDEX}`" in message and "or say why" in message
    assert headline(pr) == "⏳ Waiting: sent back to the agent" and not await pr.can_merge()

    await another_round(pr, MENDED)
    assert f"Sent back once: it had changed `{INDEX}` outside its scope and skipped `test_cart`." in pr.bot_comment
    (call,) = calls(pr)
    assert "@maya" in call and len(sent(pr)) == 1
    assert {comment.author for comment in pr.comments} == {SENDER, world.github.bot_login}
    await pr.merge()
    (told,) = (await world.receipt_of(pr))["rounds"]
    assert {"code": "hygiene.tests_skipped", "names": ["test_cart"]} in told["findings"]


async def test_nothing_that_the_sending_account_writes_counts(world, token):
    pr = await sent_back(world, body=VALIDATED)
    await pr.comment(f"/checkpoint allow {INDEX}", by=SENDER)
    await pr.comment(receipt(pr.head), by=SENDER)
    await pr.review("approved", by=SENDER)
    await world.issue.edit("Allowed: **", by=SENDER)
    # Nor once GitHub no longer says whose the token is.
    token.is_revoked = True
    async with world.downtime():
        pass
    await pr.comment(f"/checkpoint allow {INDEX}", by=SENDER)
    record = await world.record_of(pr)
    assert not record.all(Decided) and not record.all(EvidenceSeen)
    await world.wait(minutes=11)
    assert "outside scope" in headline(pr)


@pytest.mark.parametrize("command", ["expire", pytest.param("reject No", marks=long)])
async def test_a_run_that_it_starts_revives_nothing(world, token, command):
    pr = await sent_back(world)
    await pr.comment(f"/checkpoint {command}")
    await another_round(pr, MENDED)
    assert pr.check.conclusion == "failure" and len(sent(pr)) == 1


@long
@pytest.mark.parametrize(
    ("pushes", "messages", "why"),
    [
        ([{"src/checkout/more.py": "x = 1\n"}], 1, "the same finding came back"),
        ([{**MENDED, "a.py": "a = 1\n"}, {"a.py": None, "b.py": "b = 1\n"}], 2, "something else needs mending"),
    ],
)
async def test_a_person_is_called_when_another_round_would_not_help(world, token, pushes, messages, why):
    pr = await sent_back(world)
    for files in pushes:
        assert not calls(pr)
        await another_round(pr, files)
    (call,) = calls(pr)
    assert why in call and "@maya" in call and len(sent(pr)) == messages
    await pr.comment(pastes(pr.bot_comment)[0])
    assert await pr.can_merge()


@long
async def test_a_person_is_called_when_the_agent_says_why_instead(world, token):
    pr = await sent_back(world, SKIP)
    assert await pr.agent_answers()
    await pr.comment("That test needs a database.", by="Copilot")
    await pr.agent_finishes()
    (call,) = calls(pr)
    assert "changed nothing" in call and len(sent(pr)) == 1
    await pr.review("approved", by="lee")
    assert await pr.can_merge()


@long
async def test_a_person_is_called_when_the_agent_does_not_start(world, token):
    world.github.account(SENDER).has_copilot_seat = False
    pr = await sent_back(world)
    assert not await pr.agent_answers()
    await world.wait(minutes=9)
    assert not calls(pr)
    await world.wait(minutes=2)
    (call,) = calls(pr)
    assert "did not start" in call and any(text.startswith("@copilot") for text in pastes(pr.bot_comment))


@long
async def test_failing_tests_are_named_and_their_output_is_not_quoted(world, token):
    await world.set_policy("send_back: 1\nreports: [tests]")
    pr = await world.agent_finishes()
    await pr.ci({"test": "failure"}, artifacts={"tests": junit(test_rounds="failed")})
    (message,) = sent(pr)
    assert "test_rounds" in message and "http" not in message


@long
async def test_missing_evidence_is_asked_for_and_the_request_is_no_evidence(world, token):
    pr = await sent_back(world, {}, VALIDATED)
    assert "pytest tests/checkout" in sent(pr)[0] and not (await world.record_of(pr)).all(EvidenceSeen)


@long
@pytest.mark.parametrize("press", [True, False])
async def test_a_person_can_send_it_back_at_once_whatever_the_policy_says(world, press):
    await world.let_it_send(rounds=0)
    pr = await world.agent_finishes(NO_CONTRACT, {**FIX, **SKIP})
    await pr.ci_passes()
    assert not sent(pr) and "/checkpoint rework" in pastes(pr.bot_comment) and "@copilot" not in pr.bot_comment
    await (pr.click("rework") if press else pr.comment("/checkpoint rework Use decimals too"))
    (message,) = sent(pr)
    assert "`test_cart`" in message and ("Use decimals too" in message) is not press
    await another_round(pr, MENDED)
    assert await pr.can_merge()


@long
@pytest.mark.parametrize(
    ("policy", "body", "files"),
    [
        ("send_back: 2\nmode: observe", SCOPED, STRAY),
        ("send_back: 2", NO_CONTRACT, {".github/CODEOWNERS": "* @lee\n", "AGENTS.md": "x\n"}),
        ("send_back: 2", SCOPED, {"tests/search/test_new.py": "def test_new():\n    assert find('a')\n"}),
        ("send_back: 2", contract("budget: {attempts: 1}"), STRAY),
        ("send_back: 2", contract("no_such_key: 1"), SKIP),
    ],
    ids=["observing", "protected", "a test outside the scope", "no budget", "broken contract"],
)
async def test_what_is_a_persons_to_decide_is_not_sent(world, token, policy, body, files):
    await world.set_policy(policy)
    pr = await world.agent_finishes(body, {**FIX, **files})
    await pr.ci_passes()
    assert not sent(pr) and pr.check.conclusion != "success"


@long
async def test_nothing_is_sent_for_a_fork_or_for_a_task_that_no_writer_started(world, token):
    fork = await world.repo.open_pull(SKIP, by="Copilot", fork=True)
    await fork.assign("maya")
    strangers = await world.repo.open_pull(SKIP, by="claude[bot]")
    await strangers.assign("rita", by="claude[bot]")
    for pr in (fork, strangers):
        await pr.ci_passes()
        await pr.comment("/checkpoint rework")
        assert not sent(pr) and not await pr.can_merge()


@long
async def test_an_agent_that_answers_apps_needs_no_token_and_its_rounds_are_attempts(world):
    await world.set_policy("send_back: 3\nfailure_limit: 2")
    pr = await world.repo.open_pull(FIX, by="claude[bot]")
    await pr.assign("maya", by="claude[bot]")
    await pr.ci({"unit tests": "failure"})
    assert [comment.author for comment in pr.comments if "@claude" in comment.body] == [world.github.bot_login]
    await pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    await pr.ci({"unit tests": "success", "e2e tests": "failure"})
    assert "aborted" in headline(pr) and len(sent(pr)) == 1


@long
async def test_with_no_token_the_line_to_paste_stays(world):
    await world.set_policy("send_back: 2")
    pr = await world.agent_finishes(NO_CONTRACT, SKIP)
    await pr.ci_passes()
    assert not sent(pr) and any(text.startswith("@copilot") for text in pastes(pr.bot_comment))
    assert "rework" not in [action["identifier"] for action in pr.check.actions]


@long
@pytest.mark.parametrize(
    ("fault", "diagnosis"), [("revoked", "refused"), ("read-only", "ok"), ("no write access", "cannot_write")]
)
async def test_a_token_that_does_not_work_falls_back_to_pasting(world, token, caplog, fault, diagnosis):
    caplog.set_level(logging.DEBUG, "bot")
    await world.green()
    token.is_revoked, token.can_write = fault == "revoked", fault != "read-only"
    token.account.role = "read" if fault == "no write access" else "write"
    pr = await world.agent_finishes(SCOPED, STRAY)
    await pr.ci_passes()
    assert not sent(pr) and any(text.startswith("@copilot") for text in pastes(pr.bot_comment)) and calls(pr)
    found = await examine(world.settings, "acme/shop")
    assert f"sending.{diagnosis}" in [one.code for one in found]
    assert token.secret not in caplog.text + repr(found)


@long
async def test_a_rate_limit_on_the_token_does_not_stop_sending_until_the_next_restart(world):
    world.github.faults.fail("GET", "^/user$", status=429)
    await world.let_it_send(rounds=1)
    assert await world.bot.runtime.sender.login() is None
    await world.wait(minutes=11)
    await sent_back(world)


@long
@pytest.mark.parametrize("after", [False, True], ids=["never arrived", "answer lost"])
async def test_a_message_whose_fate_is_unknown_is_sent_once(world, token, after):
    pr = await world.agent_finishes(SCOPED, STRAY)

    async def lag():
        world.github.faults.stale("/timeline", times=None)

    world.github.faults.fail("POST", "/comments$", after=after)
    world.github.faults.intercept("POST", "/comments$", lag, after=after)
    await pr.ci_passes()
    await world.wait(seconds=10)
    world.github.faults.clear()
    for _ in range(2):
        await world.wait(seconds=30)
    assert len(sent(pr)) == len((await world.record_of(pr)).all(SentBack)) == 1


@long
async def test_the_token_is_stored_nowhere(world, token):
    await sent_back(world)

    def dump(connection):
        assert row_counts(connection)["ledger"]
        return json.dumps([list(connection.execute(table.select())) for table in metadata.sorted_tables], default=str)

    assert token.secret not in await world.bot.runtime.database.run(dump) + repr(world.settings)
