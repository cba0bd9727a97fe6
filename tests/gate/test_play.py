"""Ways to a false green, or to a needless hold, that take several steps."""

from dataclasses import replace

import pytest

from bot.gate.people import Actor
from tests.gate.cases import FIX, SCOPED, SHOP, STRAY, Scene
from tests.gate.play import after_ci, finished, green, started
from tests.world import contract, headline, receipt

CURSOR = Actor(206951365, "cursor[bot]", is_bot=True)
NEEDS_ACCEPTANCE = contract("task_class: customer_path")
SECOND_FIX = {"src/checkout/total.py": "total = 2\n"}


@pytest.mark.parametrize("is_delivered", [True, False])
def test_a_dismissed_review_no_longer_counts(is_delivered):
    pr = after_ci(Scene(NEEDS_ACCEPTANCE, summary=receipt))
    review = pr.review(by="lee")
    assert pr.can_merge()
    pr.dismiss(review, is_delivered=is_delivered)
    assert not pr.can_merge()


@pytest.mark.parametrize("is_private", [True, False])
def test_an_issues_text_is_shown_in_another_repository_unless_it_is_private(is_private):
    plans = replace(SHOP, id=2, name="acme/plans", private=is_private)
    pr = after_ci(Scene("Allowed: src/zebra/**\nValidation: make zebra\n", files=STRAY), issue_in=plans)
    assert "1 file outside scope" in pr.bot_comment
    for published in (pr.bot_comment, pr.check.summary + pr.check.text):
        assert ("zebra" in published) is not is_private


def test_nor_are_a_private_issues_name_checks_and_checkpoints():
    body = "Task: ZEBRA-1\nBehavior: launch zebra\nForbidden: zebra.txt\n" + contract(
        "checks: [zebra-e2e]",
        "checkpoints: [{name: buy zebra corp, before: merge, required_evidence: [zebra_deal], continue_if: agreed}]",
    )
    pr = after_ci(Scene(body, files=STRAY), issue_in=replace(SHOP, id=2, name="acme/plans", private=True))
    pr.comment("/checkpoint rework Stay in scope")
    assert "1 file outside scope" in pr.bot_comment
    published = "".join([pr.bot_comment, *pr.call_comments, pr.check.title, pr.check.summary, pr.check.text]).lower()
    assert "zebra" not in published and "plans" not in published


@pytest.mark.parametrize("result", ["success", "failure"])
def test_the_check_on_cursors_draft_completes_when_ci_does_since_cursor_waits_for_it(result):
    pr = started(Scene(pull={"author": CURSOR, "branch": "cursor/fix"}))
    pr.agent_pushes(FIX)
    assert pr.check.conclusion is None
    pr.ci({"test": result})
    assert pr.check.conclusion == result

    pr.wait(hours=3)
    pr.agent_pushes(SECOND_FIX)
    assert not pr.can_merge()
    pr.ci_passes()
    assert pr.can_merge(), headline(pr)


def test_copilots_draft_is_not_finished_by_green_ci():
    pr = started(Scene())
    pr.agent_pushes(FIX)
    pr.ci_passes()
    assert pr.check.conclusion is None


def awaiting_acceptance():
    pr = after_ci(Scene(NEEDS_ACCEPTANCE, summary=receipt))
    assert headline(pr) == "🛑 Blocked: a person must accept this"
    return pr


@pytest.mark.parametrize("by", ["rita", "otto", "Copilot"])
def test_only_a_person_with_write_access_can_accept(by):
    pr = awaiting_acceptance()
    pr.comment(f"/checkpoint accept {pr.head}", by=by)
    pr.review(by=by)
    assert not pr.was_ever_green()


def test_accepting_one_commit_does_not_accept_the_next():
    pr = awaiting_acceptance()
    first = pr.head
    pr.another_run(SECOND_FIX, receipt)
    pr.ci_passes()
    pr.comment(f"/checkpoint accept {first}")
    assert not pr.was_ever_green()


def test_new_terms_void_an_acceptance():
    pr = awaiting_acceptance()
    pr.review(by="lee")
    assert pr.can_merge()
    pr.edit_issue(contract("task_class: customer_path", allowed="[src/**]"), by="lee")
    assert not pr.can_merge()


@pytest.mark.parametrize("by", ["Copilot", "otto", "maya"])
def test_only_a_person_with_write_access_can_widen_the_scope(by):
    pr = after_ci(Scene(SCOPED, files=STRAY))
    pr.edit("Allowed: src/**\n\nFixes #1", by="Copilot")
    pr.edit_issue("Allowed: src/**\n", by=by)
    assert pr.was_ever_green() is (by == "maya")


def test_only_retry_revives_a_rejection():
    pr = green(Scene())
    pr.comment("/checkpoint reject Wrong approach")
    pr.another_run(SECOND_FIX)
    pr.ci_passes()
    pr.review(by="lee")
    assert not pr.was_ever_green()
    pr.comment("/checkpoint retry")
    assert pr.can_merge()


def test_a_push_that_does_not_run_a_failed_test_does_not_clear_it():
    pr = finished(Scene())
    pr.ci({"unit": "success", "e2e": "failure"})
    pr.another_run({"README.md": "# Our shop\n"})
    pr.ci_passes("unit")
    pr.wait(minutes=3)
    assert "has not passed since" in headline(pr) and not pr.was_ever_green()


def test_a_contract_wants_ci_again_once_the_target_has_moved():
    pr = green(Scene(SCOPED))
    pr.target_moves({"src/checkout/tax.py": "tax = 1\n"})
    assert not pr.can_merge()
    pr.update_branch()
    assert not pr.can_merge()
    pr.ci_passes()
    assert pr.can_merge()


def test_a_stricter_policy_takes_green_away():
    pr = green(Scene())
    pr.set_policy("protected: [src/checkout/**]")
    assert not pr.can_merge()
