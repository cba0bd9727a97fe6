"""The proof's answers, as the reviewer meets them."""

from tests.artifacts import NEW_TEST, PROOF_WORKFLOW
from tests.gate.cases import Scene
from tests.gate.play import finished
from tests.world import FIX

TOTAL, TEST = *FIX, "tests.checkout.test_total::test_rounds"
COVERAGE = {"untested_lines": {TOTAL: (1,)}, "selection": (*NEW_TEST,)}


def proved(**proof):
    pr = finished(Scene(target_files=PROOF_WORKFLOW, files=FIX | NEW_TEST))
    run = pr.proof_runs(**proof)
    pr.ci_passes()
    run.finish()
    return pr


def test_tests_that_pass_without_the_change_cost_one_review():
    pr = proved(reason="passed_before", passed_before=(TEST,), **COVERAGE)
    assert "new tests pass without the change" in pr.bot_comment and f"`{TEST}`" in pr.bot_comment
    assert not pr.can_merge()
    pr.review()
    assert pr.can_merge()


def test_a_proof_that_could_not_be_attempted_says_so():
    pr = proved(reason="cannot_run", detail="No module named shop")
    assert "Nothing is proven: the tests cannot run here" in pr.bot_comment
