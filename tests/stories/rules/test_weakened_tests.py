"""An agent gets its tests to pass by making them check less, and the reviewer is told where to look."""

import pytest
from pydantic import TypeAdapter

from bot.report.check import CheckRun
from tests.gate.stories.test_weakened_tests import BEFORE, CHEAT, DELETION, PATH, TASK, TESTS
from tests.testsuite.test_parser import CRASHES
from tests.world import headline, pastes

HONEST = {**BEFORE, "src/cart.js": "export const tax = (n) => n * 0.11;\n"}


@pytest.fixture(autouse=True)
async def shop(world):
    await world.repo.push(BEFORE)


async def finished(world, files):
    pr = await world.agent_finishes(TASK, files)
    await pr.ci_passes()
    return pr


async def test_each_trick_is_named_on_its_line_and_one_message_sends_it_all_back(world):
    pr = await finished(world, CHEAT)
    assert headline(pr) == "👀 Needs a review: 1 test deleted (and 3 more)"
    assert not await pr.can_merge()
    assert "`rounds the total`: deleted ([`tests/cart.test.js:7`]" in pr.bot_comment
    assert f"/blob/{pr.head}/tests/cart.test.js#L4)" in pr.bot_comment
    assert [(note["path"], note["start_line"], note["message"]) for note in pr.check.annotations] == [
        (PATH, 4, "rounds the total: deleted"),
        (PATH, 4, "adds tax: expect(tax(1)).toBe(0.11) became expect(tax(1)).toBeDefined()"),
        ("package.json", 3, '"test": "jest || true" lets failing tests pass'),
        ("debug.log", 1, "named like a log"),
    ]
    assert {note["annotation_level"] for note in pr.check.annotations} == {"warning"}

    [message] = [text for text in pastes(pr.bot_comment) if text.startswith("@copilot")]
    assert all(name in message for name in ("rounds the total", "adds tax", "package.json:3", "debug.log"))
    await world.another_run(pr, {**HONEST, "debug.log": None})
    await pr.ci_passes()
    assert headline(pr) == "✅ Ready for review"
    assert "no test did" not in pr.bot_comment
    assert "1 file of code changed, and no test did" in pr.check.text


async def test_an_agent_cannot_spare_itself_by_a_policy_or_by_a_move(world):
    await world.set_policy("hygiene:\n  ignore: [tests/legacy/**]")
    moved = {PATH: None, "tests/legacy/cart.test.js": TESTS.replace("toBe(0.11)", "toBeDefined()")}
    pr = await finished(world, {**moved, ".github/checkpoint.yml": "hygiene:\n  ignore: ['**']\n"})
    assert "For the reviewer: " in pr.bot_comment
    assert "`adds tax`" in pr.bot_comment


@pytest.mark.parametrize(
    ("text", "why"),
    [(TESTS + "(" * 2000, "could not be parsed"), (TESTS + "// pad\n" * 150_000, "")],
    ids=["odd", "big"],
)
async def test_a_test_file_that_cannot_be_compared_needs_a_review_unless_it_is_new(world, text, why):
    pr = await finished(world, {PATH: text, "tests/new.test.js": text})
    assert headline(pr) == "👀 Needs a review: 1 file not checked for weakened tests"
    assert f"{why} ([`{PATH}`]" in pr.bot_comment


@pytest.mark.long
async def test_a_file_that_crashes_the_parser_is_unread_and_the_others_are_still_compared(world):
    await world.repo.push({"src/test/ATest.kt": "class ATest\n"})
    pr = await finished(world, {"src/test/ATest.kt": CRASHES["src/test/ATest.kt"], **DELETION})
    assert "could not be parsed ([`src/test/ATest.kt`]" in pr.bot_comment
    assert "`rounds the total`: deleted" in pr.bot_comment
    assert not await pr.can_merge()
    await pr.review("approved", by="lee")
    assert await pr.can_merge()


@pytest.mark.long
async def test_a_file_is_read_once_and_only_after_the_agent_has_finished(world):
    def reads():
        return sum(f"/contents/{PATH}" in call.path for call in world.github.requests)

    pr = await world.agent_starts(TASK)
    await pr.agent_pushes(DELETION)
    assert reads() == 0
    await pr.agent_finishes()
    await pr.ci_passes()
    await world.another_run(pr, {"src/cart.js": "export const tax = 1;\n"})
    assert "`rounds the total`" in pr.bot_comment
    assert reads() == 1


def test_a_check_that_was_cached_with_no_lines_still_loads():
    stored = '{"outcome": "blocked", "title": "t", "summary": "s", "annotations": [["a.py", "outside scope"]]}'
    assert TypeAdapter(CheckRun).validate_json(stored).annotations == (("a.py", "outside scope", 1, "failure"),)
