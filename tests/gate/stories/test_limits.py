"""Attempts, strikes, budgets and deadlines."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import agent_opens, finished, green, started
from tests.world import FIX, contract, headline, receipt


def fails_again(pr, number):
    pr.another_run({"src/checkout/total.py": f"attempt = {number}\n"})
    pr.ci_fails()


def test_three_distinct_failed_attempts_abort_the_task():
    pr = finished(Scene())
    pr.ci_fails()
    fails_again(pr, 2)
    assert "2 attempts ended with CI failing. The task aborts at 3" in pr.bot_comment
    fails_again(pr, 3)
    assert headline(pr).startswith("❌ Blocked: aborted after 3 failed attempts")

    pr.another_run(FIX)
    pr.ci_passes()
    assert not pr.can_merge()
    pr.comment("/checkpoint retry")
    fails_again(pr, 4)
    assert "1 attempt ended with CI failing" in pr.bot_comment


def test_the_same_code_and_peoples_commits_are_not_more_strikes():
    pr = finished(Scene(policy="failure_limit: 2"))
    pr.ci_fails()
    pr.another_run(FIX)
    pr.ci_fails()
    pr.push({"src/checkout/total.py": "by hand\n"}, by="lee")
    pr.ci_fails()
    assert "aborted" not in pr.bot_comment


def test_a_retry_needs_a_strategy_where_the_class_asks_for_one():
    summary = "Root cause: floats\nfiles_expected_to_change: src/checkout/total.py\n"
    pr = finished(Scene(contract("task_class: investigation_then_change_proposal"), summary=summary))
    pr.ci_fails()
    pr.another_run({"src/checkout/total.py": "total = 2\n"}, receipt)
    pr.ci_passes()
    assert headline(pr) == "🛑 Blocked: evidence is missing for the retry checkpoint"
    pr.comment("retry_strategy: use decimals instead", by="Copilot")
    assert pr.can_merge()


@pytest.mark.parametrize(("condition", "aborts"), [("task_requires_production_credentials", True), ("it_rains", False)])
def test_the_agent_is_believed_when_it_reports_a_listed_condition(condition, aborts):
    pr = green(
        Scene(contract("abort_if: [task_requires_production_credentials]"), summary="Needs production credentials?")
    )
    pr.comment(f"```yaml\ncheckpoint_evidence:\n  abort: {condition}\n```", by="Copilot")
    assert pr.can_merge() is not aborts
    assert condition in pr.bot_comment


def test_touching_auth_without_an_owner_holds_the_merge_and_needs_no_retry():
    terms = contract("abort_if: [blast_radius_includes_payment_or_auth_without_owner]", allowed="[src/**]")
    pr = finished(Scene(terms, files={"src/auth/session.py": "session = 2\n"}))
    pr.ci_passes()
    assert pr.check.conclusion == "action_required"
    pr.comment(f"/checkpoint allow {pr.head} src/auth/session.py")
    assert pr.can_merge()


@pytest.mark.parametrize("budget", ["attempts: 1", "ci_runs: 1", "minutes: 10"])
def test_a_measured_budget_aborts(budget):
    pr = green(Scene(contract(f"budget: {{{budget}}}")))
    pr.agent_starts()
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.wait(minutes=11)
    pr.agent_finishes()
    pr.ci_passes()
    assert headline(pr) == "❌ Blocked: aborted, over budget"
    pr.comment("/checkpoint retry")
    assert pr.can_merge()


@pytest.mark.parametrize("clearing", ["retry", "accept", "ready", "a new run"])
def test_a_person_clears_an_expiry_and_a_late_commit_does_not(clearing):
    pr = started(Scene())
    pr.wait(minutes=76)
    pr.agent_pushes(FIX)
    pr.agent_finishes()
    pr.ci_passes()
    assert not pr.can_merge()

    if clearing == "a new run":
        pr.agent_starts()
        pr.agent_finishes()
    elif clearing == "ready":
        pr.mark_ready()
    else:
        pr.comment(f"/checkpoint {clearing} {pr.head}")
    assert pr.can_merge()


def test_on_a_ready_pull_request_silence_merely_ends_the_attempt():
    pr = green(Scene())
    pr.mark_ready()
    pr.agent_starts()
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    assert not pr.can_merge()
    pr.wait(minutes=76)
    assert pr.can_merge()


def test_strikes_add_up_across_the_tasks_pull_requests():
    first = finished(Scene(policy="failure_limit: 2"))
    first.ci_fails()
    first.close()
    second = agent_opens(first.shop, first.issue)
    second.agent_pushes({"src/checkout/total.py": "again\n"})
    second.agent_finishes()
    second.ci_fails()
    assert "aborted after 2 failed attempts" in headline(second)


def test_a_failure_that_lands_after_the_next_attempt_began_is_still_a_strike():
    pr = finished(Scene())
    run = pr.start_workflow()
    pr.agent_starts()
    run.finish("failure")
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    assert "1 attempt ended with CI failing" in pr.bot_comment
