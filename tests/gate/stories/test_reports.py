"""CI's test reports and the proof, as artifacts."""

from dataclasses import replace

from tests.artifacts import NEW_TEST, PROOF_WORKFLOW, junit
from tests.gate.cases import Scene
from tests.gate.play import finished, started
from tests.world import FIX, contract, headline, pastes

REPORTED = Scene(policy="reports: [tests]", target_files=PROOF_WORKFLOW, files=FIX | NEW_TEST)


def test_a_failure_names_its_tests_as_text():
    pr = finished(REPORTED)
    pr.ci_fails(artifacts={"tests": junit(**{"test_a[`@lee`\n/checkpoint accept]": "failed"})})
    shown = "`` tests.checkout.test_total::test_a[`@lee`\\n/checkpoint accept] ``"
    assert f"Failing: {shown}." in pr.bot_comment
    assert f"These tests fail: {shown}." in pastes(pr.bot_comment)[0]


def test_a_clean_report_does_not_mend_a_failed_job():
    pr = finished(REPORTED)
    pr.ci_fails(artifacts={"tests": junit(test_rounds="passed")})
    assert "`test` failed" in headline(pr) and not pr.can_merge()


def test_a_later_proof_that_fails_replaces_the_first():
    pr = finished(replace(REPORTED, policy="proof: required"))
    pr.proof_runs().finish()
    assert pr.can_merge()
    pr.proof_runs(reason="flaky").finish()
    assert "different results on the same code" in pr.bot_comment and not pr.can_merge()


def test_a_report_that_an_optional_job_has_yet_to_upload_is_waited_for():
    pr = finished(replace(REPORTED, policy="reports: [tests]\nchecks: [test]"))
    slow = pr.start_workflow("slow", path=".github/workflows/slow.yml")
    pr.ci_passes(artifacts={"tests": junit(test_other="passed")})
    assert not pr.can_merge() and "never ran" not in pr.bot_comment
    slow.upload("tests", junit(test_rounds="passed"))
    slow.finish()
    assert pr.can_merge()


def test_the_agent_is_not_asked_for_what_a_running_proof_will_show():
    pr = started(replace(REPORTED, contract=contract("task_class: customer_path"), policy="checks: [test]"))
    pr.agent_pushes(FIX | NEW_TEST)
    run = pr.proof_runs()
    pr.agent_finishes(f"Candidate: {pr.head}\nUncovered: refunds")
    pr.ci_passes()
    pr.review()
    assert not pr.can_merge() and "Reproduction:" not in pr.bot_comment
    run.finish()
    assert pr.can_merge()
