"""An approval clears the review items that had been shown when it was given, and no others."""

from bot.gate.entries import Shown
from bot.gate.observations import Commented, Reviewed
from bot.gate.state.shown import never_shown
from tests.artifacts import NEW_TEST, PROOF_WORKFLOW, junit
from tests.gate.cases import MAYA, Scene, at, other_pull
from tests.gate.play import finished, started
from tests.world import FIX

TEST = "tests/checkout/test_total.py"
STRICT = "def test_rounds():\n    assert rounded(0.105, 2) == 0.11\n"
LOOSE = STRICT.replace("== 0.11", "is not None")


def needs_another_review(pr):
    assert not pr.can_merge()
    assert "new since lee approved" in pr.bot_comment
    assert any("new since the approval" in comment for comment in pr.call_comments)
    pr.review(by="lee")
    assert pr.can_merge()


def test_one_given_before_ci_ends_does_not_clear_a_hidden_failure():
    pr = finished(Scene(policy="reports: [tests]\n", files=FIX | NEW_TEST))
    pr.review(by="lee")
    pr.ci_passes(artifacts={"tests": junit(test_rounds="failed")})
    needs_another_review(pr)


def test_one_given_before_the_proof_ends_does_not_clear_its_failure():
    pr = finished(Scene(target_files=PROOF_WORKFLOW, files=FIX | NEW_TEST))
    pr.review(by="lee")
    pr.proof_runs(reason="failing").finish()
    pr.ci_passes()
    needs_another_review(pr)


def test_one_given_in_mid_run_does_not_clear_a_weakened_test():
    pr = started(Scene(target_files={TEST: STRICT}))
    pr.agent_pushes(FIX | {TEST: LOOSE})
    pr.review(by="lee")
    pr.agent_finishes()
    pr.ci_passes()
    needs_another_review(pr)


def test_after_update_branch_only_the_new_failure_needs_a_review():
    pr = finished(Scene(policy="reports: [tests]\n", target_files={TEST: STRICT}, files=FIX | {TEST: LOOSE}))
    pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_a="failed")})
    pr.review(by="lee")

    pr.target_moves({"src/other.py": "1\n"})
    pr.update_branch()
    pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_a="failed")})
    assert pr.can_merge()

    pr.target_moves({"src/other.py": "2\n"})
    pr.update_branch()
    pr.ci_passes(artifacts={"tests": junit(test_rounds="passed", test_b="failed")})
    assert pr.check.title == "Needs a review: 1 test failed in a job that passed"
    needs_another_review(pr)


def test_one_given_before_ci_ends_clears_what_was_already_shown():
    pr = finished(Scene(target_files={TEST: STRICT}, files=FIX | {TEST: LOOSE}))
    assert "weakened" in pr.bot_comment
    pr.review(by="lee")
    pr.ci_passes()
    assert pr.can_merge()


def test_an_approval_needs_no_comment_where_the_gate_only_observes():
    pr = finished(Scene(policy="mode: observe", files={"AGENTS.md": "Be brief.\n"}))
    pr.ci_passes()
    assert pr.status.outcome == "blocked"
    pr.step(Reviewed(at=pr.shop.tick(), by=MAYA, id=1, state="approved", commit=pr.head, body=""), cause="wake_up")
    assert pr.status.outcome == "passed"


def test_every_change_of_the_items_since_the_comment_was_last_written_is_taken_back():
    changes = [
        Shown(at=at(minute), content="c", items=items) for minute, items in enumerate([("a",), ("b", "c"), ("b",)])
    ]
    [restored] = never_shown(other_pull().plus(changes), [Commented(at=at(0), by=MAYA, id=1, body="")])
    assert restored.items == ("a",)
