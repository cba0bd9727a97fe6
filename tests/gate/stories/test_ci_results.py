"""Skipped, cancelled, held and ignored runs neither open the gate nor leave it stuck."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import finished, green
from tests.world import headline

OTHER = ".github/workflows/other.yml"
EXPANDED = pytest.mark.parametrize("name", ["test (3.12)", "test / unit"], ids=["a matrix", "a called workflow"])


def test_approve_ci_does_not_cover_a_matrix_that_a_failure_skipped():
    pr = finished(Scene(policy="checks: ['test (3.12)']"))
    pr.mark_ready()
    pr.ci({"build": "failure", "test": "skipped"})  # a skipped matrix keeps its unexpanded name
    pr.wait(minutes=3)
    pr.comment(f"/checkpoint approve ci {pr.head}")
    assert not pr.can_merge(), headline(pr)


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_dispatch"])
@pytest.mark.parametrize("result", ["cancelled", "skipped"])
def test_a_run_that_did_not_test_the_commit_excuses_nothing(event, result):
    pr = finished(Scene(policy="checks: [test]"))
    pr.mark_ready()
    pr.ci({"test": result})
    assert not pr.can_merge()
    pr.ci_passes(event=event)
    assert not pr.can_merge(), headline(pr)


@EXPANDED
@pytest.mark.parametrize("passed_on", ["push", "pull_request"])
def test_an_earlier_pass_does_not_hide_a_failed_build_that_left_the_tests_unexpanded(name, passed_on):
    pr = finished(Scene(policy=f"checks: ['{name}']"))
    pr.ci_passes("build", name, event=passed_on)
    pr.wait(minutes=1)
    pr.ci({"build": "failure", "test": "skipped"})
    assert not pr.can_merge()
    assert "`build`" in headline(pr)


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_a_matrix_cancelled_before_it_expanded_gives_way_to_one_that_passed(event):
    pr = finished(Scene())
    pr.ci({"build": "cancelled", "test": "cancelled"}, event=event)
    pr.wait(minutes=1)
    pr.ci_passes("build", "test (3.11)", "test (3.12)")
    assert pr.can_merge(), headline(pr)


def test_a_job_with_a_like_name_does_not_stand_for_one_that_was_cancelled():
    pr = finished(Scene())
    pr.ci({"test": "skipped", "test (docs)": "success"}, event="push")
    pr.ci({"test": "cancelled"})
    assert "`test` was cancelled" in headline(pr)


def test_approve_ci_does_not_cover_a_failed_build_where_the_push_run_has_a_smaller_matrix():
    pr = finished(Scene(policy="checks: ['test (windows)']"))
    pr.mark_ready()
    pr.ci_passes("build", "test (linux)", event="push")
    pr.ci({"build": "failure", "test": "skipped"})
    pr.wait(minutes=3)
    pr.comment(f"/checkpoint approve ci {pr.head}")
    assert not pr.can_merge(), headline(pr)


def test_a_pattern_for_a_check_does_not_ignore_a_workflow_of_a_like_name():
    pr = finished(Scene(policy="ignore_checks: ['other*']"))
    pr.ci_passes("lint")
    pr.ci_fails(path=OTHER)
    assert not pr.can_merge()


@pytest.mark.parametrize("first", ["held", "failed_to_start"])
def test_a_later_run_that_skips_everything_does_not_hide_the_first(first):
    pr = finished(Scene())
    pr.mark_ready()
    run = pr.start_workflow(held=True)
    if first == "failed_to_start":
        run.fail_to_start()
    pr.post_check("license/cla")
    pr.wait(minutes=3)
    assert not pr.can_merge()
    pr.label("bug")
    pr.ci({"test": "skipped"})  # the workflow also hears `labeled`, and skips for this label
    assert not pr.can_merge(), headline(pr)


@pytest.mark.parametrize("ending", ["is running", "failed before any job began"])
def test_a_named_check_waits_for_a_twin_that_has_not_listed_it(ending):
    pr = finished(Scene(policy="checks: [test]"))
    twin = pr.start_workflow("build", held=True)
    pr.ci_passes("build", "test", event="push")
    (twin.approve() if ending == "is running" else twin.fail_to_start())
    assert not pr.can_merge()
    assert ending in headline(pr)

    if ending != "is running":
        twin.rerun()
    twin.finish()
    assert pr.can_merge()


def test_a_run_that_never_failed_may_be_cancelled_for_its_twin():
    pr = finished(Scene())
    runs = [pr.start_workflow(held=True, event=event) for event in ("push", "pull_request")]
    for run in runs:
        run.approve()
    runs[0].cancel()
    runs[1].finish()
    assert pr.can_merge()


@pytest.mark.parametrize("policy", ["", "checks: [test]"], ids=["none named", "named"])
@pytest.mark.parametrize("hung", [{"build": "success", "test": "cancelled"}, {"build": "cancelled", "test": "skipped"}])
def test_a_job_that_hangs_until_its_timeout_was_not_cancelled_for_its_twin(policy, hung):
    pr = finished(Scene(policy=policy))
    pr.mark_ready()
    run = pr.start_workflow(["build", "test"])
    pr.ci_passes("build", "test", event="push")
    pr.wait(minutes=30)
    run.finish(hung)
    assert not pr.can_merge()

    run.rerun()
    run.finish()
    assert pr.can_merge()


def test_a_cancelled_run_with_a_summary_job_does_not_erase_a_failure():
    pr = finished(Scene(policy="checks: ['test (3.12)']"))
    pr.ci({"build": "success", "test (3.12)": "failure", "all-green": "failure"})
    pr.wait(minutes=1)
    pr.mark_ready()
    pr.ci({"build": "cancelled", "test": "skipped", "all-green": "failure"}, run_result="cancelled")
    pr.wait(minutes=3)
    pr.comment(f"/checkpoint approve ci {pr.head}")
    assert not pr.can_merge(), headline(pr)


def test_nor_does_a_run_that_was_cancelled_after_another_job_had_failed():
    pr = finished(Scene(policy="checks: ['test (3.12)']"))
    pr.ci({"lint": "success", "build": "success", "test (3.12)": "failure"})
    pr.wait(minutes=1)
    run = pr.start_workflow(["lint", "build", "test"])
    run.finish("failure", job="lint")
    run.end({"build": "cancelled", "test": "skipped"}, "cancelled")
    run.report()
    pr.wait(minutes=3)
    pr.comment(f"/checkpoint approve ci {pr.head}")
    assert not pr.can_merge(), headline(pr)


def test_a_summary_job_that_fails_because_its_run_was_cancelled_is_no_strike():
    pr = finished(Scene(policy="checks: [all-green]"))
    pr.ci({"test": "cancelled", "all-green": "failure"}, run_result="cancelled")  # if: always()
    assert not pr.can_merge()
    assert "`all-green` was cancelled" in headline(pr) and "ended with CI failing" not in pr.bot_comment


def test_a_named_check_that_passed_on_push_waits_for_its_held_twin():
    pr = finished(Scene(policy="checks: [test]"))
    held = pr.start_workflow(held=True)
    pr.start_workflow("preview", held=True, path=OTHER)
    pr.ci_passes(event="push")
    assert not pr.can_merge()
    assert "Approve and run workflows" in pr.bot_comment

    held.approve()
    held.finish()
    assert pr.can_merge(), "another workflow's hold does not matter"


def test_ignoring_a_stuck_workflow_as_told_clears_it():
    pr = finished(Scene())
    pr.ci_passes()
    pr.start_workflow("deploy", path=OTHER)  # waits for an environment's approval
    pr.wait(hours=7)
    assert "`other.yml` has not finished" in headline(pr) and "ignore_checks" in pr.bot_comment
    pr.set_policy("ignore_checks: [other.yml]\nbase_moved: ignore")
    assert pr.can_merge(), headline(pr)


def test_approve_ci_does_not_cover_a_failure_in_a_run_that_goes_on():
    pr = finished(Scene(policy="checks: [test]"))
    pr.mark_ready()
    run = pr.start_workflow(["build", "test", "docs"])
    run.finish({"build": "failure", "test": "skipped"})
    pr.wait(minutes=3)
    pr.comment(f"/checkpoint approve ci {pr.head}")
    assert not pr.can_merge()


def test_a_check_that_is_run_again_the_next_day_is_not_stuck():
    pr = green(Scene())
    pr.wait(hours=20)
    pr.post_check("e2e", None)
    assert pr.check.conclusion is None


def test_a_failure_that_a_label_excuses_has_a_way_forward():
    pr = finished(Scene())
    pr.mark_ready()
    pr.ci_passes()
    pr.ci_fails("changelog", path=OTHER)  # if: !contains(labels, 'skip-changelog')
    pr.label("skip-changelog")
    pr.ci({"changelog": "skipped"}, path=OTHER)
    pr.wait(minutes=3)
    assert not pr.can_merge()
    assert "a later run skipped it" in pr.bot_comment and "Re-run" not in pr.bot_comment
    pr.push({"src/checkout/total.py": "total = 2\n"})
    pr.ci_passes()
    pr.ci({"changelog": "skipped"}, path=OTHER)
    assert pr.can_merge()
