"""Not every check is a test that the agent can fix, and one that is must pass again once it has failed."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import finished, started
from tests.world import FIX, headline

LINT = ".github/workflows/lint.yml"
DOCS = {"README.md": "# The shop\n"}


@pytest.mark.parametrize("then", [{"lint": "success"}, {"test": "success"}], ids=["a linter", "a namesake"])
def test_a_test_that_failed_in_mid_run_is_owed_a_pass(then):
    pr = started(Scene())
    pr.agent_pushes(FIX)
    pr.ci_fails()
    pr.agent_pushes(DOCS)
    pr.agent_finishes()
    pr.ci(then, path=LINT)
    pr.wait(minutes=3)
    assert "has not passed since" in headline(pr) and not pr.was_ever_green()

    pr.ci_passes()
    assert pr.can_merge()
    pr.push({"README.md": "# Our shop\n"})
    pr.ci(then, path=LINT)
    pr.wait(minutes=3)
    assert "has not passed since" not in pr.bot_comment, "the debt was paid"
    assert pr.can_merge() is ("test" in then), "a linter alone is still pointed out"


CI, OTHER = ".github/workflows/ci.yml", ".github/workflows/other.yml"
BOTH = ("test", "bouncer")
IGNORING = "ignore_checks: [{}]\nbase_moved: ignore".format


def test_passes_that_are_no_tests_are_not_ci_until_one_is_named():
    pr = finished(Scene())
    pr.post_check("license/cla", app="cla-assistant")
    pr.post_check("Acme", app="acme")
    pr.ci_passes("Analyze", path=".github/workflows/codeql.yml")
    pr.wait(minutes=3)
    assert "no CI has reported" in headline(pr) and not pr.was_ever_green()
    assert "name it under `checks`" in pr.bot_comment

    pr.set_policy("checks: [Acme]\nbase_moved: ignore")
    assert pr.can_merge()


def test_other_gates_are_not_waited_for_and_earn_no_strike():
    pr = finished(Scene(required=("all-checks",)))
    gate = pr.start_workflow("all-checks", path=OTHER)
    pr.post_check("Rule: merge when green", None, app="mergify")
    assert pr.check.conclusion != "success", "the tests have yet to report"
    pr.ci_passes()
    assert pr.check.conclusion == "success"
    gate.finish("failure")
    assert pr.check.conclusion == "success"


@pytest.mark.parametrize(("required", "ignored"), [(BOTH, "bouncer"), (BOTH, "other.yml"), ((), "bouncer")])
def test_a_gate_of_any_name_can_be_ignored_as_told(required, ignored):
    pr = finished(Scene(required=required))
    pr.start_workflow("bouncer", path=OTHER)
    pr.ci_passes()
    pr.wait(minutes=16)
    assert "list it under `ignore_checks`" in pr.bot_comment
    pr.set_policy(IGNORING(ignored))
    assert pr.check.conclusion == "success", pr.bot_comment


def test_an_ignored_job_that_the_tests_need_is_still_waited_for():
    pr = finished(
        Scene(
            target_files={CI: "on: pull_request\njobs: {changes: {}, test: {needs: changes}}\n"},
            policy=IGNORING("changes"),
        )
    )
    pr.start_workflow("changes")
    pr.ci_passes("lint", path=OTHER)
    assert not pr.was_ever_green()


@pytest.mark.parametrize(("job", "is_a_strike"), [("claude-review", False), ("bouncer", False), ("lint", True)])
def test_with_the_tests_green_only_a_check_of_the_code_is_a_strike(job, is_a_strike):
    pr = finished(Scene(policy="failure_limit: 1"))
    pr.ci_passes()
    pr.ci_fails(job, path=OTHER)
    assert not pr.can_merge()
    pr.set_policy(IGNORING(job))
    assert pr.can_merge() != is_a_strike, pr.bot_comment
