"""When an attempt begins and ends, from signs that are late, unpaired or a code review's."""

import pytest

from bot.sandbox.driver.pull import AI_SCAN_PATH, CODE_REVIEW_PATH
from tests.gate.cases import Scene
from tests.gate.play import green, started
from tests.world import FIX, headline, pastes

REVIEW_APP = "copilot-pull-request-reviewer"
REVIEWER = f"{REVIEW_APP}[bot]"


def code_review_starts(pr, via_app=None):
    pr.add_timeline_event("copilot_work_started", via_app)
    return pr.start_workflow("Agent", event="dynamic", path=CODE_REVIEW_PATH)


def code_review_is_requested(pr):
    pr.request_review(REVIEWER)
    code_review_starts(pr, REVIEW_APP)


@pytest.mark.parametrize("ending", ["failed", "expired"])
def test_a_code_reviews_own_run_clears_no_ending(ending):
    pr = started(Scene())
    pr.agent_pushes(FIX)
    pr.ci_passes()
    (pr.agent_fails() if ending == "failed" else pr.wait(minutes=80))
    pr.wait(minutes=5)
    assert pr.check.conclusion == "failure"
    review = code_review_starts(pr)
    review.finish()
    pr.request_review("lee")
    assert not pr.can_merge(), headline(pr)


@pytest.mark.parametrize("draft", [True, False])
def test_a_code_reviews_own_run_starts_no_attempt(draft):
    pr = green(Scene())
    if not draft:
        pr.mark_ready()
    pr.wait(minutes=5)
    code_review_starts(pr).finish()
    pr.wait(minutes=80 if draft else 30)
    assert pr.can_merge(), pr.bot_comment


def test_a_code_review_in_mid_run_does_not_hide_the_runs_failure():
    pr = green(Scene())
    pr.mark_ready()
    pr.comment("@copilot Handle refunds too.")
    pr.agent_starts()
    pr.agent_pushes({"src/checkout/total.py": "half = 'done'\n"})
    pr.ci_passes()
    pr.wait(minutes=1)
    pr.add_timeline_event("copilot_work_started")  # automatic review of the new push
    pr.wait(minutes=3)
    pr.agent_fails()
    pr.wait(minutes=80)
    assert not pr.can_merge(), headline(pr)


def test_retry_does_not_finish_a_run_that_is_under_way():
    pr = green(Scene())
    pr.comment("/checkpoint reject Wrong approach")
    pr.comment("@copilot On second thought, use Decimal.")
    pr.agent_starts()
    pr.wait(minutes=1)
    assert "/checkpoint retry" in pastes(pr.bot_comment)
    pr.comment("/checkpoint retry")
    pr.agent_pushes({"src/checkout/total.py": "half = 'done'\n"})
    pr.ci_passes()
    assert not pr.can_merge(), headline(pr)
    pr.agent_finishes()
    assert pr.can_merge()


def test_converting_to_draft_does_not_expire_an_attempt_that_has_ended():
    pr = green(Scene())
    pr.mark_ready()
    pr.agent_starts()
    pr.wait(minutes=5)
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    pr.agent_finishes(sign=False, request_review=False)
    pr.wait(hours=2)
    assert pr.can_merge()
    pr.convert_to_draft()
    assert pr.can_merge(), headline(pr)


def test_a_ready_pull_request_is_not_told_to_press_ready():
    pr = green(Scene())
    pr.mark_ready()
    pr.agent_starts()
    pr.agent_finishes(sign=False, request_review=False)
    pr.wait(minutes=10)
    assert "If it has already stopped, request a review yourself." in pr.bot_comment
    pr.request_review("lee")
    assert pr.can_merge()


def test_a_shorter_deadline_does_not_expire_an_attempt_that_has_ended():
    pr = started(Scene())
    pr.wait(minutes=30)
    pr.agent_pushes(FIX)
    pr.agent_finishes()
    pr.ci_passes()
    pr.set_policy("deadline: 10 minutes\nbase_moved: ignore")
    assert pr.can_merge(), headline(pr)


@pytest.mark.parametrize(
    "act",
    [
        pytest.param(lambda pr: pr.request_review("lee", by="github-actions[bot]"), id="a workflow asks for a review"),
        pytest.param(code_review_is_requested, id="a code review"),
        pytest.param(lambda pr: pr.request_review(REVIEWER, by="Copilot"), id="an automatic code review"),
        pytest.param(lambda pr: pr.request_review("lee", by="Copilot"), id="code owner"),
        pytest.param(lambda pr: pr.request_review("lee", by="adam"), id="a person's token"),
        pytest.param(lambda pr: pr.request_review("lee", by="cursor[bot]"), id="another agent"),
        pytest.param(lambda pr: pr.mark_ready(by="github-actions[bot]"), id="a workflow marks it ready"),
        pytest.param(lambda pr: pr.add_timeline_event("copilot_work_finished", REVIEW_APP), id="a review ends"),
        pytest.param(lambda pr: pr.add_timeline_event("copilot_work_finished_failure", REVIEW_APP), id="it fails"),
    ],
)
def test_a_bystander_does_not_end_a_run_and_the_agent_still_does(act):
    pr = started(Scene())
    pr.wait(minutes=1)
    pr.agent_pushes(FIX)
    pr.ci_passes()
    act(pr)
    pr.wait(minutes=3)
    assert pr.check.conclusion is None, headline(pr)
    pr.agent_finishes(sign=False)
    assert pr.can_merge(), headline(pr)


@pytest.mark.parametrize("app", [REVIEW_APP, None])
def test_a_scan_beside_a_code_review_is_no_coding_run(app):
    pr = green(Scene())
    pr.wait(minutes=5)
    pr.add_timeline_event("copilot_work_started", via_app=app)
    pr.start_workflow("scan", event="dynamic", path=AI_SCAN_PATH)
    pr.comment("/checkpoint recheck")
    assert pr.can_merge(), headline(pr)


def test_a_code_review_starts_no_attempt():
    pr = green(Scene())
    pr.add_timeline_event("copilot_work_started")
    pr.comment("/checkpoint recheck")
    pr.wait(hours=2)
    assert pr.can_merge()
    assert "attempt 1" in pr.bot_comment


def test_a_push_backs_a_start_sign_that_has_no_run():
    pr = green(Scene())
    pr.agent_starts(run=False)
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    assert not pr.can_merge()
    assert "attempt 2" in pr.bot_comment


def test_a_run_that_fails_after_a_review_was_requested_has_still_failed():
    pr = started(Scene())
    pr.agent_pushes(FIX)
    pr.request_review()
    pr.agent_fails()
    pr.ci_passes()
    assert headline(pr) == "❌ Blocked: the agent's run ended in an error"


def test_a_code_review_that_fails_is_no_failed_attempt():
    pr = green(Scene())
    pr.add_timeline_event("copilot_work_started")
    pr.add_timeline_event("copilot_work_finished_failure")
    pr.comment("/checkpoint recheck")
    assert pr.can_merge()
