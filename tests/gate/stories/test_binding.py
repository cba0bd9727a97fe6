"""Green means "for this exact commit"."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import finished, open_pull, started
from tests.gate.shop import Shop
from tests.world import FIX, VALIDATED, contract, headline, receipt

ACCEPTED_RECEIPT = contract("task_class: customer_path")
ELSEWHERE = {"src/search/index.py": "index = 2\n"}


@pytest.mark.parametrize(
    ("summary", "fault"),
    [
        ("All tests pass.", "nobody has recorded a run"),
        ("Evidence: pytest tests/checkout, exit 0", "names no commit"),
        ("Evidence: pytest tests/checkout, exit 0, run at {older}", "was run at `{older:.7}`"),
    ],
)
def test_a_claim_that_does_not_name_the_candidate_is_not_evidence(summary, fault):
    pr = started(Scene(VALIDATED))
    older = pr.agent_pushes(FIX)
    pr.agent_pushes({"src/checkout/total.py": "total = 2\n"})
    pr.agent_finishes(summary.format(older=older))
    pr.ci_passes()
    assert not pr.can_merge()
    assert fault.format(older=older) in pr.bot_comment

    pr.comment(f"Evidence: pytest tests/checkout, exit 0, run at {pr.head}", by="Copilot")
    assert not pr.can_merge()
    pr.review("approved", by="lee")
    assert pr.can_merge()
    assert f"`pytest tests/checkout` passed on `{pr.head[:7]}` (claimed)" in pr.bot_comment


def test_the_empty_first_commit_is_no_candidate():
    pr = started(Scene())
    pr.agent_finishes()
    pr.ci_passes()
    assert not pr.can_merge()
    assert headline(pr) == "🛑 Blocked: no commit exists"


@pytest.mark.parametrize("named", ["test", "{name: test, workflow: .github/workflows/ci.yml}"])
def test_another_apps_check_of_the_same_name_is_another_check(named):
    pr = finished(Scene(policy=f"checks: [{named}]"))
    pr.ci_fails("test")
    pr.post_check("test", "success", app="other-ci")
    assert not pr.can_merge()
    assert headline(pr) == f"❌ Blocked: `test` failed on `{pr.head[:7]}`"


def test_a_check_pinned_to_a_workflow_is_not_met_by_another():
    pr = finished(Scene(policy="checks: [{name: test, workflow: .github/workflows/ci.yml}]"))
    pr.ci_passes("test", path=".github/workflows/other.yml")
    assert not pr.can_merge()
    pr.ci_passes("test")
    assert pr.can_merge()


def test_a_review_never_stands_in_for_ci():
    pr = finished(Scene())
    pr.wait(minutes=3)
    pr.review("approved", by="lee")
    assert not pr.can_merge()

    pr.comment(f"/checkpoint approve ci {pr.head}", by="lee")
    assert pr.can_merge()
    assert f"lee vouched for `{pr.head[:7]}` (attested)" in pr.bot_comment

    pr.ci_fails()
    assert not pr.can_merge()


@pytest.mark.parametrize("earlier", ["push", "pull_request"])
def test_another_runs_pass_does_not_hide_a_check_that_a_failure_skipped(earlier):
    pr = finished(Scene(policy="checks: [test]"))
    pr.ci_passes("build", "test", event=earlier)
    pr.ci({"build": "failure", "test": "skipped"})
    assert not pr.can_merge()
    assert headline(pr).startswith("❌ Blocked: `build` failed")


def test_nor_does_it_block_a_named_check_that_passed_on_push():
    pr = finished(Scene(policy="checks: [test]\nignore_checks: [lint]"))
    pr.mark_ready()
    pr.ci({"lint": "failure", "test": "success"}, event="push")
    pr.ci({"lint": "failure", "test": "skipped"})
    assert pr.can_merge()


def test_half_a_conflict_blocks():
    pr = finished(Scene(files={"README.md": "# Shop\na\n=======\nb\n>>>>>>> origin/main\n"}))
    pr.ci_passes()
    assert "conflict" in headline(pr)


@pytest.mark.parametrize(
    "success",
    [
        pytest.param(lambda pr: pr.can_merge(), id="the agent's own run"),
        pytest.param(lambda pr: pr.ci_passes("label", event="pull_request_target"), id="a labeller"),
        pytest.param(lambda pr: pr.ci({"test": "skipped"}), id="a skipped job"),
    ],
)
def test_a_success_that_tested_nothing_opens_nothing(success):
    pr = finished(Scene())
    pr.mark_ready()
    success(pr)
    pr.wait(minutes=3)
    assert not pr.can_merge()
    assert not pr.was_ever_green()
    assert f"/checkpoint approve ci {pr.head[:12]}" in pr.bot_comment


def test_a_change_to_the_workflows_comes_with_a_warning():
    pr = finished(Scene(files={".github/workflows/ci.yml": "on: push\n"}))
    pr.start_workflow(held=True)
    assert "This pull request changes workflows" in pr.bot_comment


def test_notes_and_acceptance_survive_an_update_and_ci_does_not():
    pr = finished(Scene(ACCEPTED_RECEIPT, summary=receipt))
    pr.ci_passes()
    pr.comment(f"/checkpoint accept {pr.head}")
    accepted = pr.head
    pr.target_moves({**ELSEWHERE, ".github/workflows/ci.yml": "on: push\n"})

    pr.update_branch()
    assert not pr.can_merge()
    pr.ci_passes()
    assert not pr.can_merge(), "the reported test run is for the old commit"
    pr.comment(f"Evidence: pytest tests/checkout, exit 0, run at {pr.head}")
    assert pr.can_merge()
    assert f"carried from `{accepted[:7]}`" in pr.bot_comment
    assert f"Accepted by maya at `{accepted[:7]}`, with the same content" in pr.bot_comment


@pytest.mark.parametrize("failure", ["a job that it needs", "the workflow file"])
def test_approve_ci_does_not_cover_a_check_that_a_failure_kept_from_running(failure):
    shop = Shop(Scene(policy="checks: [test]"))
    pr = open_pull(shop, FIX, by="Copilot")
    if failure == "the workflow file":
        pr.start_workflow(held=True).fail_to_start()
    else:
        pr.ci({"build": "failure", "test": "skipped"})
    pr.wait(minutes=3)
    pr.comment(f"/checkpoint approve ci {pr.head}")
    assert pr.check.conclusion == "failure"


def test_another_accounts_status_does_not_hide_a_failed_one():
    pr = finished(Scene())
    pr.post_status("ci/test", "failure", by="other-ci[bot]")
    pr.post_status("ci/test", "success", by="lee")
    assert not pr.can_merge()
    pr.post_status("ci/test", "success", by="other-ci[bot]")
    assert pr.can_merge()


@pytest.mark.parametrize(("result", "passes"), [("failure", False), ("success", True)])
def test_an_ignored_failure_neither_hides_nor_spoils_a_skipped_checks_other_run(result, passes):
    pr = finished(Scene(policy="ignore_checks: [lint]"))
    pr.mark_ready()
    pr.ci({"build": "success", "lint": "failure", "test": result})
    pr.ci({"build": "success", "lint": "failure", "test": "skipped"})
    assert pr.can_merge() == passes
