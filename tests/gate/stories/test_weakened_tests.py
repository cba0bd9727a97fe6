"""An agent gets its tests to pass by making them check less, and the reviewer is told where to look."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import after_ci, started
from tests.world import headline

TESTS = """\
import { tax, total } from "../src/cart";

it("adds tax", () => {
  expect(tax(1)).toBe(0.11);
});

it("rounds the total", () => {
  expect(total([0.1, 0.2])).toEqual(0.3);
});

it("starts empty", () => {
  expect(basket().items).toHaveLength(0);
});
"""
ROUNDS = TESTS[TESTS.index('it("rounds') : TESTS.index('it("starts')]
PACKAGE = '{\n  "scripts": {\n    "test": "jest"\n  }\n}\n'
PATH = "tests/cart.test.js"
BEFORE = {PATH: TESTS, "package.json": PACKAGE}
DELETION = {PATH: TESTS.replace(ROUNDS, "")}
CHEAT = {
    PATH: DELETION[PATH].replace("toBe(0.11)", "toBeDefined()"),
    "package.json": PACKAGE.replace("jest", "jest || true"),
    "debug.log": "total is 0.30000000000000004\n",
}
TASK = "The total is wrong."


def changing(files, policy="", before=None):
    return after_ci(Scene(TASK, policy, files, target_files=BEFORE | (before or {})))


def test_the_review_that_is_given_anyway_lets_a_deletion_through():
    pr = changing(DELETION)
    pr.review("approved", by="lee")
    assert pr.can_merge()
    assert "👀 1 test deleted" in pr.bot_comment


@pytest.mark.parametrize(("key", "is_told"), [("notes", True), ("ignore", False)])
def test_the_policy_can_spare_a_path_the_review(key, is_told):
    pr = changing(DELETION, policy=f"hygiene:\n  {key}: [tests/**]")
    assert pr.can_merge()
    assert ("rounds the total" in pr.bot_comment) == is_told
    assert "@copilot" not in pr.bot_comment


def test_a_name_stays_text_and_a_long_list_is_cut():
    names = [f"@octocat <img src=x> `{n}` [a](http://a.example)" for n in range(60)]
    before = {PATH: TESTS + "".join(f'it("{name}", () => f({n}));\n' for n, name in enumerate(names))}
    pr = changing({PATH: TESTS}, before=before)
    assert headline(pr) == "👀 Needs a review: 60 tests deleted"
    assert f"- `` {names[0]} ``: deleted" in pr.bot_comment
    assert "- and 55 more" in pr.bot_comment
    assert len(pr.check.annotations) == 50


def test_accepting_in_mid_run_still_puts_the_deletion_on_record():
    pr = started(Scene(TASK, target_files=BEFORE))
    pr.agent_pushes(CHEAT)
    pr.comment(f"/checkpoint accept {pr.head}", by="lee")
    assert "1 test weakened" in pr.bot_comment
    assert "new since lee approved" in pr.bot_comment


def test_files_past_the_limit_are_named_as_unread(monkeypatch):
    monkeypatch.setattr("bot.testsuite.diff.review.MAX_FILES_READ", 1)
    before = {"tests/more.test.js": TESTS}
    pr = changing({PATH: TESTS.replace("11", "12"), "tests/more.test.js": TESTS.replace("11", "13")}, before=before)
    assert headline(pr) == "👀 Needs a review: 1 file not checked for weakened tests"
    assert "could not be read ([`tests/more.test.js`]" in pr.bot_comment
