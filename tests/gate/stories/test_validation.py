"""A validation command, between what CI shows and what is reported of it."""

import re
from pathlib import Path

import pytest

from tests.gate.cases import Scene
from tests.gate.play import finished
from tests.world import FIX, SCOPED, VALIDATED, receipt

OTHER = ".github/workflows/other.yml"
CI = ".github/workflows/ci.yml"
MATRIX = "jobs: {test: {strategy: {matrix: {python: ['3.12', nightly]}}, steps: [{run: pytest tests/checkout}]}}"
STEP = ["Run pytest tests/checkout"]


def test_an_optional_job_that_runs_the_validation_has_no_say():
    pr = finished(Scene(VALIDATED, policy="checks: ['test (3.12)']", target_files={CI: MATRIX}))
    pr.ci({"test (3.12)": "success", "test (nightly)": "failure"}, steps=STEP)
    assert pr.can_merge(), pr.bot_comment


def test_a_pass_elsewhere_does_not_hide_a_recorded_failure():
    pr = finished(Scene(SCOPED + "Validation: npm test\nDirectory: api\n"))
    pr.ci_passes()
    pr.comment(
        f"```yaml\ncheckpoint_evidence:\n  candidate: {pr.head}\n  runs:\n"
        "    - {command: npm test, exit: 1, directory: api}\n"
        "    - {command: npm test, exit: 0, directory: web}\n```",
        by="Copilot",
    )
    assert not pr.can_merge(), pr.bot_comment
    pr.comment(f"Evidence: npm test, exit 0, run at {pr.head}")
    assert pr.can_merge()


def test_a_mapped_check_is_not_verified_by_a_run_that_did_not_test_the_commit():
    pr = finished(Scene(VALIDATED, policy="checks: [lint]\ncommands: {'pytest*': test}\ntrust_claims: false"))
    pr.mark_ready()
    pr.ci({"lint": "success", "test": "cancelled"})
    pr.ci_passes("test", event="pull_request_target", path=OTHER)
    assert not pr.can_merge(), pr.bot_comment


READMES = re.search(r"^```\n(Allowed:.*?)\n```$", Path("README.md").read_text(), re.DOTALL | re.MULTILINE)[1]
PROSE = "Totals now round half a cent up. I added a test, and it passes."


def workflow(step="run: npm test"):
    return f"on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - {{name: Unit, {step}}}\n"


def test_the_readmes_contract_goes_green_on_ci_alone():
    pr = finished(Scene(READMES, target_files={CI: workflow()}, summary=PROSE))
    pr.mark_ready()
    pr.ci_passes(steps=["Unit"])
    assert pr.can_merge(), pr.bot_comment
    assert "`npm test -- checkout` is covered by `npm test`" in pr.bot_comment


def test_a_step_of_a_called_workflow_counts():
    caller = f"on: pull_request\njobs:\n  web: {{uses: ./{OTHER}}}\n"
    pr = finished(
        Scene(READMES, target_files={CI: caller, OTHER: workflow("run: npm test -- checkout")}, summary=PROSE)
    )
    pr.ci_passes("web / test", steps=["Unit"])
    assert "`npm test -- checkout` passed in `web / test`" in pr.bot_comment


def test_a_step_that_proves_nothing_leaves_the_agents_sentence():
    pr = finished(Scene(READMES, target_files={CI: workflow("run: npm test || true")}, summary=PROSE))
    pr.ci_passes(steps=["Unit"])
    pr.wait(minutes=3)
    assert "`commands:`" in pr.bot_comment
    sentence = f"I ran `npm test -- checkout` on {pr.head[:7]}, and it exited with 0."
    pr.comment(f"Copilot told me: {sentence}")
    assert not pr.can_merge()
    pr.comment(sentence, by="Copilot")
    pr.review("approved", by="lee")
    assert pr.can_merge(), pr.bot_comment
    assert "(claimed)" in pr.bot_comment


@pytest.mark.parametrize("step", ["Unit", "Run npm test -- checkout"])
def test_a_workflow_that_the_pull_request_changed_proves_no_command(step):
    pr = finished(Scene(READMES, target_files={CI: workflow()}, files=FIX | {CI: workflow("run: 'true'")}))
    pr.comment(f"/checkpoint allow {pr.head} {CI}")
    pr.ci_passes(steps=[step])
    pr.wait(minutes=3)
    assert "no proof that the validation passed" in pr.bot_comment


@pytest.mark.parametrize(
    ("step", "proves"),
    [
        ("run: npm test -- checkout", True),
        ("run: npm test -- checkout, working-directory: ./", True),
        ("run: npm test -- checkout, working-directory: docs", False),
        ("run: npm test -- checkout, continue-on-error: true", False),
        ("run: 'true', name: Run npm test -- checkout", False),
    ],
)
def test_a_step_listed_by_its_command_proves_only_what_its_workflow_says(step, proves):
    pr = finished(Scene(READMES, target_files={CI: workflow(step).replace("name: Unit, ", "")}))
    pr.ci_passes(steps=["Run npm test -- checkout"])
    assert pr.can_merge() == proves, pr.bot_comment


@pytest.mark.parametrize(
    ("how", "saying"),
    [
        ("skipped_by_a_failure", "so `e2e` never ran"),
        ("not_listed_yet", "is not yet proven"),
        ("held", "Approve and run"),
    ],
)
def test_a_claim_does_not_stand_in_for_a_mapped_check(how, saying):
    pr = finished(Scene(VALIDATED, policy="commands: {'pytest*': e2e}", required=("lint",), summary=receipt))
    pr.mark_ready()
    if how == "skipped_by_a_failure":
        pr.ci({"build": "failure", "e2e": "skipped"}, path=OTHER)
    else:
        pr.start_workflow("build", path=OTHER, held=how == "held")  # e2e needs build
    pr.ci_passes("lint")
    pr.wait(minutes=6)
    assert saying in pr.bot_comment
    assert not pr.can_merge(), pr.bot_comment


def test_a_claim_does_not_stand_in_for_a_step_that_ci_has_yet_to_reach():
    pr = finished(Scene(VALIDATED, policy="checks: [lint]", summary=receipt))
    run = pr.start_workflow({"lint": ["Run ruff"], "test": STEP})
    run.finish("success", job="lint")
    assert not pr.can_merge(), pr.bot_comment


def test_an_optional_job_that_alone_runs_the_validation_can_be_ignored_as_told():
    pr = finished(Scene(VALIDATED, policy="checks: [lint]", summary=receipt))
    pr.ci_passes("lint")
    pr.ci({"nightly": "failure"}, steps=STEP, path=OTHER)
    assert "list it under `ignore_checks`" in pr.bot_comment
    pr.set_policy("checks: [lint]\nignore_checks: [nightly]")
    pr.update_branch()
    pr.ci_passes("lint")
    pr.ci({"nightly": "failure"}, steps=STEP, path=OTHER)
    pr.comment(receipt(pr.head))
    assert pr.can_merge(), pr.bot_comment


def test_a_step_that_the_target_has_since_changed_proves_no_command():
    pr = finished(Scene(READMES, policy="base_moved: overlap", target_files={CI: workflow()}))
    pr.target_moves({CI: workflow("run: npm test -- search")})
    pr.ci_passes(steps=["Unit"])
    assert "is known to have run" in pr.bot_comment
    assert not pr.can_merge()
