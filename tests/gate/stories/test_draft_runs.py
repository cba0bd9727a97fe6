"""A draft's run may skip the tests, so it neither stands for the run for ready nor stands in its way."""

import pytest

from tests.gate.cases import Scene
from tests.gate.play import finished
from tests.world import headline


@pytest.mark.parametrize("ready_run", ["held", "running", "cancelled"])
def test_approving_the_drafts_run_does_not_hide_the_run_for_ready(ready_run):
    pr = finished(Scene())
    drafts = pr.start_workflow(["lint", "test"], held=True, may_skip_drafts=True)
    pr.wait(minutes=1)
    pr.mark_ready()
    ready = pr.start_workflow(["lint"], held=True, may_skip_drafts=True)  # `test` needs `lint`, and is not listed yet
    if ready_run != "held":
        ready.approve()
    pr.wait(minutes=3)
    drafts.approve()
    if ready_run == "cancelled":
        ready.cancel()
    drafts.finish({"lint": "success", "test": "skipped"})
    assert not pr.can_merge(), headline(pr)


@pytest.mark.parametrize("drafts_summary", ["failure", "cancelled"])
def test_the_run_for_ready_replaces_the_drafts_though_it_skips_a_job(drafts_summary):
    pr = finished(Scene(policy="checks: [all-green]"))
    runs = [pr.start_workflow(["deploy", "all-green"], held=True, may_skip_drafts=True)]
    pr.wait(minutes=1)
    pr.mark_ready()
    runs.append(pr.start_workflow(["deploy", "all-green"], held=True, may_skip_drafts=True))
    for run in runs:
        pr.wait(minutes=1)
        run.approve()
    for run, summary in zip(runs, (drafts_summary, "success"), strict=True):
        run.finish({"deploy": "skipped", "all-green": summary})
    assert pr.can_merge(), headline(pr)


@pytest.mark.parametrize(
    ("later", "opens"),
    [
        (None, False),
        ({"lint": "skipped", "test": "skipped"}, False),
        ({"lint": "success", "test": "skipped"}, True),
        ({"lint": "success", "test (3.12)": "success"}, True),
    ],
    ids=["no run", "a run for a label", "skipped even so", "a matrix"],
)
def test_what_a_draft_skipped_is_unfinished_until_its_workflow_runs_again(later, opens):
    pr = finished(Scene())
    pr.ci({"lint": "success", "test": "skipped"}, may_skip_drafts=True)
    pr.wait(minutes=1)
    pr.mark_ready()
    if later:
        pr.ci(later, may_skip_drafts=True)
    pr.wait(minutes=3)
    if later == {"lint": "success", "test": "skipped"}:
        assert "no test is known to have passed" in headline(pr)
        pr.review("approved", by="lee")
    assert pr.can_merge() == opens, headline(pr)


def test_a_job_that_a_push_run_skipped_does_not_wait_for_the_draft():
    pr = finished(Scene())
    pr.ci({"test": "success", "deploy": "skipped"}, event="push", may_skip_drafts=True)
    assert pr.can_merge()
